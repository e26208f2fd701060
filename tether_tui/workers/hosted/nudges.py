"""Gives the user's nudges to an agent that takes them in mid-turn, so that its turn need not be cancelled."""

import asyncio
from collections.abc import Callable
from functools import partial

from tether_tui.core import events as ev
from tether_tui.core.history import NUDGE_PREFIX
from tether_tui.workers.session import LiveSession

Steer = Callable[[str, Callable[[bool], None]], bool]
"""Sends the text, and later says whether the agent took it. False if it cannot be sent."""


class MidTurnNudges:
    """For one turn."""

    def __init__(self, session: LiveSession, steer: Steer) -> None:
        self._session = session
        self._steer = steer
        self._offered: set[int] = set()
        self._unanswered: set[int] = set()
        self._calls: set[str] = set()
        self._interrupted = False

    @property
    def need_a_prompt(self) -> bool:
        return not self._unanswered.issuperset(self._session.state.nudges)

    def see(self, event: ev.Event) -> None:
        """A nudge that is sent while a call runs reaches the model with that call's result."""
        if isinstance(event, ev.CallStarted):
            self._calls.add(event.call.id)
        elif isinstance(event, ev.CallFinished):
            self._calls.discard(event.call_id)
        elif isinstance(event, ev.Interrupted):
            self._interrupted = True

        if self._calls and isinstance(event, ev.CallStarted | ev.NudgeQueued):
            # An interrupt or a request for approval may follow at once.
            asyncio.get_running_loop().call_soon(self.offer)

    def offer(self) -> None:
        state = self._session.state
        if self._interrupted or state.paused or state.approval:
            return

        for id, text in state.nudges.items():
            if id not in self._offered and self._steer(
                NUDGE_PREFIX + text, partial(self._answered, id, text)
            ):
                self._offered.add(id)
                self._unanswered.add(id)

    def _answered(self, id: int, text: str, taken: bool) -> None:
        self._unanswered.discard(id)
        if taken:
            self._session.emit(ev.NudgeDelivered(id, text))
