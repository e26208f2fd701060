"""The trace viewer: everything about one step, while the session goes on."""

import asyncio
from collections.abc import Sequence

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal

from tether_tui.core.events import Event
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.status import activity, phase_name, worker_name
from tether_tui.report.session.trace import json_page, request_page, step_page, steps_with
from tether_tui.report.text.lines import Line, join, span, spread
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import (
    ABORT_BENEATH,
    CLOSE,
    FORK,
    HELP,
    LEAVE,
    SPLIT_DIFF,
    STEP_KEYS,
    bind,
    bind_hidden,
    hidden,
    key_for,
)
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.screens.session import NARROW
from tether_tui.ui.session_actions import ask_fork
from tether_tui.ui.widgets.controls import TextBox
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.search import SectionPager, StepPager
from tether_tui.ui.widgets.tabs import TabRow

_PAGES = {"Step": step_page, "Request": request_page, "JSON": json_page}
_TICK = 0.5
_STEPS_BETWEEN_FRAMES = 50


class TraceScreen(BaseScreen):
    """Given a timeline that is still growing, it keeps up with it."""

    DEFAULT_CSS = """
    TraceScreen {
        TabRow, TextBox { padding: 0 1; }
        TextBox { display: none; }
        StepPager { width: 36; }
        SectionPager { width: 1fr; }
    }
    """
    AUTO_FOCUS = "SectionPager"
    BINDINGS = [
        CLOSE,
        *STEP_KEYS,
        bind_hidden("next_page", "tab,f2", "Page", "Step, request or JSON"),
        bind("search", "slash", "Search", "Search the whole session"),
        bind("next_match", "n", "Next match", "Go to the next match", action="match(1)"),
        bind_hidden("previous_match", "N", "Previous match", "Go to the match before", action="match(-1)"),
        bind("copy", "c", "Copy", "Copy the selection, or else this page"),
        FORK,
        SPLIT_DIFF,
        HELP,
        hidden(LEAVE),
        ABORT_BENEATH,
    ]

    def __init__(self, events: Sequence[Event] | Timeline, step: int) -> None:
        super().__init__()
        self._timeline = events if isinstance(events, Timeline) else Timeline(events)
        self.step = min(max(step, 0), self._timeline.last_step)
        self._page = 0
        self._shown_until = 0
        self._query = ""
        self._header, self._tabs = Lines(id="header"), TabRow(self._turn_to)
        self._steps, self._pager = StepPager(self._timeline), SectionPager()
        self._box = TextBox(placeholder="Search every step…")

    def compose(self) -> ComposeResult:
        self._steps.display = self.app.size.width >= NARROW
        yield from (self._header, self._tabs, Horizontal(self._steps, self._pager), self._box)
        yield KeyBar()

    def on_mount(self) -> None:
        self._show()
        self.set_interval(_TICK, self._keep_up)

    def on_resize(self, event: events.Resize) -> None:
        self._steps.display = event.size.width >= NARROW

    def _show(self, *, keep_place: bool = False) -> None:
        page = list(_PAGES.values())[self._page]
        self._shown_until = self._timeline.end_of(self.step)
        self._pager.show(page(self._timeline, self.step), keep_place=keep_place)
        hint = ((key_for(self, "next_page"), "accent"), (" next page", "muted"))
        self._tabs.show_tabs([((name, ""),) for name in _PAGES], self._page, hint)
        self._keep_up()

    def _keep_up(self) -> None:
        if self._timeline.end_of(self.step) != self._shown_until:
            self._show(keep_place=True)
        self._steps.show(self.step)
        self._header.show(self._header_line)

    def _header_line(self, width: int) -> list[Line]:
        timeline = self._timeline
        state = timeline.state_at(min(timeline.start_of(self.step) + 1, len(timeline)))
        parts = [
            ((" trace ", "brand"),),
            (("step ", "muted"), (str(self.step), "bold"), (f" of {timeline.last_step}", "muted")),
            ((phase_name(state.phase), "accent"),) if state.phase else (),
            (span(worker_name(state)),),
        ]
        return [spread(join(parts), activity(timeline.state, timeline.seconds), width)]

    def action_go_to(self, step: int) -> None:
        if 0 <= step <= self._timeline.last_step:
            self.step = step
            self._show()

    def action_step(self, direction: int) -> None:
        self.action_go_to(self.step + direction)

    def _turn_to(self, page: int) -> None:
        self._page = page % len(_PAGES)
        self._show()

    def action_next_page(self) -> None:
        self._turn_to(self._page + 1)

    def action_split_diff(self) -> None:
        self._pager.split = not self._pager.split
        self._show(keep_place=True)

    def action_copy(self) -> None:
        sections = self._pager.sections
        whole = (
            sections[0].text if len(sections) == 1 else "\n\n".join(section.plain() for section in sections)
        )
        app_of(self).copy(self.get_selected_text() or whole)

    def action_fork(self) -> None:
        ask_fork(self, self._timeline, self.step)

    def action_close(self) -> None:
        if self._box.display:
            self._hide_box()
        else:
            self.call_later(app_of(self).action_back)

    def action_search(self) -> None:
        self._box.display = True
        self._box.text = ""
        self.set_focus(self._box)

    def _hide_box(self) -> None:
        self.set_focus(self._pager)
        self._box.display = False

    def on_input_submitted(self) -> None:
        self._query = self._box.text
        self._hide_box()
        self._pager.highlight(self._query)
        self.refresh_bindings()
        if self._query:
            self.action_match(1)

    def actions(self) -> dict[str, bool]:
        return {"match": bool(self._query)}

    def action_match(self, direction: int) -> None:
        if not self._pager.go_to_match(direction):
            self.run_worker(self._search_steps(direction), group="search", exclusive=True)

    async def _search_steps(self, direction: int) -> None:
        for step, found in steps_with(self._timeline, self._query, self.step, direction):
            if found:
                self._page = 0
                self.action_go_to(step)
                self._pager.go_to_match(direction)
                return
            if step % _STEPS_BETWEEN_FRAMES == 0:
                await asyncio.sleep(0)
        app_of(self).say(f"No step holds “{self._query}”.")
