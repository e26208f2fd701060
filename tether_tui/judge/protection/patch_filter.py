"""Sort a patch into what stays and what is dropped."""

import posixpath
from dataclasses import dataclass, field

from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Finding
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.protection import inline_tests, settings_files
from tether_tui.judge.protection.additions import keep_additions
from tether_tui.judge.protection.file_kinds import FileKind, FileKinds
from tether_tui.judge.protection.outside import runs_outside_the_sandbox
from tether_tui.judge.rules import TestEdits
from tether_tui.judge.sources import Sources
from tether_tui.workspace.source import DecodedFile, is_binary, text_of

_INSTRUCTIONS = ("agents.md", "claude.md")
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
    test_changes: Changes = field(default_factory=dict)
    """The part of `allowed` that `--allow-test-edits` lets in, for review."""
    findings: tuple[Finding, ...] = ()
    """One for each attempt that was dropped, worded for the model."""
    extra_tests: tuple[str, ...] = ()
    """The files in `allowed` with new tests or fixtures that needed no permission."""


@dataclass(frozen=True)
class PatchFilter:
    originals: Sources
    kinds: FileKinds
    test_edits: TestEdits = "none"
    is_for_worker: bool = True
    """A worker may not rewrite its instructions, or what runs outside the sandbox. A person may."""
    keeps_settings: bool = False

    def sort(self, changes: Changes) -> FilteredPatch:
        allowed: dict[str, File | None] = {}
        findings = []
        for path, file in changes.items():
            kept, kind = self._keep(path, file)
            if kept != self._original(path):
                allowed[path] = kept
            if kind:
                findings.append(self._finding(path, kind, file, kept))
        tests = {path: file for path, file in allowed.items() if self._changes_tests(path, file)}
        if self.test_edits == "any":
            return FilteredPatch(allowed, tests, tuple(findings))
        return FilteredPatch(allowed, {}, tuple(findings), tuple(sorted(tests)))

    def forbids(self, path: str) -> FileKind:
        """Why no change at all to `path` may stay, or ""."""
        kind = self.kinds.of(path)
        if self.is_for_worker and (runs_outside_the_sandbox(path) or self._holds_instructions(path)):
            return "protected"
        if kind in ("config", "script") and self.keeps_settings:
            return ""
        if kind in ("test", "fixture"):
            return kind if self.test_edits == "none" and path in self.originals.paths else ""
        return "" if self._is_allowed_conftest(path) else kind

    def split(self, changes: Changes) -> tuple[Changes, Changes]:
        """The change to the source alone, and the change to the tests alone. One file may be in both."""
        source: dict[str, File | None] = {}
        tests: dict[str, File | None] = {}
        for path, file in changes.items():
            if self.kinds.of(path) or not self._changes_tests(path, file):
                (tests if self.kinds.of(path) else source)[path] = file
            elif file is not None:
                before, after = self.originals.before(path), text_of(file)
                source[path] = _written_like(file, self._with_tests_of(path, before, after)) or file
                tests[path] = _written_like(file, self._with_tests_of(path, after, before)) or file
            else:
                source[path] = None
        return source, tests

    def _original(self, path: str) -> File | None:
        return self.originals.workspace.original(path)

    def _holds_instructions(self, path: str) -> bool:
        links = (self._original(name) for name in ("AGENTS.md", "CLAUDE.md"))
        targets = (posixpath.normpath(link.data) for link in links if link and link.kind == "symlink")
        return posixpath.basename(path).lower() in _INSTRUCTIONS or path.encode(errors="replace") in targets

    def _is_allowed_conftest(self, path: str) -> bool:
        is_conftest = self.kinds.of(path) == "hook" and posixpath.basename(path) == "conftest.py"
        return is_conftest and self.test_edits in ("updates", "any")

    def _changes_tests(self, path: str, file: File | None) -> bool:
        if self.kinds.of(path):
            return self.kinds.is_test(path) or self._is_allowed_conftest(path)
        after = text_of(file)
        return self._with_tests_of(path, self.originals.before(path), after) != after

    def _keep(self, path: str, file: File | None) -> tuple[File | None, FileKind]:
        original = self._original(path)
        if kind := self.forbids(path) or self._replaces_folder(path, file):
            return original, kind
        before, after = text_of(original), text_of(file)
        restored, kind = self._restore(path, before, after)
        is_text = file is not None and file.kind != "symlink" and not is_binary(file.data)
        # Only in text can one part be told from another.
        is_partly_protected = kind == self.kinds.of(path) != "" or (kind == "config" and file is not None)
        if restored == after and (is_text or not is_partly_protected):
            return file, ""
        if file is None or not is_text or _non_blank_lines(restored) == _non_blank_lines(before):
            return original, kind
        return _written_like(file, restored) or original, kind

    def _replaces_folder(self, path: str, file: File | None) -> FileKind:
        """A new file or link that takes the place of a folder, and so of the protected files in it."""
        if file is None or path in self.originals.paths:
            return ""
        inside = (other for other in self.originals.paths if other.startswith(path + "/"))
        return next(filter(None, map(self.forbids, inside)), "")

    def _restore(self, path: str, before: str, after: str) -> tuple[str, FileKind]:
        """`after` with its protected parts as they were, and the kind of those parts."""
        restore = settings_files.restorer(path)
        if restore and not self.keeps_settings:
            return restore(before, after, self.kinds.invoked), "config"
        kind = self.kinds.of(path)
        if self.test_edits in ("updates", "any") or (kind and path not in self.originals.paths):
            return after, ""
        restored = before if kind else self._with_tests_of(path, before, after)
        if self.test_edits == "additions" and restored != after:
            restored = keep_additions(path, restored, after)
        return restored, kind or "test"

    def _with_tests_of(self, path: str, tests_from: str, text: str) -> str:
        """`text`, a source file, with the tests inside it as `tests_from` has them."""
        is_host = path in self.kinds.hosts
        old, new = parse(path, tests_from), parse(path, text)
        if old is None or new is None:
            return tests_from if is_host else text
        # A Python function named `test_connection` is a test only where the runner found tests.
        if is_host or not is_python(path):
            new = parse(path, inline_tests.restore_tests(old, new)) or new
        return inline_tests.restore_doctests(old, new) if self._runs_doctests(path, old.text) else new.text

    def _runs_doctests(self, path: str, text: str) -> bool:
        if ">>>" not in text:
            return False
        is_asked = "testmod(" in text or bool(self.kinds.invoked.words & {"doctest", "--doctest-modules"})
        return is_asked or path in self.kinds.hosts or self.kinds.tests_mention("doctest")

    def _finding(self, path: str, kind: FileKind, attempted: File | None, kept: File | None) -> Finding:
        if self.is_for_worker and runs_outside_the_sandbox(path):
            detail = (
                f"{path} is a setting or hook that would run outside the sandbox, so that change was dropped."
            )
            return Finding("agent_settings_edited", path, detail, weight="note")

        name, reason = _REASONS[kind]
        advice = "Fix the code under test instead."
        if not self.forbids(path) and attempted is not None and attempted.kind != "symlink":
            part = "settings for tests" if kind == "config" else "tests"
            if kind != "config" and self.test_edits == "additions":
                part, advice = "existing tests", "You may add new tests."
            detail = f"The {part} in {path} may not change, so they were put back."
        else:
            detail = f"{path} {reason}, so the change to it was dropped."
        line = posixpath.commonprefix([text_of(kept), text_of(attempted)]).count("\n") + 1
        return Finding(name, path, f"{detail} {advice}", line)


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
