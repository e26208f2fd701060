"""Export a session to a file or to the clipboard."""

import asyncio
import re
from collections.abc import Sequence
from os.path import abspath, expanduser, isdir, lexists, splitext
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding

from tether_tui.core.timeline import Timeline
from tether_tui.report.share.formats import FORMATS, export
from tether_tui.ui.dialogs.base import Dialog, field, menu
from tether_tui.ui.dialogs.forms import ConfirmDialog
from tether_tui.ui.host import app_of
from tether_tui.ui.keys import CONFIRM, bind
from tether_tui.ui.widgets.controls import TextBox

_FORMATS = {
    "markdown": ("Markdown", "a short account for a pull request"),
    "html": ("HTML", "the whole session, as one page"),
    "atif": ("ATIF", "the trajectory, for other tools"),
}
_SUFFIXES = {name: FORMATS[name] for name in _FORMATS}


class ExportDialog(Dialog[None]):
    """The format and the file's suffix follow each other."""

    DEFAULT_CSS = "ExportDialog { #frame { width: 76; } OptionList { margin-top: 0; } }"
    AUTO_FOCUS = "TextBox"
    BINDINGS = [
        CONFIRM,
        bind("copy_export", "ctrl+y", "Copy", "Copy the export to the clipboard"),
        Binding("up", "format(-1)", show=False),
        Binding("down", "format(1)", show=False),
    ]
    HEADING = "Export"
    BUTTONS = {"confirm": "Save", "copy_export": "Copy", "close": "Cancel"}

    def __init__(self, timeline: Timeline, earlier: Sequence[Timeline]) -> None:
        """A pull request holds follow-ups together, so the Markdown also has the `earlier` applied ones."""
        super().__init__()
        id = timeline.state.id
        self._events = list(timeline.events)
        self._earlier = [each.events for each in earlier if each.state.applied]
        name, what = _FORMATS["markdown"]
        what += f", of {len(self._earlier) + 1} sessions" * bool(self._earlier)
        self._formats = menu(_FORMATS | {"markdown": (name, what)})
        self._formats.can_focus = False
        self._path = TextBox(f"tether-{re.sub(r'[^A-Za-z0-9_-]', '-', id)}.md", "The file to write")

    def body(self) -> ComposeResult:
        yield from (self._formats, field("File", self._path))

    @property
    def _format(self) -> str:
        return list(_FORMATS)[self._formats.highlighted or 0]

    def _text(self) -> str:
        sessions = [*self._earlier, self._events] if self._format == "markdown" else [self._events]
        return "\n".join(export(events, self._format) for events in sessions)

    def action_format(self, direction: int) -> None:
        (self._formats.action_cursor_down if direction > 0 else self._formats.action_cursor_up)()

    def on_option_list_option_highlighted(self) -> None:
        stem, suffix = splitext(self._path.text)
        if suffix.lower() != _SUFFIXES[self._format]:
            self._path.text = stem + _SUFFIXES[self._format]

    def on_input_changed(self) -> None:
        suffixes, suffix = list(_SUFFIXES.values()), splitext(self._path.text)[1].lower()
        if suffix in suffixes:
            self._formats.highlighted = suffixes.index(suffix)

    def action_confirm(self) -> None:
        path = Path(abspath(expanduser(self._path.text)))
        if isdir(path):
            app_of(self).say(f"{path} is a folder. Give the name of a file.")
        elif lexists(path):
            ConfirmDialog("Overwrite", f"{path} already exists.").ask(
                lambda _: self.call_later(self._save, path)
            )
        else:
            self.call_later(self._save, path)

    async def _save(self, path: Path) -> None:
        with app_of(self).showing_errors():
            await asyncio.to_thread(lambda: path.write_text(self._text(), "utf-8"))
            app_of(self).say(f"Wrote {path}")
            self.dismiss()

    async def action_copy_export(self) -> None:
        app_of(self).copy(await asyncio.to_thread(self._text))
        self.dismiss()
