"""Applying, undoing and committing a session's patch from a screen."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from textual.dom import DOMNode
from textual.worker import Worker

from tether_tui.core.text import name_some, plural
from tether_tui.core.threads import to_the_end
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.review import Review
from tether_tui.report.text.lines import BLANK, Line
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path
from tether_tui.ui.dialogs.forms import ConfirmDialog
from tether_tui.ui.host import app_of

if TYPE_CHECKING:
    from tether_tui.session.landing.unneeded import Unneeded


def confirm_loss(what: str) -> ConfirmDialog:
    return ConfirmDialog("Apply anyway", f"{what}\n\nUndo puts back what is there now.")


class PatchActions:
    """One action runs at a time, and goes on if the screen is left. The user is told how it went."""

    def __init__(self, node: DOMNode, timeline: Timeline, on_change: Callable[[], object]) -> None:
        """A finished feed sends no more events, so `timeline` gets the new ones from the log."""
        self.status: Line = BLANK
        """What is under way. Empty when nothing is."""
        self._node, self._timeline, self._on_change = node, timeline, on_change
        self._worker: Worker[None] | None = None

    def apply(
        self, review: Review | None = None, *, then: Callable[[], None] | None = None, **options: Any
    ) -> None:
        """With a `review`, only what it keeps. `options` are those of `apply_session`."""
        from tether_tui.session.landing.land import NeedsConfirmation, Selection, apply_session

        if review and review.changed:
            options["selection"] = Selection(take=review.taken, dropped=review.dropped)

        async def work(id: str) -> str:
            try:
                paths = await apply_session(id, **options)
            except NeedsConfirmation as error:
                options["confirmed"] = True
                confirm_loss(error.cause).ask(lambda _: self.apply(then=then, **options))
                return ""
            if branch := self._timeline.state.settings.branch:
                return f"Put the patch of {id} on the new branch {branch}."
            return (
                f"Applied {'and committed ' * ('commit' in options)}the patch of {id}: {name_some(paths, 5)}"
            )

        self._start("Verifying what you kept" if "selection" in options else "Applying the patch", work, then)

    def drop(self, unneeded: "Unneeded", *, confirmed: bool = False) -> None:
        from tether_tui.session.landing.land import NeedsConfirmation, shrink_session

        async def work(id: str) -> str:
            try:
                await shrink_session(id, unneeded.snapshot, unneeded.smaller, confirmed=confirmed)
            except NeedsConfirmation as error:
                confirm_loss(error.cause).ask(lambda _: self.drop(unneeded, confirmed=True))
                return ""
            return f"Dropped {plural(unneeded.count, 'changed line')}. The smaller patch is verified."

        self._start("Verifying the smaller patch", work)

    def keep_test(self) -> None:
        from tether_tui.session.counterexamples import keep_counterexamples

        async def work(id: str) -> str:
            paths = await to_the_end(lambda: keep_counterexamples(self._timeline.state))
            return f"Added {name_some(paths)} to your project."

        self._start("Adding the test", work)

    def undo(self) -> None:
        from tether_tui.session.landing.land import undo_session

        async def work(id: str) -> str:
            return f"Undid the patch of {id}: {name_some(await undo_session(id), 5)}"

        self._start("Undoing the patch", work)

    def commit(self, review: Review | None = None, *, then: Callable[[], None] | None = None) -> None:
        """Ask for the message. A patch that is not yet on the project is applied first."""
        from tether_tui.session.landing.commit_message import commit_message
        from tether_tui.session.landing.land import commit_session
        from tether_tui.ui.dialogs.commit import CommitDialog

        def commit(message: str) -> None:
            async def work(id: str) -> str:
                return f"Committed as {await commit_session(id, message)}."

            if self._timeline.state.applied and not (review and review.changed):
                self._start("Committing", work, then)
            else:
                self.apply(review, then=then, commit=True, message=message)

        with app_of(self._node).showing_errors():
            CommitDialog(commit_message(self._timeline.state.id)).ask(commit)

    def cancel(self) -> None:
        if self._worker:
            self._worker.cancel()

    def _start(
        self, doing: str, work: Callable[[str], Awaitable[str]], then: Callable[[], None] | None = None
    ) -> None:
        if not self.status:
            self.status = ((f"◐ {doing}", "accent bold"),)
            self._worker = self._node.app.run_worker(self._run(work, then), group="patch")
            self._on_change()

    async def _run(self, work: Callable[[str], Awaitable[str]], then: Callable[[], None] | None) -> None:
        app, id, outcome = app_of(self._node), self._timeline.state.id, ""
        try:
            await app.released(id)
            with app.showing_errors():
                outcome = await work(id)
        finally:
            self.status = BLANK
            with app.showing_errors():
                self._timeline.events += read_log(log_path(id))[len(self._timeline) :]
            if self._node.is_attached and app.is_running:
                self._on_change()
        if outcome:
            app.say(outcome)
            if then and app.screen is self._node:
                then()
