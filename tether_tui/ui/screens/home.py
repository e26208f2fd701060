"""The home screen: past and running sessions, and the way to start one."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.screen import Screen

from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Feed
from tether_tui.core.result import Result
from tether_tui.core.text import plural
from tether_tui.render import home
from tether_tui.render.text.lines import Line, prose
from tether_tui.sessions.index import list_sessions
from tether_tui.ui import home_actions
from tether_tui.ui.app import app_of
from tether_tui.ui.dialogs.confirm import ConfirmDialog
from tether_tui.ui.keys import key_for
from tether_tui.ui.widgets.controls import ActionButton, TextBox
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.session_list import SessionList

_REFRESH_SECONDS = 0.5


class HomeScreen(Screen[None]):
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
        self.list = SessionList()
        self._sessions = list_sessions()
        self._header, self._details = Lines(id="header"), Lines(id="details")
        self._headings, self._empty = Lines(id="headings"), Lines()
        self._filter = TextBox()
        self._buttons = [ActionButton(label, action) for action, label in home_actions.BUTTONS.items()]
        self._actions: frozenset[str] = frozenset()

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
        with self._reporting():
            self._sessions = await asyncio.to_thread(list_sessions)
        self.sync()

    def on_screen_resume(self) -> None:
        self.call_later(self._reload)

    def sync(self) -> None:
        words = self._filter.text.lower().split()
        shown = [session for session in self._sessions if not words or home.matches(session, words)]
        self.list.show(shown)
        self._header.show(partial(home.header, self._sessions, len(shown)))
        self._headings.show(home.headings if shown else _nothing)
        self._empty.show(_nothing if shown else self._why_empty())
        self._show_chosen()

    def _why_empty(self) -> Callable[[int], list[Line]]:
        if self._sessions:
            return partial(prose, "  No session matches the filter.", roles="muted")
        return partial(home.welcome, key_for(self, "new_run"))

    def _show_chosen(self) -> None:
        actions = home_actions.available_actions(self.list.chosen, self.list.marked)
        compare_key = key_for(self, "compare") if "compare" in actions else ""
        self._details.show(partial(home.details, self.list.chosen, self.list.marked, compare_key))
        if actions != self._actions:
            self._actions = actions
            for button in self._buttons:
                button.display = button.id in actions
            self.refresh_bindings()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        # Not `_actions`, which lags behind a key that comes hard on the heels of a move.
        available = home_actions.available_actions(self.list.chosen, self.list.marked)
        return action in available or action not in home_actions.CONDITIONAL

    @property
    def _chosen(self) -> Result:
        assert self.list.chosen, "an action on a session is offered only while one is chosen"
        return self.list.chosen

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (TetherError, OSError) as error:
            app_of(self).complain(error)

    def on_session_list_moved(self) -> None:
        self._show_chosen()

    def on_session_list_opened(self) -> None:
        self.action_open_session()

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

        with self._reporting():
            self.app.push_screen(NewRunDialog(), self._watch)

    def _watch(self, feed: Feed | None) -> None:
        from tether_tui.ui.screens.live import LiveScreen

        if feed:
            self.app.push_screen(LiveScreen(feed))

    def _own_feeds(self) -> dict[str, Feed]:
        """The sessions that run in this process."""
        players = app_of(self).players
        return {player.feed.id: player.feed for player in players if player.owned and not player.ended}

    def action_open_session(self) -> None:
        from tether_tui.ui.opening import open_session

        if feed := self._own_feeds().get(self._chosen.id):
            self._watch(feed)
        else:
            open_session(self, self._chosen.id)

    def action_replay_session(self) -> None:
        from tether_tui.sessions.traces import open_trace
        from tether_tui.ui.screens.replay import ReplayScreen

        with self._reporting():
            self.app.push_screen(ReplayScreen(open_trace(self._chosen.log)))

    def action_resume_session(self) -> None:
        from tether_tui.harness.launch import resume

        with self._reporting():
            self._watch(resume(self._chosen.id, attended=True))

    def action_apply_session(self) -> None:
        session = self._chosen
        if session.status != "review":
            self._land(session.id, undo=False)
            return
        warning = f"Session {session.id} needs review. {session.message} Open it to see the evidence."
        self._confirm("Apply anyway", warning, partial(self._land, session.id, undo=False))

    def action_undo_session(self) -> None:
        self._land(self._chosen.id, undo=True)

    def _land(self, id: str, *, undo: bool) -> None:
        from tether_tui.ui.landing import land

        self.run_worker(land(self, id, undo=undo), group="landing")

    def action_delete_session(self) -> None:
        session = self._chosen
        undo = " Its patch stays on the project, and can then not be undone." * session.applied
        warning = f"The log and the patch of session {session.id} go for good.{undo}"
        self._confirm("Delete", warning, lambda: self.run_worker(self._delete(session.id)))

    async def _delete(self, id: str) -> None:
        from tether_tui.sessions.store import delete_session

        with self._reporting():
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
        from tether_tui.sessions.traces import open_trace
        from tether_tui.ui.screens.compare import CompareScreen

        with self._reporting():
            ids = home_actions.to_compare(self.list.chosen, self.list.marked)
            self.app.push_screen(CompareScreen([open_trace(id) for id in ids]))

    async def action_stats(self) -> None:
        from tether_tui.evals.stats import gather
        from tether_tui.ui.screens.stats import StatsScreen

        with self._reporting():
            self.app.push_screen(StatsScreen(await asyncio.to_thread(gather, self._sessions)))

    async def action_leave_home(self) -> None:
        if running := len(self._own_feeds()):
            warning = (
                f"Quitting aborts {plural(running, 'session')} that you started here. Resume goes on later."
            )
            self._confirm("Quit", warning, self.app.action_quit)
        else:
            await self.app.action_quit()

    def _confirm(self, deed: str, consequence: str, then: Callable[[], Any]) -> None:
        def answered(yes: bool | None) -> None:
            if yes:
                self.call_later(then)

        self.app.push_screen(ConfirmDialog(deed, consequence), answered)


def _nothing(_: int) -> list[Line]:
    return []
