"""What the user learns from a judgement. The panel, plain text, Markdown and HTML all draw these parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from tether_tui.core.critic import COUNTEREXAMPLE_KINDS
from tether_tui.core.gate import CheckResult, Expectation, Failure, Finding, GateResult, GateStatus
from tether_tui.core.text import and_more, name_some, one_line, plural
from tether_tui.report.critic import counterexample_lines
from tether_tui.report.text.lines import Line, Span, some, span

MARKS: dict[GateStatus, Span] = {"green": ("✓", "good"), "red": ("✗", "bad"), "broken": ("!", "warn")}
_MOST_NAMES = 4
_MOST_ITEMS = 12
_COLUMN = 50


@dataclass(frozen=True)
class Part:
    label: str
    role: str
    """`good`, `bad`, `warn` or `muted`."""
    lines: Sequence[Line]


def parts(
    result: GateResult, findings: Sequence[Finding], width: int = 2 * _COLUMN, answer: str = ""
) -> list[Part]:
    """The news first. The list of checks is apart, in `check_parts`.

    `answer` is what the worker said to the counterexamples.
    """
    findings = other_findings(findings) if result.counterexamples else findings
    not_run = [test for test in result.named("not_run") if test not in result.known_failures]
    found = [
        Part("failing", "bad", failure_lines(result)),
        Part("refuted", "bad", counterexample_lines(result.counterexamples, answer)),
        Part("fixed", "good", _names(result.named("fixed"))),
        Part("new", "good", _names(result.named("new"))),
        Part("updated", "warn", _expectations(result.expectations, width)),
        Part("still red", "muted", _names(result.still_red, "as before")),
        Part("not run", "warn", _names(not_run)),
        Part("untested", "warn", _untested(result)),
        Part("findings", "warn", some([finding_line(finding) for finding in findings], _MOST_ITEMS)),
    ]
    return [part for part in found if part.lines]


def other_findings(findings: Sequence[Finding]) -> list[Finding]:
    """Without those that only sum up a counterexample."""
    return [finding for finding in findings if finding.kind not in COUNTEREXAMPLE_KINDS]


def check_parts(checks: Sequence[CheckResult]) -> list[Part]:
    """A check that is off is no shortcoming of the verdict, so it stands apart."""
    off = [Part(check.name, "muted", [(span(check.detail, "muted"),)]) for check in checks if check.is_off]
    checks = [check for check in checks if not check.is_off]
    kinds = (
        ("failed", "bad", "failed"),
        ("checked", "good", "passed"),
        ("unchecked", "warn", "not_checked"),
    )
    found = [
        Part(label, role, [check_line(check) for check in checks if check.state == state])
        for label, role, state in kinds
    ]
    return [part for part in found if part.lines] + off


def check_title(check: CheckResult) -> str:
    return check.title or check.name


def check_line(check: CheckResult) -> Line:
    detail = f": {check.detail}" if check.detail else ""
    return span(check_title(check)), span(detail, "bad" if check.state == "failed" else "muted")


def score(result: GateResult) -> Line:
    """Such as "✓ green, 2 of 2 passed"."""
    mark, role = MARKS[result.status]
    return (f"{mark} ", role), *outcome(result)


def outcome(result: GateResult) -> Line:
    if result.status == "broken":
        return (("cannot judge", "warn"),)

    figures = []
    if result.total:
        figures.append(f"{result.passed} of {result.total} passed")
    if result.still_red:
        figures.append(plural(len(result.still_red), "old failure"))
    if problems := problems_text(result):
        figures.append(problems)

    aside = " (a subset)" if result.subset else ""
    counts = "".join(f", {figure}" for figure in figures)
    return (result.status, MARKS[result.status][1]), (counts, ""), (aside, "muted")


def problems_text(result: GateResult) -> str:
    """The count of a linter or type checker. "0 problems" is said only if there are no tests to count."""
    linted = any(run.linter for run in result.runs) and result.status != "broken"
    return plural(result.problems, "problem") if linted and (result.problems or not result.total) else ""


def finding_line(finding: Finding) -> Line:
    where = f"{place(finding)} " if finding.path else ""
    role = "muted" if finding.weight == "note" else "warn"
    return span(where, "bold"), span(finding.kind, role), span(f": {evidence(finding)}")


def place(found: Finding | Expectation) -> str:
    return f"{found.path}:{found.line}" if found.line else found.path


def evidence(finding: Finding) -> str:
    return finding.detail.removeprefix(f"{finding.path}:{finding.line} ")


def failure_lines(result: GateResult) -> list[Line]:
    lines: list[Line] = []
    for failure in result.failures:
        lines.append((span(one_line(failure.test, 160)), span(f"  {failure_reason(failure)}", "muted")))
    return some(lines, 3)


def failure_reason(failure: Failure) -> str:
    if failure.expected is not None and failure.actual is not None:
        return f"expected {one_line(failure.expected, 60)}, got {one_line(failure.actual, 60)}"
    return one_line(": ".join(filter(None, [failure.kind, failure.message])), 160)


def _names(tests: Sequence[str], remark: str = "") -> list[Line]:
    aside = span(f"  {remark}" if remark else "", "muted")
    return some([(span(one_line(test, 160)), aside) for test in tests], _MOST_NAMES)


def _untested(result: GateResult) -> list[Line]:
    files = ((path, name_some(list(map(str, lines)), 8)) for path, lines in result.uncovered.items() if lines)
    return some([(span(f"{path}: line {lines}"),) for path, lines in files])


def _expectations(expectations: Sequence[Expectation], width: int) -> list[Line]:
    lines = [line for each in expectations[:_MOST_ITEMS] for line in _side_by_side(each, width)]
    if len(expectations) > _MOST_ITEMS:
        lines.append((span(and_more(len(expectations) - _MOST_ITEMS), "muted"),))
    return lines


def _side_by_side(expectation: Expectation, width: int) -> Iterator[Line]:
    """Lines too long for two columns go one above the other."""
    yield span(f"{place(expectation)} ".lstrip(), "bold"), span(expectation.test)

    old = expectation.old.split("\n")
    new = expectation.new.split("\n")
    if _longest(old) + _longest(new) + len("    ->  ") > width:
        yield from ((span(f"  - {line}", "bad"),) for line in old)
        yield from ((span(f"  + {line}", "good"),) for line in new)
        return

    for index, (left, right) in enumerate(zip_longest(old, new, fillvalue="")):
        arrow = "      " if index else "  ->  "
        yield span(f"  {left.ljust(_longest(old))}", "bad"), (arrow, "muted"), span(right, "good")


def _longest(lines: Iterable[str]) -> int:
    return max(map(len, lines))
