"""What the home screen does to a session without opening it."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial

from textual.screen import Screen

from tether_tui.core import steering
from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result
from tether_tui.core.settings import JobKind
from tether_tui.core.text import one_line
from tether_tui.core.timeline import Timeline
from tether_tui.report.text.lines import text_of
from tether_tui.session import control, store
from tether_tui.session.board import Thread
from tether_tui.session.log import read_log
from tether_tui.ui.dialogs.forms import ConfirmDialog, Fork
from tether_tui.ui.follow_ups import takes_follow_up
from tether_tui.ui.host import app_of
from tether_tui.ui.patch_actions import PatchActions
from tether_tui.ui.questions import Choice, dialog_for, question_of
from tether_tui.ui.session_actions import start_fork


class SessionControls:
    """Each method may raise `TetherError`. What fails later, after a dialog, is shown to the user."""

    def __init__(self, screen: Screen[None], thread: Thread, on_change: Callable[[], object]) -> None:
        self._screen = screen
        self._app = app_of(screen)
        self._thread = thread
        self._session = thread.result
        self._on_change = on_change

    def tell(self, text: str, job: JobKind) -> None:
        """An answer or a nudge. A session that has ended is resumed, or followed up by `job`."""
        if store.is_running(self._session.id) and self._session.active:
            agent = _timeline(self._session).state.agent
            if agent and "nudge" in agent.cannot and not self._session.waiting:
                raise TetherError(agent.cannot["nudge"], "Send it as a follow-up once the session has ended.")
            self._send(steering.Nudge(text))
        elif takes_follow_up(self._session):
            self._go_on(text, {"job": job})
        else:
            self._go_on(text)

    def resume(self) -> None:
        if self._session.active:
            self._send(steering.Unpause())
        else:
            self._go_on(None)

    def _go_on(self, text: str | None, overrides: Mapping[str, str] | None = None) -> None:
        from tether_tui.session.detach import detach
        from tether_tui.session.launch import resume

        detach(resume(self._session.id, overrides, nudge=text, attended=True))
        self._on_change()

    def _send(self, request: steering.Steer) -> None:
        control.send(self._session.id, request)
        self._on_change()

    def decide(self) -> None:
        state = _timeline(self._session).state
        if question_of(state, running=True):
            dialog_for(state).ask(self._decided)

    def _decided(self, answer: Choice) -> None:
        with self._app.showing_errors():
            if isinstance(answer, steering.Steer):
                self._send(answer)
            elif isinstance(answer, Fork) and start_fork(self._screen, self._session.id, answer):
                self._send(steering.Abort())  # The fork takes over from a parent that had stalled.

    def abort(self) -> None:
        goal = one_line(self._session.goal)
        warning = f"End session {self._session.id}, “{goal}”? It can be resumed later."
        self._confirm("Abort", warning, partial(self._send, steering.Abort()))

    def apply(self) -> None:
        session = self._thread.work.result
        if session.reason == "unverified":
            warning = f"No test has checked the patch of session {session.id}. {session.message}"
            self._confirm("Apply untested", warning, partial(self._patch(session).apply, confirmed=None))
        elif session.status == "review":
            warning = f"Session {session.id} needs review. {session.message} Open it to see the evidence."
            self._confirm("Apply anyway", warning, partial(self._patch(session).apply, confirmed=None))
        else:
            self._patch(session).apply()

    def commit(self) -> None:
        if session := self._thread.uncommitted:
            self._patch(session).commit()

    def undo(self) -> None:
        if session := self._thread.uncommitted:
            self._patch(session).undo()

    def review(self, follow_up: Callable[[str], object]) -> None:
        from tether_tui.ui.screens.review import ReviewScreen

        self._app.push_screen(ReviewScreen(_timeline(self._thread.work.result), follow_up))

    def _patch(self, session: Result) -> PatchActions:
        def show_progress() -> None:
            if patch.status:
                self._app.say(text_of(patch.status))
            self._on_change()

        patch = PatchActions(self._screen, _timeline(session), show_progress)
        return patch

    def delete(self) -> None:
        warning = f"The log and the patch of session {self._session.id} go for good."
        if self._session.applied:
            warning += " Its patch stays on the project, and can then not be undone."
        self._confirm("Delete", warning, lambda: self._screen.run_worker(self._delete()))

    async def _delete(self) -> None:
        with self._app.showing_errors():
            await asyncio.to_thread(store.delete_session, self._session.id)
        self._on_change()

    def _confirm(self, action: str, consequence: str, then: Callable[[], object]) -> None:
        def go_ahead() -> None:
            with self._app.showing_errors():
                then()

        ConfirmDialog(action, consequence).ask(lambda _: self._screen.call_later(go_ahead))


def _timeline(session: Result) -> Timeline:
    return Timeline(read_log(store.log_path(session.id)))
