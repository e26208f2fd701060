"""Which lines each test ran. It is used to find the bug."""

from collections.abc import Mapping
from dataclasses import dataclass

from tether_tui.core.files import Changes
from tether_tui.judge.gate import Gate

CoveredLines = Mapping[str, frozenset[int]]
"""The lines that ran, by path. Only the code under test is there, not the tests."""

_TRACING_SECONDS = 1.0
"""Tracing slows a quick suite by far more than it does a long one."""
_STUCK_SECONDS = 1.0


@dataclass(frozen=True)
class LineCoverage:
    failing: Mapping[str, CoveredLines]
    passing: Mapping[str, CoveredLines]


async def trace_line_coverage(gate: Gate, changes: Changes | None = None) -> LineCoverage | None:
    """It takes one more run. None if the runner cannot tell."""
    taken = await gate.take_baseline()
    baseline = taken.run
    if not any(seen.probe.loaded or seen.is_probed for seen in baseline.results):
        return None
    hung = any(seen.completed.limit for seen in baseline.results)
    if hung and not any(seen.probe.loaded for seen in baseline.results):
        return None  # Only the Python probe can end a test that is stuck.

    if hung:
        traced = await gate.trials.trace(changes or {}, _TRACING_SECONDS, _STUCK_SECONDS)
    else:
        traced = await gate.trials.trace(changes or {}, max(_TRACING_SECONDS, baseline.seconds), 0.0)

    failing: dict[str, CoveredLines] = {}
    passing: dict[str, CoveredLines] = {}
    for seen in traced.results:
        outcomes = seen.report.outcomes
        for test, lines in seen.probe.line_coverage.items():
            covered_lines = {
                path: frozenset(ran) for path, ran in lines.items() if not gate.kinds.is_test_side(path)
            }
            if outcomes.get(test) == "passed":
                passing[test] = covered_lines
            elif outcomes.get(test) in ("failed", "error", "missing") and test not in taken.known.tests:
                failing[test] = covered_lines
            elif not test:
                # For a plain script, or a module that would not load, all that ran was outside any test.
                failing |= {f.test: covered_lines for f in seen.report.failures if f.test not in outcomes}
                if seen.completed.exit_code and not seen.report.runner and not seen.report.failures:
                    failing[seen.command] = covered_lines
    return LineCoverage(failing, passing) if failing or passing else None
