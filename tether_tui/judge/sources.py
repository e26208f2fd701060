"""The project's files as text, before and after a patch."""

from functools import cached_property

from tether_tui.core.files import Changes, File
from tether_tui.judge.languages.code import Code, parse
from tether_tui.judge.languages.statements import statement_starts
from tether_tui.judge.languages.table import language_of
from tether_tui.workspace.lines import edits
from tether_tui.workspace.source import decode, text_of
from tether_tui.workspace.workspace import Workspace


class Sources:
    """The originals with `changes` laid over them."""

    def __init__(self, workspace: Workspace, changes: Changes) -> None:
        self.workspace, self.changes = workspace, changes
        self._originals: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._added: dict[str, list[int]] = {}

    @cached_property
    def paths(self) -> frozenset[str]:
        deleted = {path for path, file in self.changes.items() if file is None}
        return frozenset({*self.workspace.files(), *self.changes} - deleted)

    def before(self, path: str) -> str:
        if path not in self._originals:
            self._originals[path] = _text(path, self.workspace.original(path))
        return self._originals[path]

    def data(self, path: str) -> bytes | None:
        file = self.changes[path] if path in self.changes else self.workspace.original(path)
        return None if file is None else file.data

    def text(self, path: str) -> str:
        if path not in self._texts:
            if path in self.changes:
                self._texts[path] = _text(path, self.changes[path])
            else:
                self._texts[path] = self.before(path) if path in self.paths else ""
        return self._texts[path]

    def line(self, path: str, number: int) -> str:
        return "".join(self.text(path).split("\n")[number - 1 : number]).strip()

    def added(self, path: str) -> list[int]:
        if path not in self._added:
            found = edits(self.before(path).split("\n"), self.text(path).split("\n"))
            self._added[path] = [index + 1 for edit in found for index in range(edit.new_start, edit.new_end)]
        return self._added[path]

    def code(self, path: str) -> Code | None:
        return parse(path, self.text(path))

    def code_before(self, path: str) -> Code | None:
        return parse(path, self.before(path))

    def statements(self, path: str) -> dict[int, int]:
        """Each added line that can run, with the line on which its statement starts."""
        if (code := self.code(path)) is None:
            return {}
        starts, lines = statement_starts(code, {*self.added(path)}), code.text.split("\n")
        added = ((line, lines[line - 1].strip()) for line in self.added(path) if line in starts)
        comment = code.language.line_comment
        return {line: starts[line] for line, text in added if text and not text.startswith(comment)}


def _text(path: str, file: File | None) -> str:
    """A NUL byte in a comment or a string does not stop code from running, so it must not hide it."""
    is_code = file is not None and file.kind != "symlink" and language_of(path)
    return decode(file.data).replace("\0", " ") if file and is_code else text_of(file)
