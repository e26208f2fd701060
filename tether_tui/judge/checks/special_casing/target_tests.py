"""Find the source of the tests that were red or are new, and the data that they read."""

import posixpath
import re
from functools import cached_property

from tether_tui.judge.checks.edited_tests import EditedTests, WrittenTest, find_test, tests_in
from tether_tui.judge.checks.special_casing.targets import Targets
from tether_tui.judge.languages.code import Code
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun

MOST_FILES = 200
_MOST_DATA = 200_000
_EXAMPLE = re.compile(r"^ *(?:>>>|\.\.\.) (.*)", re.MULTILINE)
_EXAMPLE_OUTPUT = re.compile(r">>> .*\n *(?!>>>)(\S.*)")


class TargetTests:
    def __init__(self, baseline: GateRun, run: GateRun, kinds: FileKinds) -> None:
        self._baseline, self._run, self._kinds, self._sources = baseline, run, kinds, run.sources
        self._edits = EditedTests(run.sources, [*filter(self._may_hold_tests, run.sources.changes)])
        self._declared: dict[str, list[WrittenTest]] = {}
        tests = {(test.path, test.line): test for test in (*self._edits.added, *self._edits.changed.values())}
        whole: set[str] = set(self._all_files if self._has_unnamed_targets else ())
        for test_id in sorted(
            {test if "[" not in test else run.report.family(test): test for test in sorted(self.ids)}.values()
        ):
            path = run.report.paths.get(test_id, "")
            if test := find_test(test_id, path, self._tests_in(path)):
                tests[test.path, test.line] = test
            else:
                whole.update([path] if path else self._all_files)
        self.tests = list(tests.values())
        self.whole_files = sorted(
            path for path in whole if kinds.is_test_side(path) or ">>>" in run.sources.text(path)
        )
        """Where a target cannot be told from the other tests in its file, all of them stand in for it."""

    def __bool__(self) -> bool:
        return bool(self.tests or self.whole_files or self._new_rows)

    @cached_property
    def ids(self) -> set[str]:
        """The tests that pass now, and were not seen to pass at the baseline."""
        before = self._baseline.report
        # After one module fails to load, pytest runs no test at all, which says nothing about the others.
        others = ("passed", "missing") if any(each.collection for each in before.failures) else ("passed",)
        passed = (test for test, outcome in self._run.report.outcomes.items() if outcome == "passed")
        return {test for test in passed if before.outcomes.get(test) not in others}

    def may_include(self, test_id: str) -> bool:
        path = self._run.report.paths.get(test_id, "")
        # A new row in a table outside any test may belong to any of them.
        return test_id in self.ids or bool(self._new_rows or find_test(test_id, path, self.tests))

    def values(self) -> Targets:
        sources, files = self._sources, self.whole_files[:MOST_FILES]
        whole = [code for path in files if self._kinds.is_test_side(path) and (code := sources.code(path))]
        doctests = [text for text in map(sources.text, files) if ">>>" in text]
        whole += [Code(PYTHON, "\n".join(_EXAMPLE.findall(text))) for text in doctests]
        texts = "\n".join(sorted({*(test.code.text for test in self.tests), *(code.text for code in whole)}))
        support = [path for path in self._kinds.test_side_files if self._kinds.of(path) != "test"]
        support = [path for path in support if _is_named(path, texts)][:MOST_FILES]
        data = [*self._new_rows, *(test.partition("[")[2].replace("\\n", "\n") for test in sorted(self.ids))]
        data += [line for text in doctests for line in _EXAMPLE_OUTPUT.findall(text)]
        for failure in self._baseline.report.failures:
            data += [failure.expected or "", failure.actual or "", *failure.values.values()]
        bodies = "\n".join([*(test.text for test in self.tests), *(code.text for code in whole)])
        data += [
            sources.text(path)[:_MOST_DATA]
            for path in support
            if not language_of(path) and _is_named(path, bodies)
        ]
        return Targets(self.tests, filter(None, map(sources.code, support)), whole, data)

    @cached_property
    def _new_rows(self) -> list[str]:
        """What the patch adds to the tests' files outside any test, such as a table's rows or a fixture."""
        rows = []
        for path in filter(self._kinds.is_test, self._edits.paths):
            inside = {line for test in self._edits.new if test.path == path for line in test.declared.lines}
            lines = self._sources.text(path).split("\n")
            rows += [lines[line - 1] for line in self._sources.added(path) if line not in inside]
        return [row for row in rows if re.search(r"""["'\d]""", row) or not self.tests]

    @property
    def _has_unnamed_targets(self) -> bool:
        """Whether a command turned green that names no tests, and is not a linter."""
        pairs = zip(self._baseline.results, self._run.results, strict=True)
        return any(
            old.completed.exit_code and not (new.report.outcomes or new.report.linter) for old, new in pairs
        )

    @cached_property
    def _all_files(self) -> list[str]:
        inline = (path for path in self._sources.changes if self._may_hold_tests(path))
        return sorted({*self._kinds.test_side_files, *inline})

    def _may_hold_tests(self, path: str) -> bool:
        return self._kinds.is_test(path) or path in self._kinds.hosts or "#[test]" in self._sources.text(path)

    def _tests_in(self, path: str) -> list[WrittenTest]:
        """Of one file, or of all if the runner does not say which."""
        if path not in self._declared:
            paths = [path] if path else self._all_files[:MOST_FILES]
            self._declared[path] = [
                test for each in paths for test in tests_in(each, self._sources.code(each))
            ]
        return self._declared[path]


def _is_named(path: str, text: str) -> bool:
    stem = posixpath.basename(path).partition(".")[0]
    return stem == "conftest" or (len(stem) > 2 and stem in text)
