"""The live screen: watch a session and steer it."""

from functools import partial

from textual.app import ComposeResult

from tether_tui.core import steering
from tether_tui.core.feed import Feed
from tether_tui.core.state import State
from tether_tui.render.session.status import queued_nudges, status_line
from tether_tui.render.text.lines import Line, fit
from tether_tui.ui.feeds import Follower, Player
from tether_tui.ui.host import OpenSession, app_of
from tether_tui.ui.keys import key_for
from tether_tui.ui.live_actions import BINDINGS, BUTTONS, available_actions
from tether_tui.ui.questions import Choice, Questions
from tether_tui.ui.screens.session import SessionScreen
from tether_tui.ui.session_actions import land, start_fork
from tether_tui.ui.widgets.controls import Controls
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.nudges import NudgeBox
from tether_tui.ui.widgets.paint import Lines

_LOST: Line = (
    ("■ The session's process has stopped", "warn bold"),
    ("  Enter in the box resumes it", "muted"),
)


class LiveScreen(SessionScreen):
    """An `owned` feed runs in this process, and quitting aborts it. Any other is only watched."""

    DEFAULT_CSS = "LiveScreen #queue { padding: 0 2; }"
    AUTO_FOCUS = "TextBox"
    BINDINGS = [*BINDINGS]

    def __init__(self, feed: Feed, owned: bool = True) -> None:
        self.follower = Follower(feed, self.sync)
        super().__init__(self.follower.timeline)
        self.feed, self.owned, self.state = feed, owned, self.timeline.state
        self._queue, self._status, self._box = Lines(id="queue"), Lines(id="status"), NudgeBox(self.steer)
        self._controls = Controls(self._box, BUTTONS)
        self._questions = Questions(self, self._answered)
        self._player: Player | None = None

    def compose(self) -> ComposeResult:
        yield from (*super().compose(), self._queue, self._status, self._controls, KeyBar())

    def on_mount(self) -> None:
        self.follower.start()
        self.sync()
        self.call_after_refresh(self._play)

    def _play(self) -> None:
        self._player = app_of(self).play(self.feed, owned=self.owned)

    def on_screen_resume(self) -> None:
        app_of(self).shown_feed = self.feed
        self.sync()

    async def on_unmount(self) -> None:
        self.follower.stop()
        if self._player and not self._player.owned:
            await self._player.stop()

    @property
    def running(self) -> bool:
        return self.state.verdict is None and not (self._player and self._player.ended)

    def sync(self) -> None:
        timeline, before = self.timeline, self.state
        self.state = state = timeline.state
        now = self.follower.now if self.running else state.at
        self.show(len(timeline), state, now)
        self._box.queued = state.nudges
        hint = f"{key_for(self, 'edit_nudge')} edit  {key_for(self, 'withdraw_nudge')} take back"
        self._queue.show(
            partial(queued_nudges, state, "editing" if self._box.editing in state.nudges else hint)
        )
        if self.offer_actions():
            self._show_controls()
        self._status.show(partial(self._status_line, state, now))
        if state.verdict and not before.verdict:
            self.app.bell()
        self._questions.show(state if self.running else State(), typing=bool(self._box.value))

    def _status_line(self, state: State, now: float, width: int) -> list[Line]:
        if not self.running and not state.verdict:
            return [fit(_LOST, width)]
        hints = {
            "answer": "to answer",
            "unpause": "to resume",
            "apply": "to apply it anyway" if state.status != "completed" else "to apply it",
        }
        hint = next((f"{key_for(self, id)} {what}" for id, what in hints.items() if id in self.offered), "")
        return status_line(state, now, width, hint)

    def actions(self) -> dict[str, bool]:
        nested = self not in self.app.screen_stack[:2]
        return available_actions(self.state, self.running, can_leave=nested or not self.owned)

    def _show_controls(self) -> None:
        self._box.disabled = "nudge" not in self.offered
        going_on = "the session is over" if self._box.disabled else "to resume, tell the model something…"
        self._controls.show(self.offered, "tell the model something…" if self.running else going_on)
        if not self.running and (self._box.disabled or not self._box.value):
            self.set_focus(self.scrolled_pane)

    def steer(self, request: steering.Steer) -> None:
        with app_of(self).showing_errors():
            self.feed.steer(request)

    def _answered(self, answer: Choice) -> None:
        if isinstance(answer, steering.Steer):
            self.steer(answer)
        elif start_fork(self, self.feed.id, answer, replace=True):
            self.steer(steering.Abort())  # The fork takes over from a parent that had stalled.

    def action_nudge(self) -> None:
        if self.running:
            self._box.send()
            self.set_focus(self._box)
        else:
            self.run_worker(self._resume(self._box.text), group="after")

    def action_nudge_now(self) -> None:
        self._box.send(now=True)

    def action_withdraw_nudge(self) -> None:
        self._box.withdraw()

    def action_interrupt(self) -> None:
        if self.selections:
            self.clear_selection()
        elif self._box.editing is not None:
            self._box.reset()
        else:
            self.steer(steering.Interrupt())

    def action_pause(self) -> None:
        self.steer(steering.Pause())

    def action_unpause(self) -> None:
        self.steer(steering.Unpause())

    def action_single_step(self) -> None:
        self.steer(steering.Unpause(single_step=True))

    def action_approvals(self) -> None:
        self.steer(steering.SetApproval(not self.state.approving))

    def action_answer(self) -> None:
        self._questions.open()

    def action_abort(self) -> None:
        self.steer(steering.Abort())

    def action_page(self, direction: int) -> None:
        self.scrolled_pane.action_page(direction)

    def action_replay(self) -> None:
        from tether_tui.ui.screens.replay import ReplayScreen

        self.app.push_screen(ReplayScreen(self.timeline.events))

    def action_apply(self) -> None:
        self.run_worker(self._land(undo=False), group="after")

    def action_undo(self) -> None:
        self.run_worker(self._land(undo=True), group="after")

    async def _land(self, *, undo: bool) -> None:
        await land(self, self.feed.id, self.timeline, undo=undo)
        self.sync()

    async def _resume(self, nudge: str) -> None:
        from tether_tui.harness.launch import resume

        await app_of(self).play(self.feed, owned=self.owned).wait()
        with app_of(self).showing_errors():
            self.post_message(
                OpenSession(resume(self.feed.id, nudge=nudge or None, attended=True), replace=True)
            )
