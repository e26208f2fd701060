"""A change, sorted into what it does to the source and what it does to the tests and their settings."""

from dataclasses import dataclass
from functools import cached_property

from tether_tui.core.files import Changes
from tether_tui.core.gate import Finding
from tether_tui.judge.checks.edited_tests import EditedTests
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.protection.patch_filter import FilteredPatch, PatchFilter
from tether_tui.judge.rules import TestEdits
from tether_tui.judge.sources import Sources


@dataclass(frozen=True)
class Change:
    originals: Sources
    kinds: FileKinds
    files: Changes
    """All of it."""
    dropped: frozenset[str] = frozenset()
    """The protected files that the worker tried to change on the way."""

    @cached_property
    def source(self) -> Changes:
        """The part that leaves the tests and their settings as they were."""
        return self._filter("none").split(self._strict.allowed)[0]

    @cached_property
    def tests(self) -> Changes:
        """The files whose tests or fixtures are new or changed."""
        return self._filter("any").sort(self.files).test_changes

    @cached_property
    def tests_alone(self) -> Changes:
        """The changed tests, without the change to the source."""
        return self._filter("any").split(self.tests)[1]

    @property
    def edits(self) -> tuple[Finding, ...]:
        """One for each edit to an existing test or to a protected file."""
        return self._strict.findings

    @property
    def new_test_files(self) -> tuple[str, ...]:
        return self._strict.extra_tests

    @property
    def touches_tests(self) -> bool:
        return bool(self.edits or self.new_test_files)

    @cached_property
    def only_adds_tests(self) -> bool:
        """No test, fixture or setting is other than it was."""
        return not self.edits or not self._filter("additions").sort(self.files).findings

    @cached_property
    def edited_tests(self) -> EditedTests:
        return EditedTests(Sources(self.originals.workspace, self.files), self.tests)

    @cached_property
    def _strict(self) -> FilteredPatch:
        return self._filter("none").sort(self.files)

    def _filter(self, test_edits: TestEdits) -> PatchFilter:
        return PatchFilter(self.originals, self.kinds, test_edits, is_for_worker=False)
