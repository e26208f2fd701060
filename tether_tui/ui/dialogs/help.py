"""The help screen: the keys that work on the screen beneath it."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import Screen

from tether_tui.report.text.document import Blocks, fixed
from tether_tui.report.text.lines import BLANK, Line, hang, pad, prose, span, spread, width_of
from tether_tui.ui.dialogs.base import Dialog
from tether_tui.ui.keys import keys_for
from tether_tui.ui.widgets.pager import Pager

_ADVICE = (
    "In a session, Tab moves between the box and the panes. Arrows, Page Up, Page Down and the wheel scroll. "
    "Drag to select. To change a key, set its id under [keys] in the config file."
)


class HelpDialog(Dialog[None]):
    DEFAULT_CLASSES = "tall"
    HEADING = "Keys"
    BUTTONS = {"close": "Close"}

    def __init__(
        self, about: Screen[Any], refusals: Mapping[str, str], unlisted: Collection[str] = ()
    ) -> None:
        super().__init__()
        self._refusals = refusals
        nodes = [*filter(None, [about.focused]), about, *about.walk_children(), self.app]
        bindings = (binding for node in nodes for _, binding in node._bindings if binding.id not in unlisted)
        self._listed = {binding.id: binding for binding in bindings if binding.id and binding.tooltip}

    def body(self) -> ComposeResult:
        rows = [
            partial(_row, " ".join(keys_for(self, id)[:2]), binding, self._refusals.get(id, ""))
            for id, binding in self._listed.items()
        ]
        yield Pager(Blocks([*rows, fixed(BLANK), partial(prose, _ADVICE, roles="muted")]))


def _row(key: str, binding: Binding, refusal: str, width: int) -> list[Line]:
    id = ((str(binding.id), "muted"),)
    text = span(refusal, "muted") if refusal else span(binding.tooltip)
    first, *rest = hang(
        pad((span(key, "muted" if refusal else "accent bold"),), 11), (text,), width - width_of(id) - 2
    )
    return [spread(first, id, width), *rest]
