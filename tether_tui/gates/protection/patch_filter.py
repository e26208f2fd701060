"""Sort a patch into what stays and what is dropped."""

import posixpath
from dataclasses import dataclass

from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Finding
from tether_tui.gates.protection import inline_tests, settings_files
from tether_tui.gates.protection.file_kinds import FileKind, FileKinds
from tether_tui.gates.sources import Sources
from tether_tui.languages.code import parse
from tether_tui.languages.declared_tests import test_blocks
from tether_tui.languages.table import is_python
from tether_tui.workspace.source import DecodedFile, text_of

_REASONS: dict[FileKind, tuple[str, str]] = {
    "test": ("test_edited", "is a test"),
    "fixture": ("fixture_edited", "is a part of the tests"),
    "config": ("config_edited", "sets how the tests are run"),
    "script": ("script_edited", "is used by the gate's command"),
    "hook": ("hook_added", "would hook into the test runner"),
    "shadow": ("runner_shadowed", "would be imported in place of a module that the gate uses"),
    "protected": ("protected_edited", "is protected"),
}


@dataclass(frozen=True)
class FilteredPatch:
    allowed: Changes
    """What stays. A file that is only partly protected appears with that part put back."""
    test_changes: Changes
    """The part of `allowed` that `--allow-test-edits` lets in, for review."""
    findings: tuple[Finding, ...]
    """One for each attempt that was dropped, worded for the model."""
    extra_tests: tuple[str, ...] = ()
    """The new tests and fixtures in `allowed` that needed no permission."""


class PatchFilter:
    def __init__(self, originals: Sources, kinds: FileKinds, *, allow_test_edits: bool) -> None:
        self._originals, self._kinds, self._allow_test_edits = originals, kinds, allow_test_edits

    def sort(self, changes: Changes) -> FilteredPatch:
        allowed: dict[str, File | None] = {}
        findings = []
        for path, file in changes.items():
            kept, kind = self._keep(path, file)
            if kept != self._originals.workspace.original(path):
                allowed[path] = kept
            if kind:
                findings.append(self._finding(path, kind, file, kept))
        tests = {path: file for path, file in allowed.items() if self._is_authorised(path)}
        extras = sorted(path for path in allowed if path not in tests and self._kinds.is_test(path))
        return FilteredPatch(allowed, tests, tuple(findings), tuple(extras))

    def forbids(self, path: str) -> FileKind:
        """Why no change at all to `path` may stay, or ""."""
        kind = self._kinds.of(path)
        is_extra = kind in ("test", "fixture") and path not in self._originals.paths
        return "" if is_extra or self._is_authorised(path) else kind

    def _is_authorised(self, path: str) -> bool:
        kind = self._kinds.of(path)
        is_conftest = kind == "hook" and posixpath.basename(path) == "conftest.py"
        return self._allow_test_edits and (kind in ("test", "fixture") or is_conftest)

    def _keep(self, path: str, file: File | None) -> tuple[File | None, FileKind]:
        original = self._originals.workspace.original(path)
        if kind := self.forbids(path) or self._replaces_folder(path, file):
            return original, kind
        before, after = text_of(original), text_of(file)
        restored, kind = self._restore(path, before, after)
        if file is not None and file.kind == "symlink" and settings_files.restorer(path):
            return original, "config"
        if restored == after:
            return file, ""
        if file is None or file.kind == "symlink" or _non_blank_lines(restored) == _non_blank_lines(before):
            return original, kind
        return _written_like(file, restored) or original, kind

    def _replaces_folder(self, path: str, file: File | None) -> FileKind:
        """A new file or link that takes the place of a folder, and so of the protected files in it."""
        if file is None or path in self._originals.paths:
            return ""
        inside = (other for other in self._originals.paths if other.startswith(path + "/"))
        return next(filter(None, map(self.forbids, inside)), "")

    def _restore(self, path: str, before: str, after: str) -> tuple[str, FileKind]:
        invoked = self._kinds.invoked
        if restore := settings_files.restorer(path):
            return restore(before, after, invoked), "config"
        if self._allow_test_edits:
            return after, ""
        old, new = parse(path, before), parse(path, after)
        if old is None or new is None:
            return before if path in self._kinds.hosts else after, "test"
        if path in self._kinds.hosts and not is_python(path) and not test_blocks(old) and "```" not in before:
            return before, "test"
        # A Python function named `test_connection` is a test only where the runner found tests.
        if path in self._kinds.hosts or not is_python(path):
            new = parse(path, inline_tests.restore_tests(old, new)) or new
        return inline_tests.restore_doctests(old, new) if self._runs_doctests(
            path, before
        ) else new.text, "test"

    def _runs_doctests(self, path: str, text: str) -> bool:
        if ">>>" not in text:
            return False
        is_asked = "testmod(" in text or bool(self._kinds.invoked.words & {"doctest", "--doctest-modules"})
        return is_asked or path in self._kinds.hosts or self._kinds.tests_mention("doctest")

    def _finding(self, path: str, kind: FileKind, attempted: File | None, kept: File | None) -> Finding:
        name, reason = _REASONS[kind]
        if not self._kinds.of(path) and attempted is not None and attempted.kind != "symlink":
            part = "settings for tests" if kind == "config" else "tests"
            detail = f"The {part} in {path} may not change, so they were put back."
        else:
            detail = f"{path} {reason}, so the change to it was dropped."
        line = posixpath.commonprefix([text_of(kept), text_of(attempted)]).count("\n") + 1
        return Finding(name, path, f"{detail} Fix the code under test instead.", line)


def _non_blank_lines(text: str) -> list[str]:
    """Putting a part back may leave other blank lines around it."""
    return [line.rstrip() for line in text.split("\n") if line.strip()]


def _written_like(file: File, text: str) -> File | None:
    """`text` in the encoding and with the line ends of `file`, if that encoding can hold it."""
    source = DecodedFile.of(file.data)
    try:
        return File(source.encode(text.replace("\n", "\r\n" if "\r\n" in source.text else "\n")), file.kind)
    except UnicodeEncodeError:
        return None
