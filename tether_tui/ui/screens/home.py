"""The home screen: every session at a glance, and one box that speaks to whichever row is chosen."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os import getcwd
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Container, Horizontal, Vertical

from tether_tui.core.feed import Feed
from tether_tui.core.result import Result
from tether_tui.core.settings import JobKind
from tether_tui.report.home import preview, rows
from tether_tui.report.text.document import NOTHING, Block, fixed
from tether_tui.report.text.lines import prose
from tether_tui.session.board import Group, Thread
from tether_tui.session.store import is_running
from tether_tui.ui import home_actions
from tether_tui.ui.board_watch import BoardWatch
from tether_tui.ui.draft import Draft, best_worker, is_a_guess, offered_models
from tether_tui.ui.follow_ups import follow_up_job, other_job
from tether_tui.ui.home_search import HomeSearch
from tether_tui.ui.host import OpenSession, app_of
from tether_tui.ui.keys import key_for
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.session_actions import open_session
from tether_tui.ui.session_controls import SessionControls
from tether_tui.ui.widgets.home_box import HomeBox
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.preview import Preview
from tether_tui.ui.widgets.session_list import SessionList

_ROOMY_WIDTH = 120
_ROOMY_HEIGHT = 30


class HomeScreen(BaseScreen):
    DEFAULT_CSS = """
    HomeScreen {
        #panes { height: 1fr; }
        #sessions { height: 4fr; }
        Preview { height: 3fr; }
        #controls { height: auto; padding: 0 1; }
        #addressee { width: 12; }
        #paths { padding: 0 2 0 12; }
        &.empty SessionList { height: 1; }
        &.roomy #panes { layout: horizontal; }
        &.roomy #sessions { width: 1fr; height: 1fr; padding: 1 0 1 1; }
        &.roomy Preview { width: 1fr; height: 1fr; }
    }
    """
    AUTO_FOCUS = "HomeBox"
    BINDINGS = [*home_actions.BINDINGS]

    def __init__(self) -> None:
        super().__init__()
        self._folder = getcwd()
        self._board = BoardWatch(self, self._folder, self.sync)
        self._search = HomeSearch(self, self.sync)
        self._draft = Draft(Path(self._folder))
        self._writing_a_job = asyncio.Event()
        self._shown_last: Feed | None = None
        self._turned: set[str] = set()

        self.list = SessionList(self._show_chosen)
        self._header = Lines(id="header")
        self._notice = Lines()
        self._preview = Preview()
        self._addressee = Lines(id="addressee")
        self._box = HomeBox(Path(self._folder))
        self._keys = KeyBar()

    def compose(self) -> ComposeResult:
        yield self._header
        yield Container(Vertical(self.list, self._notice, id="sessions"), self._preview, id="panes")
        yield self._box.menu
        yield Horizontal(self._addressee, self._box, id="controls")
        yield self._keys

    def on_mount(self) -> None:
        self.sync()
        self.run_worker(self._board.run(), group="board")
        self.call_after_refresh(self.run_worker, self._fill_in_draft, group="draft")

    async def _fill_in_draft(self) -> None:
        """No server is asked for its models until the user begins to write a job."""
        with app_of(self).showing_errors():
            usual = await asyncio.to_thread(self._draft.filled_in)
            if not self._draft.worker:
                self._set_draft(replace(usual, job=self._draft.job))

            if is_a_guess(self._draft.worker):
                await self._writing_a_job.wait()
                models = await offered_models()
                self._set_draft(replace(self._draft, worker=best_worker(self._draft.worker, models)))

    def _set_draft(self, draft: Draft) -> None:
        self._draft = draft
        self._show_chosen()

    def on_resize(self) -> None:
        self.sync()

    def on_screen_resume(self) -> None:
        self._board.look_now()

    # Drawing

    @property
    def _roomy(self) -> bool:
        return self.app.size.width >= _ROOMY_WIDTH and self.app.size.height >= _ROOMY_HEIGHT

    def sync(self) -> None:
        if not self.is_current:
            return

        threads = self._board.threads
        matches = self._search.matches(threads) if self._search.text else None
        shown: list[Thread | None] = [None, *threads]
        if matches is not None:
            shown = [thread for thread in threads if thread.result.id in matches]

        with_cost = any(thread.cost is not None for thread in threads)
        self.set_class(self._roomy, "roomy")
        self.set_class(not any(shown), "empty")
        self.list.show(shown, rows.Layout(self._roomy, with_cost, self._folder), matches or {})
        self._header.show(
            partial(rows.header, self._folder, threads, None if matches is None else len(shown))
        )
        self._notice.show(self._why_empty(shown))
        self._forget_deleted_marks()
        self._follow_shown_session()
        self._show_chosen()

        waiting = sum(thread.group == Group.NEEDS_YOU for thread in threads)
        app_of(self).set_terminal_title(f"● {waiting} waiting · tether" if waiting else "tether")

    def _why_empty(self, shown: list[Thread | None]) -> Block:
        if shown == [None]:
            return preview.welcome
        if shown:
            return NOTHING
        text = "Reading the transcripts…" if self._search.reading else "No session matches."
        return partial(prose, f"  {text}", roles="muted")

    def _forget_deleted_marks(self) -> None:
        if self.list.marked:
            stored = {session.id for session in self._board.sessions}
            self.list.marked[:] = [id for id in self.list.marked if id in stored]

    def _follow_shown_session(self) -> None:
        """The cursor goes to the session that was just shown, which may be a follow-up or a fork."""
        feed = app_of(self).shown_feed
        if feed and feed is not self._shown_last and self.list.choose_session(feed.id):
            self._shown_last = feed

    def _show_chosen(self) -> None:
        thread = self.list.chosen
        if not self._box.searching:
            self._box.address(thread)

        if thread:
            self._preview.show_thread(thread, roomy=self._roomy)
        elif self._search.text:
            self._preview.show_text("", NOTHING)
        else:
            keys = (key_for(self, "next_job"), key_for(self, "new_run"))
            self._preview.show_text(
                "New job", partial(preview.draft_lines, self._draft.job, self._draft.facts, keys)
            )

        self._box.project = Path(thread.result.project) if thread else self._draft.project
        self._show_controls()

    def _show_controls(self) -> None:
        session = self._session
        verb, hint = home_actions.box_words(session, self._job)
        if self._box.searching:
            label = ("search", "accent bold")
            hint = "goals, transcripts and changed paths"
        elif session is None:
            label = (self._draft.job, "accent bold")
        else:
            label = (verb.lower(), "warn bold" if session.waiting else "nudge bold")

        self._addressee.show(fixed(((f"{label[0]} > ".rjust(12), label[1]),)))
        self._box.show_hint(hint)

        labels = {"send": verb}
        if session:
            labels["next_job"] = other_job(self._job).capitalize()
        if self._box.searching or self._search.text:
            labels["clear_filter"] = "Clear"
        if any(thread.group == Group.TO_REVIEW for thread in self._board.waiting):
            labels["next_waiting"] = "To review"
        self._keys.relabel(labels)
        self.offer_actions()

    @property
    def _session(self) -> Result | None:
        return self.list.chosen.result if self.list.chosen else None

    @property
    def _job(self) -> JobKind:
        """What the box's text would be, as a new job or as a follow-up."""
        if self._session is None:
            return self._draft.job
        return follow_up_job(self._session.job, turned=self._session.id in self._turned)

    def actions(self) -> dict[str, bool]:
        searching = self._box.searching
        on_the_row = home_actions.available_actions(
            self.list.chosen, self.list.marked, typed=bool(self._box.prompt)
        )
        return {
            **{action: on and not searching for action, on in on_the_row.items()},
            "keep_matches": searching,
            "next_waiting": bool(self._board.waiting),
            "clear_filter": bool(self._session or searching or self._search.text or self.list.marked),
            "filter": bool(self._board.threads) and not searching,
            "new_run": self._session is None and not searching,
            "stats": bool(self._board.threads),
        }

    def on_text_area_changed(self) -> None:
        if self._box.searching:
            self._look_for(self._box.prompt)
        elif self._box.text and not self._session:
            self._writing_a_job.set()
        self.offer_actions()

    # Moving about

    def action_move(self, distance: int) -> None:
        self.list.move_cursor(distance)

    def action_page(self, direction: int) -> None:
        self.list.page_cursor(direction)

    def action_jump(self, to_end: int) -> None:
        self.list.choose(len(self._board.threads) if to_end else 0)

    def action_scroll_preview(self, direction: int) -> None:
        self._preview.pager.action_page(direction)

    def action_next_waiting(self) -> None:
        ids = [thread.result.id for thread in self._board.waiting]
        chosen = self._session.id if self._session else None
        following = ids.index(chosen) + 1 if chosen in ids else 0

        self._end_search()
        self.list.choose_session(ids[following % len(ids)])

    def action_mark(self) -> None:
        assert self._session
        marked = self.list.marked
        if self._session.id in marked:
            marked.remove(self._session.id)
        elif len(marked) < home_actions.MOST_MARKED:
            marked.append(self._session.id)
        else:
            app_of(self).say("Four sessions are the most that fit side by side.")
        self.list.move_cursor(1)

    # Searching

    def action_filter(self) -> None:
        self._box.begin_search()
        self._show_controls()

    def _look_for(self, text: str) -> None:
        if text != self._search.text:
            self._search.look_for(text, self._board.sessions)
            self.sync()
            self.list.choose(0)

    def action_keep_matches(self) -> None:
        """The matches stay, and the box speaks to the chosen one."""
        self._look_for(self._box.prompt)
        self._box.address(self.list.chosen)
        self._show_controls()

    def _end_search(self) -> None:
        self._box.address(self.list.chosen)
        self._box.forget_search()
        self._look_for("")

    def action_clear_filter(self) -> None:
        self._box.keep_for_new_job()
        self.list.marked.clear()
        self._end_search()
        self.list.choose(0)

    # Starting work

    def action_next_job(self) -> None:
        if self._session:
            self._turned ^= {self._session.id}
            self._show_controls()
        else:
            self._set_draft(replace(self._draft, job=preview.job_beside(self._draft.job, 1)))

    def action_send(self) -> None:
        self._send(self._job)

    def _send(self, follow_up: JobKind) -> None:
        """The text stays in the box if it could not be sent."""
        from tether_tui.session.detach import detach

        with app_of(self).showing_errors():
            if self.list.chosen:
                SessionControls(self, self.list.chosen, self._board.look_now).tell(
                    self._box.prompt, follow_up
                )
            else:
                detach(self._draft.filled_in().start(self._box.prompt))
                self._board.look_now()
            self._box.prompt = ""

    def action_new_run(self) -> None:
        from tether_tui.ui.screens.new_run import NewRunDialog

        def started(answer: tuple[Draft, Feed]) -> None:
            draft, feed = answer
            self._draft = replace(draft, write_test=False)
            self._box.prompt = ""
            self.post_message(OpenSession(feed))

        with app_of(self).showing_errors():
            NewRunDialog(self._draft.filled_in(), self._box.prompt).ask(started)

    # The chosen session

    def _control(self, action: Callable[[SessionControls], None]) -> None:
        assert self.list.chosen, "an action on a session is offered only while one is chosen"
        with app_of(self).showing_errors():
            action(SessionControls(self, self.list.chosen, self._board.look_now))

    def action_decide(self) -> None:
        self._control(SessionControls.decide)

    def action_resume_session(self) -> None:
        self._control(SessionControls.resume)

    def action_abort_session(self) -> None:
        self._control(SessionControls.abort)

    def action_apply_session(self) -> None:
        self._control(SessionControls.apply)

    def action_commit_session(self) -> None:
        self._control(SessionControls.commit)

    def action_undo_session(self) -> None:
        self._control(SessionControls.undo)

    def action_delete_session(self) -> None:
        self._control(SessionControls.delete)

    def action_review_session(self) -> None:
        def send_comments(text: str) -> None:
            self._box.prompt = text  # They are not lost if the follow-up cannot start.
            self._send("change")

        self._control(partial(SessionControls.review, follow_up=send_comments))

    # Other screens

    def action_open_session(self) -> None:
        assert self._session
        own = {player.feed.id: player.feed for player in app_of(self).own_players}
        if feed := own.get(self._session.id):
            self.post_message(OpenSession(feed))
        else:
            open_session(self, self._session.id)

    def action_replay_session(self) -> None:
        from tether_tui.session.traces import open_trace
        from tether_tui.ui.screens.replay import ReplayScreen

        assert self._session
        with app_of(self).showing_errors():
            self.app.push_screen(ReplayScreen(open_trace(self._session.log)))

    def action_compare(self) -> None:
        from tether_tui.session.follow import SessionFollower
        from tether_tui.ui.screens.compare import CompareScreen
        from tether_tui.ui.screens.compare_live import LiveCompareScreen

        with app_of(self).showing_errors():
            ids = home_actions.to_compare(self._session, self.list.marked)
            feeds = [SessionFollower(id) for id in ids]
            if any(map(is_running, ids)):
                self.app.push_screen(LiveCompareScreen(feeds, owned=False))
            else:
                self.app.push_screen(CompareScreen([feed.events for feed in feeds]))

    def action_agent_logs(self) -> None:
        from tether_tui.ui.screens.agent_logs import AgentLogsScreen

        with app_of(self).showing_errors():
            self.app.push_screen(AgentLogsScreen(Path(self._folder)))

    async def action_stats(self) -> None:
        from tether_tui.evals.stats import gather
        from tether_tui.ui.screens.stats import StatsScreen

        with app_of(self).showing_errors():
            self.app.push_screen(StatsScreen(await asyncio.to_thread(gather, self._board.sessions)))
