"""Receives one reply: times out on silence, stops early, and keeps what arrived before an interrupt."""

import asyncio
import time
from collections.abc import Callable

from tether_tui.core import events as ev
from tether_tui.core.chat import Finish, Reply, Request, Timing, Usage
from tether_tui.models.base import Model

SLOWEST_READING = 10.0
"""Tokens a second. A server sends nothing while it reads the prompt, and that is not silence."""


class Listener:
    def __init__(
        self, emit: ev.Emit, prompt_tokens: int, patience: float, enough: Callable[[str], bool]
    ) -> None:
        self._emit = emit
        self._prompt_tokens = prompt_tokens
        self._patience = patience
        self._enough = enough
        self._text = self._thinking = self._call = ""
        self._tokens = 0
        self._cut: Finish = "silent"
        self._phase = "reading"
        self._phase_began = time.monotonic()
        self._seconds = dict.fromkeys(Timing.__struct_fields__, 0.0)

    async def reply(self, model: Model, request: Request) -> Reply:
        """Emits `ReplyFinished` with as much as arrived, even when cancelled."""
        try:
            async with asyncio.timeout(None) as self._deadline:
                self._expect_more()
                reply = await model.reply(request, self._hear)
        except TimeoutError:
            reply = self._so_far(self._cut)
        except asyncio.CancelledError:
            self._emit(ev.ReplyFinished(self._so_far("interrupted")))
            raise
        self._emit(ev.ReplyFinished(reply))
        return reply

    def _hear(self, event: ev.Event) -> None:
        self._emit(event)
        match event:
            case ev.ActivityChanged(activity):
                self._enter("writing" if activity == "thinking" else activity)
            case ev.RetryScheduled():
                self._text, self._thinking, self._call, self._tokens = "", "", "", 0
                self._enter("loading")
            case ev.TextStreamed(text, thinking):
                self._enter("writing")
                self._tokens += event.tokens
                self._call += event.call
                if thinking:
                    self._thinking += text
                else:
                    self._text += text
                    if text.strip() and self._enough(self._text):
                        self._cut = "stop"
        self._expect_more()

    def _expect_more(self) -> None:
        if self._deadline.expired():
            return
        now = asyncio.get_running_loop().time()
        if self._cut == "stop":
            self._deadline.reschedule(now)
        elif self._phase in ("queued", "loading"):
            self._deadline.reschedule(None)  # The model's own adapter bounds these waits.
        else:
            reading = self._prompt_tokens / SLOWEST_READING if self._phase == "reading" else 0
            self._deadline.reschedule(now + self._patience + min(reading, self._patience * 4))

    def _enter(self, phase: str) -> None:
        now = time.monotonic()
        if self._phase in self._seconds:
            self._seconds[self._phase] += now - self._phase_began
        self._phase, self._phase_began = phase, now

    def _so_far(self, finish: Finish) -> Reply:
        self._enter(self._phase)
        usage = Usage(self._prompt_tokens, self._tokens, estimated=True)
        raw, timing = self._call and self._text + self._call, Timing(**self._seconds)
        return Reply(self._text, self._thinking, raw=raw, finish=finish, usage=usage, timing=timing)
