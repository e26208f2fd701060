"""The transcript pane."""

from collections.abc import Sequence

from textual import events
from textual.binding import Binding

from tether_tui.core.timeline import Timeline
from tether_tui.report.session.entries import TOGGLE
from tether_tui.report.session.transcript import TranscriptDocument
from tether_tui.report.text.document import Chain
from tether_tui.report.text.lines import Line, cut, text_of
from tether_tui.report.text.viewport import Place
from tether_tui.ui.host import OpenTrace
from tether_tui.ui.keys import bind_hidden
from tether_tui.ui.pacer import pacer
from tether_tui.ui.widgets.pager import Pager

CHECKS = bind_hidden("checks", "ctrl+o", "Checks", "List the checks behind the verdict, or hide them")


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
        CHECKS,
        Binding("end,G", "follow", show=False),
    ]

    def __init__(self, timeline: Timeline, earlier: Sequence[Timeline] = ()) -> None:
        """`earlier` are the sessions that this one is a follow-up to, oldest first."""
        *past, self.document = [
            TranscriptDocument(each, follows_up=index > 0) for index, each in enumerate((*earlier, timeline))
        ]
        for document in past:
            document.seek(len(document.timeline))
        self._chain = Chain([*past, self.document])
        super().__init__(self._chain, title="Transcript")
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
        document, entry = self._chain.locate(place.block)
        if (
            document is self.document
            and self._selected == document.step_of(entry)
            and text_of(line).startswith(" ")
        ):
            return (("▎", "accent"), *cut(line, 1))
        return line

    def action_select(self, direction: int) -> None:
        wanted = self._latest if self._selected is None else self.step + direction
        if wanted > self._latest:
            self.action_follow()
            return
        self._selected = max(wanted, 0)
        start = Place(self._chain.starts[-1] + self.document.entries_of(self._selected).start)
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
        self._toggle(self.document, set(self.document.entries_of(self.step)))

    def action_checks(self) -> None:
        """Open or close the latest verdict, which holds the list of checks."""
        if (entry := self.document.last_verdict()) is not None:
            self.document.opened ^= {entry}
            self.action_follow()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """On the live screen the key has other uses too, so that screen decides."""
        return action != "checks" or not hasattr(self.screen, "action_checks")

    def on_click(self, event: events.Click) -> None:
        row = self.row_at(event)
        if row is None or self.screen.get_selected_text():
            return
        event.prevent_default()  # A double click would select the whole session.
        place, line = row
        document, entry = self._chain.locate(place.block)
        if any(roles == TOGGLE for _, roles in line):
            self._toggle(document, {entry})
        elif event.chain == 1:
            self.post_message(OpenTrace(document.timeline, document.step_of(entry)))

    def _toggle(self, document: TranscriptDocument, entries: set[int]) -> None:
        opened = document.opened
        document.opened = opened - entries if entries <= opened else opened | entries
        self.viewport.go_to(self.viewport.top)
        self.redraw()
