"""The live screen: watch a session and steer it."""

from collections.abc import Collection
from functools import partial
from pathlib import Path

from textual.app import ComposeResult

from tether_tui.core import steering
from tether_tui.core.feed import Feed
from tether_tui.core.settings import JobKind
from tether_tui.core.state import State
from tether_tui.core.text import plural
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.status import queued_nudges, status_line
from tether_tui.report.text.lines import Line, fit
from tether_tui.ui.dialogs.baseline import Retry
from tether_tui.ui.dialogs.targets import TargetsDialog, red_at_start
from tether_tui.ui.feeds import Follower, Player
from tether_tui.ui.follow_ups import follow_up_job, other_job, takes_follow_up
from tether_tui.ui.host import OpenSession, app_of
from tether_tui.ui.keys import key_for
from tether_tui.ui.live_actions import (
    BINDINGS,
    BUTTONS,
    SENT_BACK,
    available_actions,
    box_words,
    is_refuted,
    refusals,
)
from tether_tui.ui.patch_actions import PatchActions
from tether_tui.ui.prompt_history import earlier_prompts
from tether_tui.ui.questions import Choice, Questions
from tether_tui.ui.screens.session import SessionScreen
from tether_tui.ui.session_actions import earlier_sessions, next_run, start_fork
from tether_tui.ui.unneeded import UnneededSearch
from tether_tui.ui.widgets.controls import Controls
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.nudges import NudgeBox
from tether_tui.ui.widgets.paint import Lines

_LOST: Line = (
    ("■ The session's process has stopped", "warn bold"),
    ("  Enter in the box resumes it", "muted"),
)


