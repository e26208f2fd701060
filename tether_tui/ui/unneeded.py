"""Looking in the background for the parts of a verified fix that the tests do not need."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual.dom import DOMNode
from textual.worker import Worker

from tether_tui.core.errors import TetherError
from tether_tui.core.state import State

if TYPE_CHECKING:
    from tether_tui.session.landing.unneeded import Unneeded


def may_have_unneeded_parts(state: State) -> bool:
    """Only in a fix of red tests do the tests say what is needed. `direct` takes the rest back itself."""
    is_fix = state.baseline and not (state.baseline.green or state.follows or state.frozen_test)
    can_change = state.patch and not (state.commit or state.job.task_id)
    return bool(state.status == "completed" and is_fix and can_change and state.strategy != "direct")


class UnneededSearch:
    """Searches once. What it finds holds only for as long as the patch stays the same."""

    def __init__(self, node: DOMNode, on_change: Callable[[], object]) -> None:
        self.running = False
        """The tests are being run."""
        self._node, self._on_change = node, on_change
        self._worker: Worker[None] | None = None
        self._snapshot = ""
        self._found: Unneeded | None = None
        self._idle = asyncio.Event()
        self._idle.set()

    def found(self, state: State) -> "Unneeded | None":
        return self._found if self._holds_for(state) else None

    def follow(self, state: State) -> None:
        """Start when the session is verified, and stop if its patch is changed or committed."""
        if self._worker is None and may_have_unneeded_parts(state):
            self._snapshot = state.snapshot
            self._worker = self._node.run_worker(partial(self._search, state), group="unneeded")
        elif not self._holds_for(state):
            self._cancel()

    async def stop(self) -> None:
        """Returns once the tests' processes and their copy are gone."""
        self._cancel()
        await self._idle.wait()

    def _holds_for(self, state: State) -> bool:
        return state.snapshot == self._snapshot and may_have_unneeded_parts(state)

    def _cancel(self) -> None:
        if self._worker and not (self._worker.is_cancelled or self._worker.is_finished):
            self._worker.cancel()

    async def _search(self, state: State) -> None:
        from tether_tui.session.landing.unneeded import find_unneeded

        self._idle.clear()
        try:
            with suppress(TetherError, OSError):  # Nobody asked for the search, and the verdict stands.
                self._found = await find_unneeded(state, self._show_running)
        finally:
            self.running = False
            self._idle.set()
        self._on_change()

    def _show_running(self) -> None:
        self.running = True
        self._on_change()
