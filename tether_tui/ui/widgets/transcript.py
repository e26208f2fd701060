"""The transcript pane."""

from textual import events
from textual.binding import Binding

from tether_tui.core.timeline import Timeline
from tether_tui.render.session.entries import TOGGLE
from tether_tui.render.session.transcript import TranscriptDocument
from tether_tui.render.text.lines import Line, cut, text_of
from tether_tui.render.text.viewport import Place
from tether_tui.ui.host import OpenTrace
from tether_tui.ui.keys import bind_hidden
from tether_tui.ui.pacer import pacer
from tether_tui.ui.widgets.pager import Pager


class Transcript(Pager):
    """Follows the stream only while it is scrolled to the end."""

    FOLLOWS = True
    BINDINGS = [
        bind_hidden("select_previous", "up", "Previous step", "Select the step above", action="select(-1)"),
        bind_hidden("select_next", "down", "Next step", "Select the step below", action="select(1)"),
        bind_hidden("open_step", "enter", "Open step", "Open the selected step in the trace viewer"),
        bind_hidden(
            "unfold", "o", "Expand", "Expand or collapse the selected step's long parts", action="expand"
        ),
        Binding("end,G", "follow", show=False),
    ]

    def __init__(self, timeline: Timeline) -> None:
        self.document = TranscriptDocument(timeline)
        super().__init__(self.document, title="Transcript")
        self._selected: int | None = None

    def show(self, position: int | None = None) -> None:
        """Show the timeline's events up to `position`, or all of them."""
        self.document.seek(len(self.document.timeline) if position is None else position)
        pacer().part(self.redraw)

    @property
    def step(self) -> int:
        """The selected step, or else the latest."""
        return self._latest if self._selected is None else min(self._selected, self._latest)

    @property
    def _latest(self) -> int:
        return self.document.step_of(len(self.document) - 1) if len(self.document) else 0

    def redraw(self) -> None:
        super().redraw()
        subtitle = "" if self.viewport.following else "↓ more below"
        if subtitle != (self.border_subtitle or ""):
            self.border_subtitle = subtitle

    def decorate(self, place: Place, line: Line) -> Line:
        line = super().decorate(place, line)
        if self._selected == self.document.step_of(place.block) and text_of(line).startswith(" "):
            return (("▎", "accent"), *cut(line, 1))
        return line

    def action_select(self, direction: int) -> None:
        wanted = self._latest if self._selected is None else self.step + direction
        if wanted > self._latest:
            self.action_follow()
            return
        self._selected = max(wanted, 0)
        start = Place(self.document.entries_of(self._selected).start)
        if start not in (place for place, _ in self.rows[:-3]):
            self.viewport.go_to(start)
        self.redraw()

    def follow(self) -> None:
        """Keep to the end from the next redraw on."""
        self._selected = None
        self.viewport.following = True

    def action_follow(self) -> None:
        self.follow()
        self.redraw()

    def action_open_step(self) -> None:
        self.post_message(OpenTrace(self.document.timeline, self.step))

    def action_expand(self) -> None:
        self._toggle(set(self.document.entries_of(self.step)))

    def on_click(self, event: events.Click) -> None:
        row = self.row_at(event)
        if row is None or self.screen.get_selected_text():
            return
        event.prevent_default()  # A double click would select the whole session.
        (entry, _), line = row
        if any(roles == TOGGLE for _, roles in line):
            self._toggle({entry})
        elif event.chain == 1:
            self.post_message(OpenTrace(self.document.timeline, self.document.step_of(entry)))

    def _toggle(self, entries: set[int]) -> None:
        opened = self.document.opened
        self.document.opened = opened - entries if entries <= opened else opened | entries
        self.viewport.go_to(self.viewport.top)
        self.redraw()
