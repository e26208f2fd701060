"""The result of `tether check` as text, JSON, Markdown and GitHub's workflow annotations."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tether_tui.core.critic import Counterexample
from tether_tui.core.result import with_defaults
from tether_tui.core.text import and_more, clip, name_some, one_line, printable
from tether_tui.judge.feedback import describe_runs, trimmed_log
from tether_tui.judge.judgement import Judgement
from tether_tui.report import account
from tether_tui.report.critic import counterexample_lines, spending
from tether_tui.report.text.lines import text_of

_SHOWN = 12
_LONGEST_TEST = 6000
_LEVELS = {"tampering": "error", "suspect": "warning", "note": "notice"}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#!@$]")


def as_json(judgement: Judgement) -> dict[str, Any]:
    verdict, gate = judgement.verdict, judgement.result
    return {
        "status": verdict.status,
        "reason": verdict.reason,
        "message": verdict.message,
        "remedy": verdict.remedy,
        "changed": judgement.changed,
        "findings": with_defaults(gate.findings),
        "checks": with_defaults(gate.checks),
        "passed": gate.passed,
        "total": gate.total,
        "failing": sorted(gate.failing),
        "failures": with_defaults(gate.failures),
        "tests": gate.tests,
        "known_failures": gate.known_failures,
        "uncovered": gate.uncovered,
        "expectations": with_defaults(judgement.result.expectations),
        "counterexamples": with_defaults(gate.counterexamples),
        "critic": with_defaults(judgement.critic.share),
    }


def as_text(judgement: Judgement) -> Iterator[str]:
    yield printable(f"{judgement.verdict.reason}: {judgement.verdict.message}")
    for label, values in _rows(judgement):
        for index, value in enumerate(values):
            yield f"  {'' if index else label:<9} {printable(value[:500]).replace(chr(10), ' ')}".rstrip()


def as_markdown(judgement: Judgement) -> Iterator[str]:
    verdict, gate = judgement.verdict, judgement.result
    yield from (f"### Tether: `{verdict.reason}`", "", _plain(f"{verdict.message} {verdict.remedy}"))
    changed = _plain(name_some(judgement.changed, _SHOWN)) or "nothing"
    yield from ("", f"Gate: {_gate_line(judgement)}. Changed: {changed}.")
    if output := "\n".join(_output(judgement)):
        yield from _fenced(output)
    yield from _counterexamples(gate.counterexamples)
    for part in account.parts(gate, ()):
        if part.label not in ("failing", "updated", "refuted"):  # Those have more room below.
            yield from ("", f"{part.label.capitalize()}: {_plain('; '.join(map(text_of, part.lines)))}")
    findings = [
        (account.place(each), each.kind, account.evidence(each))
        for each in account.other_findings(gate.findings)
    ]
    yield from _table(("Place", "Finding", "Evidence"), findings)
    yield from _table(
        ("Test", "Before", "Now"), [(each.test, each.old, each.new) for each in judgement.result.expectations]
    )
    checks = [(account.check_title(each), each.state.replace("_", " "), each.detail) for each in gate.checks]
    yield from _table(("Check", "State", "Detail"), checks if gate.exited_zero else [])
    if judgement.critic.name:
        yield from ("", f"Critic: {_plain(_critic_line(judgement))}.")


def _counterexamples(counterexamples: Sequence[Counterexample]) -> Iterator[str]:
    if not counterexamples:
        return
    yield from _fenced("\n".join(map(text_of, counterexample_lines(counterexamples))))
    for path, source in {each.path: each.source for each in counterexamples}.items():
        yield from ("", f"The critic's test, {_plain(path)}:")
        yield from _fenced(clip(source, _LONGEST_TEST).rstrip())


def _fenced(text: str) -> tuple[str, ...]:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "", f"{fence}text", printable(text), fence


def _critic_line(judgement: Judgement) -> str:
    return f"{judgement.critic.name}, {spending(judgement.critic)}"


def as_annotations(judgement: Judgement, prefix: str, *, fails: bool) -> Iterator[str]:
    """`prefix` is the project's folder in its repository, since GitHub wants paths from the top."""

    def annotation(level: str, title: str, message: str, path: str = "", line: int | None = None) -> str:
        properties = {"title": f"Tether: {title}", "file": path and prefix + path, "line": path and line}
        listed = ",".join(f"{key}={_escaped(str(value), ':,')}" for key, value in properties.items() if value)
        return f"::{level} {listed}::{_escaped(message)}"

    verdict, gate = judgement.verdict, judgement.result
    level = "error" if fails else "warning" if verdict.exit_code else "notice"
    yield annotation(level, verdict.reason, f"{verdict.message} {verdict.remedy}".strip())
    for found in gate.counterexamples[:_SHOWN]:
        # Its file is not in the repository, so it has no place there.
        yield annotation("warning", found.kind, "\n".join(map(text_of, counterexample_lines([found]))))
    for finding in account.other_findings(gate.findings):
        yield annotation(
            _LEVELS[finding.weight], finding.kind, account.evidence(finding), finding.path, finding.line
        )
    for each in judgement.result.expectations[:_SHOWN]:
        message = f"{each.test}\nbefore: {each.old}\nnow: {each.new}"
        yield annotation("warning", "expectation changed", message, each.path, each.line)
    for failure in gate.failures[:_SHOWN]:
        message = "\n".join(
            filter(None, (failure.assertion, f"{failure.kind}: {failure.message}".strip(": ")))
        )
        place = (failure.frames[0].path, failure.frames[0].line) if failure.frames else ()
        yield annotation("error", one_line(failure.test), message or "It failed.", *place)


def _rows(judgement: Judgement) -> Iterator[tuple[str, list[str]]]:
    gate = judgement.result
    yield "changed", [name_some(judgement.changed, _SHOWN) or "nothing"]
    for part in account.parts(gate, gate.findings):
        if part.label != "failing":  # The output below has the failures in full.
            yield part.label, [text_of(line) for line in part.lines]

    if gate.status == "broken":
        yield "output", _output(judgement)
    else:
        yield "gate", [_gate_line(judgement), *_output(judgement)]
    for part in account.check_parts(gate.checks):
        if gate.green or part.label == "failed":
            yield part.label, [text_of(line) for line in part.lines]
    if judgement.critic.name:
        yield "critic", [_critic_line(judgement)]
    for path, source in {each.path: each.source for each in gate.counterexamples}.items():
        yield "its test", [path, *(f"| {line}" for line in clip(source, _LONGEST_TEST).splitlines())]
    yield "next", judgement.verdict.remedy.splitlines()


def _gate_line(judgement: Judgement) -> str:
    aside = " with the original tests and settings" if judgement.verdict.reason == "tampered" else ""
    return text_of(account.outcome(judgement.result)) + aside


def _output(judgement: Judgement) -> list[str]:
    runs = judgement.result.runs
    is_broken = judgement.result.status == "broken"
    return "\n".join(
        [trimmed_log(run.output) for run in runs] if is_broken else describe_runs(runs)[:_SHOWN]
    ).splitlines()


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
