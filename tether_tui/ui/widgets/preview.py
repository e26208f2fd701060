"""The home screen's preview: a session at work as it goes on, or the result of one that has ended."""

import asyncio
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from tether_tui.core.errors import TetherError
from tether_tui.core.timeline import Timeline
from tether_tui.report.home import preview
from tether_tui.report.session.transcript import TranscriptDocument
from tether_tui.report.text.document import NOTHING, Block, Blocks, Document
from tether_tui.report.text.lines import prose
from tether_tui.report.text.viewport import Viewport
from tether_tui.session.board import Group, Thread
from tether_tui.session.tail import LogTail
from tether_tui.ui.widgets.pager import Pager
from tether_tui.ui.widgets.paint import Lines


class _Log:
    """As much of a session as has been read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.problem = ""
        self._timeline = Timeline()
        self.transcript = TranscriptDocument(self._timeline)
        self.state = self._timeline.state
        self._tail = LogTail(Path(path))

    def read_on(self) -> None:
        """It only adds to the timeline, so the transcript may be drawn meanwhile."""
        try:
            self._timeline.events += self._tail.read()
        except (TetherError, OSError) as error:
            self.problem = str(error)
        self.state = self._timeline.state

    def catch_up(self) -> None:
        self.transcript.seek(len(self._timeline))


class Preview(Vertical):
    DEFAULT_CSS = """
    Preview {
        border: round $faint;
        border-title-color: $muted;
        padding-left: 1;
        &.needs-you { border: round $warning; }
        Lines { padding-right: 2; }
    }
    """

    def __init__(self) -> None:
        super().__init__()
        self.pager = Pager()
        self.pager.can_focus = False
        self._title = ""
        self._goal = Lines()
        self._wanted: tuple[Thread, bool] | None = None
        self._log: _Log | None = None
        self._asked = asyncio.Event()

    def compose(self) -> ComposeResult:
        yield self._goal
        yield self.pager

    def on_mount(self) -> None:
        self.run_worker(self._follow(), group="preview")

    def show_text(self, title: str, text: Block) -> None:
        self._wanted = None
        self._log = None
        self._frame(title, NOTHING, needs_you=False)
        self._put(Blocks([text]))

    def show_thread(self, thread: Thread, *, roomy: bool) -> None:
        """A log can be long, so it is read aside. Until then, what was shown before stays, whole."""
        if self._wanted != (thread, roomy):
            self._wanted = (thread, roomy)
            self._asked.set()

    async def _follow(self) -> None:
        while await self._asked.wait():
            self._asked.clear()
            if self._wanted is None:
                continue

            path = self._wanted[0].result.log
            log = self._log if self._log and self._log.path == path else _Log(path)
            await asyncio.to_thread(log.read_on)
            if self._wanted and self._wanted[0].result.log == path:
                self._draw(log, *self._wanted)

    def _draw(self, log: _Log, thread: Thread, roomy: bool) -> None:
        same_session = log is self._log
        self._log = log
        goal = partial(preview.goal_lines, thread, roomy=roomy)
        self._frame(preview.caption(thread), goal, needs_you=thread.group == Group.NEEDS_YOU)

        if log.problem:
            self._put(Blocks([partial(prose, log.problem, roles="warn")]))
        elif log.state.verdict:
            self._put(Blocks(preview.outcome_blocks(log.state, roomy=roomy)))
        elif thread.result.waiting and not roomy and (request := preview.request_blocks(log.state)):
            # A question comes at the end of its text, and a command is read from its start.
            self._put(Blocks(request), follows=bool(log.state.question))
        else:
            log.catch_up()
            if same_session and self.pager.viewport.document is log.transcript:
                self.pager.redraw()
            else:
                self._put(log.transcript, follows=True)

    def _frame(self, title: str, goal: Block, *, needs_you: bool) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(title)
        self.set_class(needs_you, "needs-you")
        self._goal.show(goal)

    def _put(self, document: Document, *, follows: bool = False) -> None:
        self.pager.viewport = Viewport(document, follows=follows)
        self.pager.redraw()
