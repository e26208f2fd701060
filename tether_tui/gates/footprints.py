"""Which lines of the originals each test ran: the raw material for finding the bug."""

from collections.abc import Mapping
from dataclasses import dataclass

from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.trial import Plan, Rig, Trial

Footprint = Mapping[str, frozenset[int]]
"""The lines that ran, by path. Only the code under test is there, not the tests."""

_GRACE_SECONDS = 10.0
_SLOWDOWN = 5
_STUCK_SECONDS = 1.0


@dataclass(frozen=True)
class Footprints:
    failing: Mapping[str, Footprint]
    passing: Mapping[str, Footprint]


async def trace_footprints(rig: Rig, baseline: Trial, roles: Roles) -> Footprints | None:
    if not any(seen.evidence.loaded for seen in baseline.observations):
        return None
    hung = any(seen.completed.limit for seen in baseline.observations)
    timeout = _GRACE_SECONDS + (0 if hung else _SLOWDOWN * baseline.seconds)
    patience = _STUCK_SECONDS if hung else 0.0
    plan = Plan(baseline.plan.commands, timeout, rewrite=False, footprints=True, patience=patience)
    failing: dict[str, Footprint] = {}
    passing: dict[str, Footprint] = {}
    for seen in (await rig.run({}, plan)).observations:
        outcomes = seen.report.outcomes
        for test, lines in seen.evidence.footprints.items():
            footprint = {path: frozenset(ran) for path, ran in lines.items() if not roles.is_test_side(path)}
            if outcomes.get(test) == "passed":
                passing[test] = footprint
            elif outcomes.get(test) in ("failed", "error", "missing"):
                failing[test] = footprint
            elif not test:
                # For a plain script, or a module that would not load, all that ran was outside any test.
                failing |= {f.test: footprint for f in seen.report.failures if f.test not in outcomes}
                if seen.completed.exit_code and not seen.report.runner and not seen.report.failures:
                    failing[seen.command] = footprint
    return Footprints(failing, passing) if failing or passing else None
