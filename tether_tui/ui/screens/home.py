"""The home screen: past and running sessions, and the way to start one."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical

from tether_tui.core.feed import Feed
from tether_tui.core.result import Result
from tether_tui.core.text import plural
from tether_tui.core.timeline import Timeline
from tether_tui.report import home
from tether_tui.report.text.document import NOTHING
from tether_tui.report.text.lines import Line, prose
from tether_tui.session.index import list_sessions
from tether_tui.session.log import read_log
from tether_tui.session.store import is_running, log_path
from tether_tui.ui import home_actions
from tether_tui.ui.dialogs.forms import ConfirmDialog
from tether_tui.ui.host import OpenSession, app_of
from tether_tui.ui.keys import key_for, label_of
from tether_tui.ui.patch_actions import PatchActions
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.session_actions import open_session
from tether_tui.ui.widgets.controls import ActionButton, TextBox
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.session_list import SessionList

_REFRESH_SECONDS = 0.5


class HomeScreen(BaseScreen):
    DEFAULT_CSS = """
    HomeScreen {
        #sessions { height: 1fr; border: round $faint; &:focus-within { border: round $primary; } }
        #headings { padding-right: 2; }
        #details { padding: 0 2; }
        #controls { height: 1; padding: 0 1; TextBox { width: 1fr; padding: 0 1; } }
    }
    """
    AUTO_FOCUS = "SessionList"
    BINDINGS = [
        *home_actions.BINDINGS,
        Binding("up", "move(-1)", show=False),
        Binding("down", "move(1)", show=False),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.list = SessionList(self._show_chosen)
        self._sessions = list_sessions()
        self._header, self._details = Lines(id="header"), Lines(id="details")
        self._headings, self._empty = Lines(id="headings"), Lines()
        self._filter = TextBox()
        self._last_shown: Feed | None = None
        self._buttons = [ActionButton(label_of(action), action) for action in home_actions.BUTTONS]

    def compose(self) -> ComposeResult:
        yield self._header
        yield Vertical(self._headings, self._empty, self.list, id="sessions")
        yield self._details
        yield Horizontal(self._filter, *self._buttons, id="controls")
        yield KeyBar()

    def on_mount(self) -> None:
        self._filter.placeholder = f"{key_for(self, 'filter')} filter…"
        self.sync()
        self.run_worker(self._keep_fresh(), group="list")

    async def _keep_fresh(self) -> None:
        """Polled and not watched: a session whose process is killed changes no file."""
        while True:
            await asyncio.sleep(_REFRESH_SECONDS)
            if self.is_current:
                await self._reload()

    async def _reload(self) -> None:
        with app_of(self).showing_errors():
            self._sessions = await asyncio.to_thread(list_sessions)
        self.sync()

    def on_screen_resume(self) -> None:
        self.call_later(self._come_back)

    async def _come_back(self) -> None:
        """The cursor goes to the session that was just shown, which may be a follow-up or a fork."""
        feed = app_of(self).shown_feed
        await self._reload()
        if feed and feed is not self._last_shown:
            self._last_shown = feed
            self.list.choose_session(feed.id)

    def sync(self) -> None:
        words = self._filter.text.lower().split()
        shown = [session for session in self._sessions if not words or home.matches(session, words)]
        self.list.show(shown)
        self._header.show(partial(home.header, self._sessions, len(shown)))
        self._headings.show(home.headings if shown else NOTHING)
        self._empty.show(NOTHING if shown else self._why_empty())
        self._show_chosen()

    def _why_empty(self) -> Callable[[int], list[Line]]:
        if self._sessions:
            return partial(prose, "  No session matches the filter.", roles="muted")
        return partial(home.welcome, key_for(self, "new_run"))

    def _show_chosen(self) -> None:
        if self.offer_actions():
            for button in self._buttons:
                button.display = button.id in self.offered
        compare_key = key_for(self, "compare") if "compare" in self.offered else ""
        self._details.show(partial(home.details, self.list.chosen, self.list.marked, compare_key))

    def actions(self) -> dict[str, bool]:
        return home_actions.available_actions(self.list.chosen, self.list.marked)

    @property
    def _chosen(self) -> Result:
        assert self.list.chosen, "an action on a session is offered only while one is chosen"
        return self.list.chosen

    def on_input_changed(self) -> None:
        self.sync()
        self.list.choose(0)

    def on_input_submitted(self) -> None:
        self.set_focus(self.list)

    def action_move(self, distance: int) -> None:
        self.list.action_move(distance)

    def action_filter(self) -> None:
        self.set_focus(self._filter)

    def action_clear_filter(self) -> None:
        self._filter.text = ""
        self.list.marked.clear()
        self.set_focus(self.list)
        self.sync()

    def action_new_run(self) -> None:
        from tether_tui.ui.screens.new_run import NewRunDialog

        with app_of(self).showing_errors():
            NewRunDialog().ask(self._watch)

    def _watch(self, feed: Feed) -> None:
        self.post_message(OpenSession(feed))

    def _own_feeds(self) -> dict[str, Feed]:
        """The sessions that run in this process."""
        players = app_of(self).players
        return {player.feed.id: player.feed for player in players if player.owned and not player.ended}

    def action_open_session(self) -> None:
        if feed := self._own_feeds().get(self._chosen.id):
            self._watch(feed)
        else:
            open_session(self, self._chosen.id)

    def action_replay_session(self) -> None:
        from tether_tui.session.traces import open_trace
        from tether_tui.ui.screens.replay import ReplayScreen

        with app_of(self).showing_errors():
            self.app.push_screen(ReplayScreen(open_trace(self._chosen.log)))

    def action_resume_session(self) -> None:
        from tether_tui.session.launch import resume

        with app_of(self).showing_errors():
            self._watch(resume(self._chosen.id, attended=True))

    def action_apply_session(self) -> None:
        session = self._chosen
        if session.status != "review":
            self._change_patch(PatchActions.apply)
            return
        apply_named = partial(PatchActions.apply, confirmed=None)
        warning = f"Session {session.id} needs review. {session.message} Open it to see the evidence."
        self._confirm("Apply anyway", warning, partial(self._change_patch, apply_named))

    def action_commit_session(self) -> None:
        self._change_patch(PatchActions.commit)

    def action_undo_session(self) -> None:
        self._change_patch(PatchActions.undo)

    def _change_patch(self, action: Callable[[PatchActions], None]) -> None:
        with app_of(self).showing_errors():
            action(PatchActions(self, Timeline(read_log(log_path(self._chosen.id))), self.sync))

    def action_delete_session(self) -> None:
        session = self._chosen
        undo = " Its patch stays on the project, and can then not be undone." * session.applied
        warning = f"The log and the patch of session {session.id} go for good.{undo}"
        self._confirm("Delete", warning, lambda: self.run_worker(self._delete(session.id)))

    async def _delete(self, id: str) -> None:
        from tether_tui.session.store import delete_session

        with app_of(self).showing_errors():
            await asyncio.to_thread(delete_session, id)
        if id in self.list.marked:
            self.list.marked.remove(id)
        await self._reload()

    def action_mark(self) -> None:
        id, marked = self._chosen.id, self.list.marked
        if id in marked:
            marked.remove(id)
        elif len(marked) < home_actions.MOST_MARKED:
            marked.append(id)
        else:
            app_of(self).say("Four sessions are the most that fit side by side.")
        self.list.action_move(1)

    def action_compare(self) -> None:
        from tether_tui.session.follow import SessionFollower
        from tether_tui.ui.screens.compare import CompareScreen
        from tether_tui.ui.screens.compare_live import LiveCompareScreen

        with app_of(self).showing_errors():
            ids = home_actions.to_compare(self.list.chosen, self.list.marked)
            feeds = [SessionFollower(id) for id in ids]
            if any(map(is_running, ids)):
                self.app.push_screen(LiveCompareScreen(feeds, owned=False))
            else:
                self.app.push_screen(CompareScreen([feed.events for feed in feeds]))

    def action_agent_logs(self) -> None:
        from tether_tui.ui.screens.agent_logs import AgentLogsScreen

        with app_of(self).showing_errors():
            self.app.push_screen(AgentLogsScreen(Path.cwd()))

    async def action_stats(self) -> None:
        from tether_tui.evals.stats import gather
        from tether_tui.ui.screens.stats import StatsScreen

        with app_of(self).showing_errors():
            self.app.push_screen(StatsScreen(await asyncio.to_thread(gather, self._sessions)))

    async def action_leave_home(self) -> None:
        if running := len(self._own_feeds()):
            warning = (
                f"Quitting aborts {plural(running, 'session')} that you started here. Resume goes on later."
            )
            self._confirm("Quit", warning, self.app.action_quit)
        else:
            await self.app.action_quit()

    def _confirm(self, action: str, consequence: str, then: Callable[[], object]) -> None:
        ConfirmDialog(action, consequence).ask(lambda _: self.call_later(then))
