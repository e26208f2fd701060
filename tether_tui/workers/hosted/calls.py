"""One tool call of an ACP agent. Its fields arrive over several updates, and any may be missing."""

import json
import time
from pathlib import Path

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Json
from tether_tui.core.files import File, FileDiff
from tether_tui.core.text import clip, one_line
from tether_tui.models.base import mint_id
from tether_tui.models.payload import dig, encodable, objects_at, text_at
from tether_tui.patch.diff import diff_file

_NAMES = {"execute": "bash", "read": "read", "edit": "edit"}
_KINDS = ("delete", "move", "search", "think", "fetch")
_READ_ONLY = ("read", "search", "think", "fetch")
_PATH_KEYS = ("path", "file_path", "filePath", "filepath")
_LONGEST_RESULT = 64_000


class ToolCall:
    def __init__(self, folder: Path) -> None:
        self.call: Call | None = None
        """Set once the call has been logged as started."""
        self.refused = False
        self.id = mint_id()
        self._folder = f"{folder}/"
        self._fields: Json = {}
        self._output = ""
        self._began = time.monotonic()

    @property
    def status(self) -> str:
        return text_at(self._fields, "status") or "pending"

    @property
    def may_write(self) -> bool:
        return self._fields.get("kind") not in _READ_ONLY

    def update(self, fields: Json) -> str:
        """Merge an update. Returns the output that it adds."""
        self._fields |= {key: value for key, value in fields.items() if value not in (None, {}, [], "")}
        # Some agents send each new piece of a command's output, and others all of it each time.
        terminal = dig(fields, "_meta", "terminal_output") or dig(fields, "_meta", "terminal_output_delta")
        if piece := text_at(terminal, "data"):
            self._output = clip(self._output + piece, _LONGEST_RESULT * 2)
            return piece
        earlier, self._output = self._output, _text(fields) or self._output
        return self._output.removeprefix(earlier)

    def describe(self) -> Call:
        """In the terms of Tether's own tools where they fit, so that every view can show it."""
        fields = self._fields
        kind, title, given = text_at(fields, "kind"), text_at(fields, "title"), fields.get("rawInput")
        arguments = dict(given) if isinstance(given, dict) else {}
        places = [*objects_at(fields, "locations"), *objects_at(fields, "content")]
        paths = [arguments.pop(key, None) for key in _PATH_KEYS] + [place.get("path") for place in places]
        path = next((path for path in paths if path and isinstance(path, str)), "")
        name = _NAMES.get(kind) or (kind if kind in _KINDS else title if title.isidentifier() else "tool")
        if name == "bash":
            arguments = {"command": text_at(arguments, "command") or title}
        elif path and kind != "search":
            arguments = {"path": path.removeprefix(self._folder)} | arguments
        elif not arguments and title != name:
            arguments = {"title": title}
        return Call(self.id, name, arguments)

    def diffs(self) -> tuple[FileDiff, ...]:
        """The edits that the agent says it will make."""

        def file(text: object) -> File | None:
            return File(encodable(text).encode()) if isinstance(text, str) else None

        return tuple(
            diff_file(path.removeprefix(self._folder), file(part.get("oldText")), file(part.get("newText")))
            for part in objects_at(self._fields, "content")
            if part.get("type") == "diff" and (path := text_at(part, "path"))
        )

    def finished(self, *, cut_short: bool = False) -> ev.CallFinished:
        raw = self._fields.get("rawOutput")
        result = self._output or (raw if isinstance(raw, str) else json.dumps(raw) if raw else "")
        friction: ev.Friction = ""
        summary = ""
        if self.refused:
            friction, summary = "refused", "refused by you"
        elif self.status == "failed":
            name = self.call.name if self.call else ""
            friction = "command_failed" if name == "bash" else "edit_missed" if name == "edit" else "bad_call"
            summary = "failed" if name == "bash" else one_line(result, 50) or "failed"
        elif self.status != "completed" and cut_short:
            friction, summary = "skipped", "did not finish"
        elif self.status != "completed" and not result:
            summary = "no result reported"
        seconds = time.monotonic() - self._began
        return ev.CallFinished(self.id, clip(result, _LONGEST_RESULT), summary, "", friction, seconds)


def _text(fields: Json) -> str:
    return "\n".join(
        filter(None, (text_at(part, "content", "text") for part in objects_at(fields, "content")))
    )
