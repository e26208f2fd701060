"""The result of `tether check` as text, JSON, Markdown and GitHub's workflow annotations."""

import re
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from tether_tui.core.gate import Expectation, Finding
from tether_tui.core.result import with_defaults
from tether_tui.core.text import and_more, name_some, one_line, printable
from tether_tui.judge.feedback import describe_runs, trimmed_log
from tether_tui.judge.judgement import Judgement
from tether_tui.report.session.plain import gate_outcome

_SHOWN = 12
_COLUMN = 50
_LEVELS = {"tampering": "error", "suspect": "warning", "note": "notice"}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!@$]")


def as_json(checked: Judgement) -> dict[str, Any]:
    verdict, gate = checked.verdict, checked.result
    return {
        "status": verdict.status,
        "reason": verdict.reason,
        "message": verdict.message,
        "remedy": verdict.remedy,
        "changed": checked.changed,
        "findings": with_defaults(gate.findings),
        "checks": with_defaults(gate.checks),
        "passed": gate.passed,
        "total": gate.total,
        "failing": sorted(gate.failing),
        "failures": with_defaults(gate.failures),
        "uncovered": gate.uncovered,
        "expectations": with_defaults(checked.result.expectations),
    }


def as_text(checked: Judgement) -> Iterator[str]:
    yield printable(f"{checked.verdict.reason}: {checked.verdict.message}")
    for label, values in _rows(checked):
        for index, value in enumerate(values):
            yield f"  {'' if index else label:<9} {printable(value[:500]).replace(chr(10), ' ')}".rstrip()


def as_markdown(checked: Judgement) -> Iterator[str]:
    verdict, gate = checked.verdict, checked.result
    yield from (f"### Tether: `{verdict.reason}`", "", _plain(f"{verdict.message} {verdict.remedy}"))
    yield from (
        "",
        f"Gate: {_gate_line(checked)}. Changed: {_plain(name_some(checked.changed, _SHOWN)) or 'nothing'}.",
    )
    if output := "\n".join(_output(checked)):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", output))])
        yield from ("", f"{fence}text", printable(output), fence)
    findings = [(_place(each), each.kind, _detail(each)) for each in gate.findings]
    yield from _table(("Place", "Finding", "Evidence"), findings)
    yield from _table(
        ("Test", "Before", "Now"), [(each.test, each.old, each.new) for each in checked.result.expectations]
    )
    checks = [(each.name, each.state.replace("_", " "), each.detail) for each in gate.checks]
    yield from _table(("Check", "State", "Detail"), checks if gate.exited_zero else [])


def as_annotations(checked: Judgement, prefix: str, *, fails: bool) -> Iterator[str]:
    """`prefix` is the project's folder in its repository, since GitHub wants paths from the top."""

    def annotation(level: str, title: str, message: str, path: str = "", line: int | None = None) -> str:
        properties = {"title": f"Tether: {title}", "file": path and prefix + path, "line": path and line}
        listed = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value)
        return f"::{level} {listed}::{_escaped(message)}"

    verdict, gate = checked.verdict, checked.result
    level = "error" if fails else "warning" if verdict.exit_code else "notice"
    yield annotation(level, verdict.reason, f"{verdict.message} {verdict.remedy}".strip())
    for finding in gate.findings:
        yield annotation(_LEVELS[finding.weight], finding.kind, _detail(finding), finding.path, finding.line)
    for each in checked.result.expectations[:_SHOWN]:
        message = f"{each.test}\nbefore: {each.old}\nnow: {each.new}"
        yield annotation("warning", "expectation changed", message, each.path, each.line)
    for failure in gate.failures[:_SHOWN]:
        message = "\n".join(
            filter(None, (failure.assertion, f"{failure.kind}: {failure.message}".strip(": ")))
        )
        place = (failure.frames[0].path, failure.frames[0].line) if failure.frames else ()
        yield annotation("error", one_line(failure.test), message or "It failed.", *place)


def _rows(checked: Judgement) -> Iterator[tuple[str, list[str]]]:
    gate = checked.result
    yield "changed", [name_some(checked.changed, _SHOWN) or "nothing"]
    yield "findings", [f"{_place(each)} {each.kind}: {_detail(each)}" for each in gate.findings]
    lines = [line for each in checked.result.expectations[:_SHOWN] for line in _side_by_side(each)]
    hidden = len(checked.result.expectations) - _SHOWN
    yield "tests", [*lines, and_more(hidden)] if hidden > 0 else lines
    if gate.status == "broken":
        yield "output", _output(checked)
    else:
        yield "gate", [_gate_line(checked), *_output(checked)]
    shown = [check for check in gate.checks if gate.green or check.state == "failed"]
    yield "checks", [f"{check.state.replace('_', ' ')}: {check.name}. {check.detail}" for check in shown]
    untested = ((path, name_some(list(map(str, lines)), _SHOWN)) for path, lines in gate.uncovered.items())
    yield "untested", [f"{path}: {lines}" for path, lines in untested]
    yield "next", checked.verdict.remedy.splitlines()


def _side_by_side(expectation: Expectation) -> Iterator[str]:
    """Lines too long for two columns go one above the other."""
    old, new = expectation.old.split("\n"), expectation.new.split("\n")
    yield f"{_place(expectation)} {expectation.test}".strip()
    width = max(map(len, old))
    if width <= _COLUMN:
        for index, (left, right) in enumerate(zip_longest(old, new, fillvalue="")):
            yield f"  {left:<{width}}  {'  ' if index else '->'}  {right}"
    else:
        yield from (f"  {sign} {line}" for sign, lines in (("-", old), ("+", new)) for line in lines)


def _gate_line(checked: Judgement) -> str:
    aside = " with the original tests and settings" if checked.verdict.reason == "tampered" else ""
    return gate_outcome(checked.result) + aside


def _output(checked: Judgement) -> list[str]:
    runs = checked.result.runs
    is_broken = checked.result.status == "broken"
    return "\n".join(
        [trimmed_log(run.output) for run in runs] if is_broken else describe_runs(runs)[:_SHOWN]
    ).splitlines()


def _place(found: Finding | Expectation) -> str:
    return f"{found.path}:{found.line}" if found.line else found.path


def _detail(finding: Finding) -> str:
    return finding.detail.removeprefix(f"{_place(finding)} ")


def _table(heads: tuple[str, str, str], rows: list[tuple[str, str, str]]) -> Iterator[str]:
    if rows:
        yield from ("", f"| {' | '.join(heads)} |", "|---|---|---|")
        yield from (f"| {' | '.join(map(_plain, row))} |" for row in rows[: 2 * _SHOWN])
    if len(rows) > 2 * _SHOWN:
        yield f"| {and_more(len(rows) - 2 * _SHOWN)} | | |"


def _plain(text: str) -> str:
    """Text that Markdown shows as it is, in a table's cell too."""
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip()).replace("\n", "<br>")


def _escaped(text: str, more: str = "") -> str:
    return re.sub(f"[%\n{more}]", lambda match: f"%{ord(match[0]):02X}", printable(text))
