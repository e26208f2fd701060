"""The footer: the keys that work now, each of which can also be clicked."""

from collections.abc import Collection, Mapping

from textual import events
from textual.binding import Binding

from tether_tui.report.text.lines import Line, join, part_at, span, width_of
from tether_tui.ui.widgets.paint import Lines

_GAP = 2
_KEPT = ("help", "quit", "leave", "leave_home", "close", "abort", "pause", "nudge")


class KeyBar(Lines):
    """Unlike Textual's Footer, it drops whole keys when it is narrow, and is never rebuilt or left stale."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: 1; padding: 0 0 0 2; }"

    _shown: list[tuple[Binding, Line]] = []
    labels: Mapping[str, str] = {}
    """What to call some bindings for now, by id."""
    greyed: Collection[str] = ()

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.show(self._line))
        self.show(self._line)

    def relabel(self, labels: Mapping[str, str]) -> None:
        if labels != self.labels:
            self.labels = labels
            self.show(self._line)

    def _line(self, width: int) -> list[Line]:
        bindings: dict[str, Binding] = {}
        for _, binding, enabled, _ in self.screen.active_bindings.values():
            if binding.show and enabled:
                bindings.setdefault(binding.action, binding)
        shown = [(binding, self._label(binding)) for binding in bindings.values()]
        shown.sort(key=lambda item: item[0].id in ("help", "quit"))
        spare = [item for item in reversed(shown) if item[0].id not in _KEPT]
        for item in sorted(spare, key=lambda item: item[0].id == "trace" and "abort" in bindings):
            if sum(width_of(label) + _GAP for _, label in shown) - _GAP > width:
                shown.remove(item)
        self._shown = shown
        return [join((label for _, label in shown), (" " * _GAP, ""))]

    def _label(self, binding: Binding) -> Line:
        key, label = self.app.get_key_display(binding), self.labels.get(str(binding.id), binding.description)
        if binding.id in self.greyed:
            return (span(f"{key} {label}", "unavailable"),)
        return span(key, "accent bold"), span(f" {label}", "muted")

    def on_click(self, event: events.Click) -> None:
        if (
            index := part_at((label for _, label in self._shown), _GAP, event.x - self.gutter.left)
        ) is not None:
            self.app.simulate_key(self._shown[index][0].key)
