"""The logs that other agents have kept of their work on this project."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding

from tether_tui.core.text import one_line, plural
from tether_tui.core.threads import abandonable
from tether_tui.report.text.age import age
from tether_tui.report.text.lines import Line, prose, span, spread
from tether_tui.session.importers.folders import FoundLog, project_logs
from tether_tui.session.importers.follow import AgentLogFollower
from tether_tui.session.traces import read_trace
from tether_tui.ui.host import OpenSession, app_of
from tether_tui.ui.keys import HELP, LEAVE, REPLAY_SESSION
from tether_tui.ui.screens.base import BaseScreen
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.widgets.keybar import KeyBar
from tether_tui.ui.widgets.line_table import LineTable, Sheet, room_for
from tether_tui.ui.widgets.paint import Lines

_NONE = "No log of Claude Code, Codex, pi, Qwen Code or Gemini CLI began in this folder."


class AgentLogsScreen(BaseScreen):
    DEFAULT_CSS = "AgentLogsScreen #status { padding: 0 2; }"
    BINDINGS = [REPLAY_SESSION, LEAVE, HELP, Binding("escape", "app.back", show=False)]

    def __init__(self, project: Path) -> None:
        super().__init__()
        self._project = project
        self._logs: Sequence[FoundLog] = ()
        self._table = LineTable("Logs")
        self._header, self._status = Lines(self._title, id="header"), Lines(id="status")

    def compose(self) -> ComposeResult:
        yield from (self._header, self._table, self._status, KeyBar())

    def on_mount(self) -> None:
        self._say("◐ Looking in the agents' folders")
        self.run_worker(self._find())

    async def _find(self) -> None:
        self._logs = await abandonable(partial(project_logs, self._project))
        self._table.show(self._sheet)
        self._header.show(self._title)
        self.offer_actions()
        self._say("A log is only read. Open follows it as it grows." if self._logs else _NONE)

    def _say(self, text: str) -> None:
        self._status.show(partial(prose, text, roles="muted"))

    def _title(self, width: int) -> list[Line]:
        left = ((" tether ", "brand"), ("  Other agents  ", "bold"), span(str(self._project), "muted"))
        return [spread(left, ((plural(len(self._logs), "log"), "muted"),), width)]

    def _sheet(self, width: int) -> Sheet:
        rows = [
            [
                (span(log.agent, "bold"),),
                (span(one_line(log.goal, width)),),
                (span(age(time.time() - log.modified)),),
            ]
            for log in self._logs
        ]
        return Sheet([("agent", 12), ("goal", max(room_for(3, width) - 16, 10)), ("age", 4)], rows)

    def actions(self) -> dict[str, bool]:
        return {"replay_session": bool(self._logs)}

    async def on_data_table_row_selected(self) -> None:
        with app_of(self).showing_errors():
            feed = await asyncio.to_thread(AgentLogFollower, self._logs[self._table.cursor_row].path)
            self.post_message(OpenSession(feed, owned=False))

    async def action_replay_session(self) -> None:
        with app_of(self).showing_errors():
            events = await asyncio.to_thread(read_trace, self._logs[self._table.cursor_row].path)
            self.app.push_screen(ReplayScreen(events))
