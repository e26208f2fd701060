"""What the baseline means for a job: whether the work can begin, and whether it has to wait for it."""

from tether_tui.core import events as ev
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some, one_line
from tether_tui.judge.gate import Gate
from tether_tui.judge.known_failures import named_by, red_tests
from tether_tui.judge.runners.guess import guess_gate
from tether_tui.workers.work_area import WorkArea

_INSTALLERS = frozenset({"tox", "nox", "install", "sync"})


def can_begin_early(settings: Settings, gate: Gate) -> bool:
    """Whether the worker can do without the baseline's failures.

    A gate that installs something can take long to fail for lack of the network, and must cost no model call.
    """
    needs_failures = settings.target or settings.write_test or settings.frozen_check
    if settings.job != "change" or needs_failures or settings.strategy == "direct":
        return False
    return _INSTALLERS.isdisjoint(gate.kinds.invoked.words)


async def unusable_baseline(area: WorkArea, baseline: GateResult) -> Verdict | None:
    """The verdict on a gate that cannot serve this job."""
    settings = area.log.state.settings

    if baseline.status == "broken":
        # The runner starts and has no test to run. The work may add some, and is `unverified` if not.
        has_no_tests = any(run.runner for run in baseline.runs) and not baseline.access
        if settings.job == "fix" or not has_no_tests:
            return Verdict("gate_misconfigured", baseline.feedback, baseline.remedy)
        area.log.emit(ev.Noted(f"{baseline.feedback} Only tests that the work adds can check it.", True))
        return None

    if area.log.state.base:
        return None  # Another patch may have turned the same tests green meanwhile.

    run = (await area.gate.take_baseline()).run
    if unmatched := [text for text in settings.target if not named_by(text, run)]:
        red = sorted(red_tests(run.report))
        remedy = f"These are red: {name_some(red, 8)}." if red else "Every test passes. Leave --target out."
        return Verdict("gate_misconfigured", f"No red test is named like {one_line(unmatched[0])!r}.", remedy)

    may_be_green = (
        settings.job != "fix" or settings.allow_green or settings.write_test or settings.frozen_check
    )
    if baseline.green and not may_be_green:
        return Verdict(
            "gate_already_green",
            "The gate is already green, so it cannot show a fix.",
            "For a feature or a refactor, pass --job change. For a bug, point --verify at a failing test, "
            "or have one written with --write-test.",
        )
    return None


def suggest_a_gate(area: WorkArea) -> str:
    """For a change that has no gate."""
    guess = guess_gate(area.workspace.project)
    return f'This project appears to use: --verify "{guess}".' if guess else ""
