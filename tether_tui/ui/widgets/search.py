"""The trace viewer's two pagers: a page of sections that can be searched, and the list of steps."""

import re
from collections.abc import Sequence

from textual import events

from tether_tui.core.timeline import Timeline
from tether_tui.report.session.sections import Section
from tether_tui.report.session.trace import StepList
from tether_tui.report.text.document import Blocks
from tether_tui.report.text.lines import Line, cut, overlay, text_of, underlay
from tether_tui.report.text.viewport import Place
from tether_tui.ui.widgets.pager import Pager

_CONTEXT_ROWS = 3


class SectionPager(Pager):
    def __init__(self) -> None:
        super().__init__(title="")
        self.sections: Sequence[Section] = ()
        self.split = False
        self._pattern: re.Pattern[str] | None = None
        self._match: Place | None = None
        self._texts: list[str | None] = []

    def show(self, sections: Sequence[Section], *, keep_place: bool = False) -> None:
        self.sections = sections
        parts = [part for section in sections for part in section.parts(split=self.split)]
        self._texts = [text for _, text in parts]
        self._match = self._match if keep_place else None
        self.set_document(Blocks(block for block, _ in parts), keep_place=keep_place)

    def highlight(self, query: str) -> None:
        self._pattern = re.compile(re.escape(query), re.IGNORECASE) if query else None
        self._match = None
        self.redraw()

    def go_to_match(self, direction: int) -> bool:
        """Move to the next match on this page, or to the one before. False if there is none that way."""
        blocks, current = range(len(self._texts)), self._match
        if current:
            blocks = blocks[current.block :] if direction > 0 else blocks[: current.block + 1]
        for block in blocks[::direction]:
            for place in self._matches_in(block)[::direction]:
                if current is None or (place > current if direction > 0 else place < current):
                    self._match = place
                    self.viewport.go_to(place)
                    self.viewport.scroll(-_CONTEXT_ROWS)
                    self.redraw()
                    return True
        return False

    def _matches_in(self, block: int) -> list[Place]:
        """A block whose text is known is laid out only if that holds a match."""
        text, pattern = self._texts[block], self._pattern
        if pattern is None or (text is not None and not pattern.search(text)):
            return []
        lines = self.viewport.document.lines(block, self.viewport.width)
        found = [Place(block, offset) for offset, line in enumerate(lines) if pattern.search(text_of(line))]
        return found or ([] if text is None else [Place(block)])  # The match may be wrapped over two rows.

    def decorate(self, place: Place, line: Line) -> Line:
        if self._pattern:
            found = [match.span() for match in self._pattern.finditer(text_of(line))]
            line = overlay(line, found, "match current_match" if place == self._match else "match")
        return super().decorate(place, line)


class StepPager(Pager, can_focus=False):
    ALLOW_SELECT = False

    def __init__(self, timeline: Timeline) -> None:
        super().__init__(StepList(timeline), title="Steps")
        self._step = 0

    def show(self, step: int) -> None:
        moved, self._step = step != self._step, step
        if moved and Place(step) not in (place for place, _ in self.rows):
            self.viewport.go_to(Place(max(step - (self.size.height or self.app.size.height) // 2, 0)))
        self.redraw()

    def decorate(self, place: Place, line: Line) -> Line:
        return underlay((("▸", ""), *cut(line, 1)), "tab") if place.block == self._step else line

    async def on_click(self, event: events.Click) -> None:
        if row := self.row_at(event):
            await self.run_action(f"screen.go_to({row[0].block})")
