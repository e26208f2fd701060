"""Which lines of the originals each test ran. It is used to find the bug."""

from collections.abc import Mapping
from dataclasses import dataclass

from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import Executor, GateRun, RunOptions

CoveredLines = Mapping[str, frozenset[int]]
"""The lines that ran, by path. Only the code under test is there, not the tests."""

_GRACE_SECONDS = 10.0
_SLOWDOWN = 5
_STUCK_SECONDS = 1.0


@dataclass(frozen=True)
class LineCoverage:
    failing: Mapping[str, CoveredLines]
    passing: Mapping[str, CoveredLines]


async def trace_line_coverage(executor: Executor, baseline: GateRun, kinds: FileKinds) -> LineCoverage | None:
    if not any(seen.probe.loaded or seen.is_probed for seen in baseline.results):
        return None
    hung = any(seen.completed.limit for seen in baseline.results)
    if hung and not any(seen.probe.loaded for seen in baseline.results):
        return None  # Only the Python probe can end a test that is stuck.
    timeout = _GRACE_SECONDS + (0 if hung else _SLOWDOWN * baseline.seconds)
    patience = _STUCK_SECONDS if hung else 0.0
    options = RunOptions(
        baseline.options.commands, timeout, rewrite=False, line_coverage=True, patience=patience
    )
    failing: dict[str, CoveredLines] = {}
    passing: dict[str, CoveredLines] = {}
    for seen in (await executor.run({}, options)).results:
        outcomes = seen.report.outcomes
        for test, lines in seen.probe.line_coverage.items():
            covered_lines = {
                path: frozenset(ran) for path, ran in lines.items() if not kinds.is_test_side(path)
            }
            if outcomes.get(test) == "passed":
                passing[test] = covered_lines
            elif outcomes.get(test) in ("failed", "error", "missing"):
                failing[test] = covered_lines
            elif not test:
                # For a plain script, or a module that would not load, all that ran was outside any test.
                failing |= {f.test: covered_lines for f in seen.report.failures if f.test not in outcomes}
                if seen.completed.exit_code and not seen.report.runner and not seen.report.failures:
                    failing[seen.command] = covered_lines
    return LineCoverage(failing, passing) if failing or passing else None