class LiveScreen(SessionScreen):
    """An `owned` feed runs in this process. Any other is only watched."""

    DEFAULT_CSS = "LiveScreen { #queue, #paths, #red-tests { padding: 0 2; } }"
    AUTO_FOCUS = "NudgeBox"
    BINDINGS = [*BINDINGS]

    def __init__(self, feed: Feed, owned: bool = True) -> None:
        self.follower = Follower(feed, self.sync)
        state = self.follower.timeline.state
        super().__init__(self.follower.timeline, earlier_sessions(state))
        self.feed, self.owned, self.state = feed, owned, state
        self._queue, self._status, self._keys = Lines(id="queue"), Lines(id="status"), KeyBar()
        history = partial(earlier_prompts, state.job.project, [*self.earlier, self.timeline])
        self._box = NudgeBox(Path(state.job.project), self.steer, history)
        self._controls = Controls(self._box, BUTTONS)
        self._questions = Questions(self, state, self._answered)
        self._patch = PatchActions(self, self.timeline, self.sync)
        self._unneeded = UnneededSearch(self, self.sync)
        self._player: Player | None = None
        self._shown_controls: object = None
        self._going_on = False
        self._turned = False
        self._red_tests = Lines(id="red-tests")

    def compose(self) -> ComposeResult:
        yield from (
            *super().compose(),
            self._red_tests,
            self._queue,
            self._status,
            self._box.menu,
            self._controls,
            self._keys,
        )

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
        await self._unneeded.stop()
        if self._player and not self._player.owned:
            await self._player.stop()

    @property
    def running(self) -> bool:
        return self.state.verdict is None and not (self._player and self._player.ended)

    def sync(self) -> None:
        timeline, before = self.timeline, self.state
        self.state = state = timeline.state
        now = self.follower.now if self.running else state.at
        self._mark_unneeded(state)
        self.show(len(timeline), state, now)
        self._box.queued = state.nudges
        self._box.paused = state.paused
        hint = f"{key_for(self, 'edit_nudge')} edit  {key_for(self, 'withdraw_nudge')} take back"
        self._queue.show(
            partial(queued_nudges, state, "editing" if self._box.editing in state.nudges else hint)
        )
        self._show_controls()
        self._red_tests.show(self._about_red_tests)
        self._status.show(partial(self._status_line, state, now))
        just_ended = state.verdict and not before.verdict
        if just_ended and state.status == "completed" and state.nudges:
            # They were never delivered, and can now be sent as a follow-up.
            self._box.prompt = "\n".join([*state.nudges.values(), self._box.text]).strip()
        if (just_ended and "answer" not in self.offered) or (state.question and not before.question):
            self.app.bell()
        self._questions.show(state, running=self.running, typing=bool(self._box.text))

    def _about_red_tests(self, width: int) -> list[Line]:
        """A suite with old failures makes a fix impossible, so the way out is shown until it is taken."""
        settings = self.state.settings
        if "targets" not in self.offered or settings.job != "fix" or settings.target:
            return []

        count = f"All {len(red_at_start(self.state)):,} red tests must turn green.  "
        key = key_for(self, "targets")
        return [fit(((count, "muted"), (key, "accent bold"), (" chooses which are the job", "muted")), width)]

    def _mark_unneeded(self, state: State) -> None:
        if self.owned:  # Looking at another process's session, or an old one, runs nothing.
            self._unneeded.follow(state)
        found = self._unneeded.found(state)
        self.patch.mark(found.lines if found else {}, searching=self._unneeded.running)

    def _status_line(self, state: State, now: float, width: int) -> list[Line]:
        if self._patch.status:
            return [fit(self._patch.status, width)]
        if state.imported_from:
            return status_line(state, now, width, "Following its log, read-only" * self.running)
        if not self.running and not state.verdict:
            return [fit(_LOST, width)]
        found = self._unneeded.found(state)
        hints = {
            "answer": "to answer",
            "unpause": "to resume",
            "skip_critic": "skips it",
            "drop_unneeded": f"drops {plural(found.count if found else 0, 'unneeded line')}",
            "apply": _how_to_apply(state),
        }
        hint = next((f"{key_for(self, id)} {what}" for id, what in hints.items() if id in self.offered), "")
        return status_line(state, now, width, hint)

    def actions(self) -> dict[str, bool]:
        nested = self not in self.app.screen_stack[:2]
        uncommitted = not self.running and self._to_commit is not None
        can_leave, busy = nested or not self.owned, bool(self._patch.status)
        return available_actions(
            self.state,
            running=self.running,
            can_leave=can_leave,
            busy=busy,
            uncommitted=uncommitted,
            unneeded=self._unneeded.found(self.state) is not None,
        )

    @property
    def _to_commit(self) -> Timeline | None:
        """A follow-up that changed nothing can still commit the work before it."""
        applied = (each for each in (self.timeline, *reversed(self.earlier)) if each.state.applied)
        latest = next(applied, None)
        return None if latest is None or latest.state.commit else latest

    def refusals(self) -> dict[str, str]:
        return refusals(self.state) if self.running else {}

    def unlisted(self) -> Collection[str]:
        rare = ("drop_unneeded", "skip_critic", "keep_test")
        return [action for action in rare if action not in self.offered]

    def _show_controls(self) -> None:
        """The box keeps the focus at the end, so that what is being typed never turns into commands."""
        self.offer_actions()
        label, placeholder = box_words(self.state, self._next_job, running=self.running)
        refused = self.refusals()
        if (shown := (self.offered, label, refused)) == self._shown_controls:
            return
        self._shown_controls = shown
        self._keys.labels = {"nudge": label, "next_job": other_job(self._next_job).capitalize()}
        self._keys.greyed = refused
        # Each button takes room from the box.
        spare = {"nudge"} if self.state.question else set() if self.running else {"nudge", "trace"}
        self._controls.show([action for action in self.offered if action not in spare], placeholder, refused)
        if self.state.imported_from:
            self._controls.display = False
            self.set_focus(self.scrolled_pane)
        self.refresh_bindings()

    @property
    def _next_job(self) -> JobKind:
        return follow_up_job(self.state.settings.job, turned=self._turned)

    def action_next_job(self) -> None:
        self._turned = not self._turned
        self.sync()

    def action_checks(self) -> None:
        self.transcript.action_checks()

    def action_targets(self) -> None:
        TargetsDialog(self.state).ask(self._set_targets)

    def _set_targets(self, request: steering.SetTargets) -> None:
        if self.running:
            self.steer(request)
        elif red_at_start(self.state):
            self._go_on(self._box.prompt, Retry(request.overrides))

    def steer(self, request: steering.Steer) -> None:
        with app_of(self).showing_errors():
            self.feed.steer(request)

    def _answered(self, answer: Choice) -> None:
        if isinstance(answer, steering.Steer):
            self.steer(answer)
        elif isinstance(answer, bool):
            self._patch.apply(confirmed=None)
        elif isinstance(answer, Retry):
            self._go_on(self._box.prompt, answer)
        elif start_fork(self, self.feed.id, answer, replace=True):
            self.steer(steering.Abort())  # The fork takes over from a parent that had stalled.

    def action_nudge(self) -> None:
        self.sync()  # The session may have ended since the last frame.
        if self.running:
            self._box.send()
            self.set_focus(self._box)
        elif "answer" in self.offered and not self.state.unconfirmed:
            self._questions.open()  # Going on with the same settings would end in the same way.
        elif takes_follow_up(self.state):
            if self._box.prompt:
                self._go_on(self._box.prompt, Retry({"job": self._next_job}))
        elif is_refuted(self.state):
            self._go_on(self._box.prompt or SENT_BACK)
        elif self._box.prompt or not self.state.passed:
            self._go_on(self._box.prompt)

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

    def action_review(self) -> None:
        from tether_tui.ui.screens.review import ReviewScreen

        self.app.push_screen(ReviewScreen(self.timeline, self._send_comments))

    def _send_comments(self, text: str) -> None:
        self._box.prompt = text  # They are not lost if the follow-up cannot start.
        self._go_on(text)

    def action_apply(self) -> None:
        self._patch.apply()

    def action_drop_unneeded(self) -> None:
        if found := self._unneeded.found(self.state):
            self._patch.drop(found)

    def action_skip_critic(self) -> None:
        self.steer(steering.SkipCritic())

    def action_keep_test(self) -> None:
        self._patch.keep_test()

    def action_undo(self) -> None:
        self._patch.undo()

    def action_commit(self) -> None:
        if (timeline := self._to_commit) is not None:
            (self._patch if timeline is self.timeline else PatchActions(self, timeline, self.sync)).commit()

    def _go_on(self, text: str, retry: Retry | None = None) -> None:
        """Resume the session, or start a follow-up to it. A second Enter meanwhile starts nothing."""

        async def go_on() -> None:
            await app_of(self).released(self.feed.id)
            with app_of(self).showing_errors():
                self.post_message(OpenSession(next_run(self.state, text, retry), replace=True))
                return
            self._going_on = False

        if not self._going_on:
            self._going_on = True
            self.run_worker(go_on(), group="after")


def _how_to_apply(state: State) -> str:
    if state.verdict and state.verdict.reason == "unverified":
        return "to apply it untested"
    return "to apply it" if state.status == "completed" else "to apply it anyway"
