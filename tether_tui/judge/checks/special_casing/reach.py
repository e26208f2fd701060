"""Which tests ran each added line."""

from dataclasses import dataclass

from tree_sitter import Node

from tether_tui.judge.checks.special_casing.target_tests import TargetTests
from tether_tui.judge.languages.code import first_line
from tether_tui.judge.run.execute import GateRun

_RECORDED_TESTS = 30
"""The probe names no more than this many of the tests that reach a line."""


@dataclass(frozen=True)
class Reach:
    run: GateRun
    targets: TargetTests

    def may_be_by_a_target(self, path: str, line: int) -> bool:
        """A line that no target test reached is not why one passes. Where that is unknown, one may have."""
        tests = self._tests(path, line)
        return (
            tests is None
            or "" in tests
            or len(tests) >= _RECORDED_TESTS
            or any(map(self.targets.may_include, tests))
        )

    def is_by_another_test(self, path: str, node: Node) -> bool:
        return any(
            test and not self.targets.may_include(test) for test in self._tests(path, first_line(node)) or ()
        )

    def _tests(self, path: str, line: int) -> frozenset[str] | None:
        """None if the line was not measured."""
        run = self.run
        start = run.statements(path).get(line) if path in run.measured else None
        if start is None or not any(place[0] == path for place in run.reached):
            return None
        return run.reached.get((path, start), frozenset())
