"""Which lines of the originals each test ran: the raw material for finding the bug."""

from collections.abc import Mapping
from dataclasses import dataclass

from tether_tui.core.gate import GateResult
from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.trial import Trial

Footprint = Mapping[str, frozenset[int]]
"""The lines that ran, by path. Only the code under test is there, not the tests."""


@dataclass(frozen=True)
class Footprints:
    failing: Mapping[str, Footprint]
    passing: Mapping[str, Footprint]


def gather_footprints(traced: Trial, baseline: GateResult, roles: Roles) -> Footprints | None:
    failing: dict[str, Footprint] = {}
    passing: dict[str, Footprint] = {}
    for seen, run in zip(traced.observations, baseline.runs, strict=True):
        outcomes = seen.report.outcomes
        for test, lines in seen.evidence.footprints.items():
            footprint = {path: frozenset(ran) for path, ran in lines.items() if not roles.is_test_side(path)}
            if outcomes.get(test) == "passed":
                passing[test] = footprint
            elif outcomes.get(test) in ("failed", "error", "missing"):
                failing[test] = footprint
            elif not test:
                # What ran outside any test is all there is for a plain script, or a module that would not load.
                failing |= {
                    failure.test: footprint for failure in run.failures if failure.test not in outcomes
                }
    return Footprints(failing, passing) if failing or passing else None
