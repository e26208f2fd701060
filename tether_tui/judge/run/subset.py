"""Which tests to run inside the loop, when running them all is slow."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from tether_tui.core.files import Changes
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun, Subset
from tether_tui.judge.runners.runner import Imports
from tether_tui.judge.runners.table import RUNNERS

_CONFIGURATION = re.compile(
    r"(^|/)(setup|conf|config|\w*settings\w*|__init__|_version)\.\w+$|(^|/)(settings|config)/"
)
_GENERATED_NAME = re.compile(r"_pb2|(^|/|_)(generated|migrations|gen)[/_.]")
_GENERATED_TEXT = re.compile(
    r"generated (by|from|code|file)|@generated|auto-?generated|do not edit", re.IGNORECASE
)


class Selector:
    def __init__(self, baseline: GateRun, kinds: FileKinds) -> None:
        self._baseline, self._originals, self._kinds = baseline, baseline.sources, kinds

    def choose(self, changes: Changes, failing: Collection[str]) -> Subset | None:
        """The last failures and the tests that import what changed; None when only a full run will do."""
        report = self._baseline.report
        is_known = any(seen.is_probed for seen in self._baseline.results) and report.paths
        if not is_known or report.cut_short:
            return None
        if any(failure.collection and failure.test in failing for failure in report.failures):
            return None
        if not all(self._is_plain_source(path) and file is not None for path, file in changes.items()):
            return None
        files = self._reaching(changes, self._kinds.hosts)
        chosen = {test for test, path in report.paths.items() if test in failing or path in files}
        # pytest fails when it is left with no tests, so every command needs some.
        suites = [seen.report.paths for seen in self._baseline.results if seen.report.paths]
        if len(chosen) == len(report.paths) or any(map(chosen.isdisjoint, suites)):
            return None
        return Subset(sorted(failing), sorted(files))

    def test_files_reaching(self, changes: Changes) -> list[str]:
        """Of all the project's test files, whether or not the gate runs them."""
        tests = (path for path in self._kinds.test_side_files if self._kinds.of(path) == "test")
        return sorted(self._reaching(changes, tests))

    def _reaching(self, changes: Changes, tests: Iterable[str]) -> set[str]:
        reached = self.dependants(changes)
        # A conftest.py serves every test beneath it, without being imported.
        folders = tuple(path.removesuffix("conftest.py") for path in reached if path.endswith("conftest.py"))
        return {path for path in tests if path in reached or path.startswith(folders)}

    def dependants(self, paths: Iterable[str]) -> set[str]:
        pending = list(paths)
        reached = set(pending)
        for path in pending:
            names = imports.names_of(path) if (imports := _imports(path)) else ()
            fresh = {user for name in names for user in self._importers.get(name, ())} - reached
            reached |= fresh
            pending += fresh
        return reached

    def _is_plain_source(self, path: str) -> bool:
        """Imports do not show which tests depend on configuration, fixtures, data or generated code."""
        if not _imports(path) or self._kinds.of(path) or _CONFIGURATION.search(path):
            return False
        return not _GENERATED_NAME.search(path) and not _GENERATED_TEXT.search(
            self._originals.text(path)[:600]
        )

    @cached_property
    def _importers(self) -> dict[str, set[str]]:
        importers: dict[str, set[str]] = {}
        for path in self._originals.paths:
            imports = _imports(path)
            for name in imports.names_in(path, self._originals.before(path)) if imports else ():
                importers.setdefault(name, set()).add(path)
        return importers


def _imports(path: str) -> Imports | None:
    return next(
        (each.imports for each in RUNNERS if each.imports and path.endswith(each.imports.suffixes)), None
    )
