"""What the gate found: its commands, tests, checks and findings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from tether_tui.core.gate import CheckResult, CommandRun, Contract, Finding, GateResult
from tether_tui.core.state import State
from tether_tui.core.text import and_more, clip, name_some, one_line, plural
from tether_tui.report.account import (
    MARKS,
    check_title,
    failure_reason,
    finding_line,
    score,
)
from tether_tui.report.text.figures import duration
from tether_tui.report.text.lines import (
    BLANK,
    Line,
    fit,
    hang,
    join,
    keep_end,
    prose,
    some,
    span,
    spread,
    width_of,
)

GATE_NAMES = {"baseline": "baseline", "step": "gate", "verdict": "final gate", "merged": "landing gate"}
_CHECK_MARKS = {"passed": ("✓ ", "good"), "failed": ("✗ ", "bad"), "not_checked": ("○ ", "muted")}
_OUTCOMES = {
    "passed": ("✓", "good", "was red"),
    "flaky": ("~", "warn", "flaky"),
    "xfailed": ("✗", "bad", "expected to fail"),
    "missing": ("✗", "bad", "did not run"),
}
_MOST_TESTS = 40
_MOST_FINDINGS = 20


def gate_panel(state: State, width: int) -> list[Line]:
    sections = [
        _gate(state, width),
        _brief_checks(state.gate.checks if state.gate else (), width),
        _frozen_check(state, width),
        finding_lines(findings_of(state), width),
    ]
    return [row for section in sections if section for row in (BLANK, *section)][1:]


def findings_of(state: State) -> list[Finding]:
    return list(dict.fromkeys((*state.findings, *(state.gate.findings if state.gate else ()))))


def result_lines(result: GateResult, width: int) -> list[Line]:
    rows = [row for run in result.runs for row in _run(run, result, width)]
    if still_red := result.still_red:
        names = name_some([one_line(name, 80) for name in still_red], 5)
        rows += prose(f"Red before, and may stay so: {names}", width, "muted", lead=(("  ○ ", "muted"),))
    if result.status == "broken":
        rows += prose(clip(result.feedback, 1200), width, "warn", lead=(("! ", "warn"),))
        rows += prose(result.remedy, width, lead=(("→ ", "accent"),)) if result.remedy else []
    if result.subset_disagreed:
        rows += prose("The full run disagreed with the subset.", width, "warn", lead=(("! ", "warn"),))
    return rows


def check_lines(checks: Iterable[CheckResult], width: int) -> list[Line]:
    """The state is in words too, for a screen without colour."""
    rows: list[Line] = []
    for check in checks:
        state = {"failed": "failed", "not_checked": "not checked"}.get(check.state, "")
        why = check.detail if check.is_off else ": ".join(filter(None, [state, check.detail]))
        title = check.name if check.is_off else check_title(check)
        line = (span(title), span(f"  {why}", "bad" if check.state == "failed" else "muted"))
        rows += hang((_CHECK_MARKS[check.state],), line, width)
    return rows


def finding_lines(findings: Sequence[Finding], width: int) -> list[Line]:
    """The latest first, if there are too many to show."""
    shown = findings if len(findings) <= _MOST_FINDINGS else findings[::-1]
    lines = some([finding_line(finding) for finding in shown], _MOST_FINDINGS)
    return [row for line in lines for row in hang((("⚑ ", "warn"),), line, width)]


def contract_lines(contract: Contract, width: int) -> list[Line]:
    fields = {
        "tests": "\n".join(contract.nodes),
        "entry point": contract.entrypoint,
        "trigger": contract.trigger,
        "expected": contract.expected,
        "evidence": contract.evidence,
        "rejected": contract.rejected_reading,
        "unpinned": contract.unpinned,
    }
    return [
        row
        for name, text in fields.items()
        if text
        for row in prose(clip(text, 2000), width, lead=((name.ljust(13), "muted"),))
    ]


def _brief_checks(checks: Sequence[CheckResult], width: int) -> list[Line]:
    """Checks that passed share rows, as do those with one reason for not running. That keeps all in view."""
    rows: list[Line] = []
    for check in checks:
        if check.state == "passed":
            tick = (_CHECK_MARKS["passed"], span(check_title(check)))
            if rows and width_of(longer := join([rows[-1], tick])) <= width:
                rows[-1] = longer
            else:
                rows.append(fit(tick, width))
    return rows + check_lines([*_unpassed(checks), *(check for check in checks if check.is_off)], width)


def _unpassed(checks: Iterable[CheckResult]) -> list[CheckResult]:
    """The checks that did not pass. Those with the same state and reason are joined into one."""
    names: dict[tuple[Any, str], list[str]] = {}
    for check in checks:
        if check.state != "passed" and not check.is_off:
            names.setdefault((check.state, check.detail), []).append(check_title(check))
    return [CheckResult(", ".join(each), state, detail) for (state, detail), each in names.items()]


def _gate(state: State, width: int) -> list[Line]:
    if state.gate is None:
        waiting = [spread((("○ ", "muted"), span(cmd)), BLANK, width) for cmd in state.settings.verify]
        return [*waiting, *prose(_why_no_result(state), width, "muted")]
    rows = result_lines(state.gate, width)
    marks = [(MARKS[status],) for status in state.gate_history[-max((width - 10) // 2, 1) :]]
    rows.append((("  history ", "muted"), *join(marks, (" ", ""))))
    if state.gate_stale:
        rows += prose("Files have changed since this run.", width, "warn", lead=(("  ", ""),))
    return rows


def _why_no_result(state: State) -> str:
    if state.imported_from:
        return "This trace has no gate."
    if state.settings.job == "ask":
        return "A question needs no gate."
    return "The gate has not run yet." if state.settings.verify else "There is no gate."


def _run(run: CommandRun, result: GateResult, width: int) -> list[Line]:
    # A command can exit 0 and still not count: its tests may have been skipped.
    passed = (run.exit_code == 0 or run.excused) and result.failing.isdisjoint(run.tests)
    mark, role = MARKS[result.status if result.status != "red" else "green" if passed else "red"]
    outcome = "stopped" if run.exit_code is None else f"exit {run.exit_code}"
    outcome = plural(run.problems, "problem") if run.linter and (run.problems or passed) else outcome
    figures = ((f"{run.passed}/{run.total}" if run.total else outcome, role),)
    right = join([(("subset", "muted"),) * result.subset, figures, ((duration(run.seconds), "muted"),)])
    rows = [spread(((f"{mark} ", role), span(run.command, "bold")), right, width), *_tests(run, width)]
    if len(run.tests) > _MOST_TESTS:
        rows.append(((f"  {and_more(len(run.tests) - _MOST_TESTS)}", "muted"),))
    return rows


def _tests(run: CommandRun, width: int) -> Iterator[Line]:
    failures = {failure.test: failure for failure in run.failures}
    tests = {test: "" if each.diagnostic else "failed" for test, each in failures.items()} | run.tests
    worst_first = sorted(tests.items(), key=lambda item: (item[1] == "passed", item[1] == "flaky"))
    for test, outcome in islice(worst_first, _MOST_TESTS):
        mark, role, remark = _OUTCOMES.get(outcome, ("✗", "bad", outcome))
        name = keep_end(one_line(test, 400), width - len(remark) - 6)
        yield spread(((f"  {mark} ", role), span(name)), ((remark, "muted"),), width)
        if test in failures and (reason := failure_reason(failures[test])):
            yield fit((("    ", ""), span(reason, "muted")), width)


def _frozen_check(state: State, width: int) -> list[Line]:
    if state.frozen_test is None:
        return []
    result = state.frozen_test_result
    outcome = score(result) if result else (("○ not run yet", "muted"),)
    nodes = [fit((("  ", ""), span(node, "muted")), width) for node in state.frozen_test.contract.nodes[:10]]
    return [spread((("◆ ", "accent"), ("Frozen check", "bold")), outcome, width), *nodes]
