"""Joins the deltas of a stream, so that a fast stream does not flood the log or the screen."""

import asyncio
import time
from contextlib import suppress

from tether_tui.core.events import Emit, OutputStreamed, TextStreamed

Delta = TextStreamed | OutputStreamed

_INTERVAL = 1 / 30
_PREVIEW = 4_000
# After a command has printed this many characters, its previews become shorter and less frequent.
_FLOOD = 64_000
_FLOOD_INTERVAL = 1.0
_FLOOD_PREVIEW = 400


class DeltaJoiner:
    """The first delta after a pause is emitted at once. Those that follow quickly are emitted as one."""

    def __init__(self, emit: Emit) -> None:
        self._emit = emit
        self._held: Delta | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._due = 0.0
        self._output = 0

    def add(self, delta: Delta) -> None:
        match self._held, delta:
            case TextStreamed() as held, TextStreamed() if held.thinking == delta.thinking:
                tokens, call = held.tokens + delta.tokens, held.call + delta.call
                delta = TextStreamed(held.text + delta.text, held.thinking, tokens, call)
            case OutputStreamed() as held, OutputStreamed() if held.call_id == delta.call_id:
                delta = OutputStreamed(held.text + delta.text, held.call_id)
            case _:
                self.release()
        self._held = self._bounded(delta)
        wait = self._due - time.monotonic()
        if wait <= 0:
            self.release()
        elif self._timer is None:
            with suppress(RuntimeError):  # Without an event loop, the next event releases it.
                self._timer = asyncio.get_running_loop().call_later(wait, self.release)

    def release(self) -> None:
        """Pass on whatever is held."""
        if self._timer:
            self._timer.cancel()
        held, self._held, self._timer = self._held, None, None
        if held is None:
            return
        if isinstance(held, OutputStreamed):
            self._output += len(held.text)
        self._due = time.monotonic() + (_FLOOD_INTERVAL if self._output > _FLOOD else _INTERVAL)
        self._emit(held)

    def end_stream(self) -> None:
        self.release()
        self._due, self._output = 0.0, 0

    def _bounded(self, delta: Delta) -> Delta:
        limit = _FLOOD_PREVIEW if self._output > _FLOOD else _PREVIEW
        if isinstance(delta, OutputStreamed) and len(delta.text) > limit:
            return OutputStreamed("\n…" + delta.text[-limit:], delta.call_id)
        return delta
