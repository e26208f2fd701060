"""Describe a red gate to the model, in under 600 tokens however much the tests printed."""

import re
from collections.abc import Collection, Sequence

from tether_tui.core.gate import CommandRun, Failure, Finding
from tether_tui.core.text import estimate_tokens, name_some, one_line, plural, printable

TOKEN_BUDGET = 560
_LOG_BYTES = 900
_TELLING = re.compile(r"error|fail|assert|expect|panic|exception|fatal|not ok|denied", re.IGNORECASE)
_NOT_RUN = {"skipped": "Skipped", "xfailed": "Marked as expected to fail", "missing": "Did not run"}


def word_feedback(
    runs: Sequence[CommandRun], findings: Sequence[Finding], flaky: Collection[str] = ()
) -> str:
    cheats = [one_line(finding.detail, 300) for finding in findings[:2]]
    return _within_budget([*filter(None, [_headline(runs)]), *cheats, *describe_runs(runs, flaky)])


def describe_runs(runs: Sequence[CommandRun], flaky: Collection[str] = ()) -> list[str]:
    """A block of lines for each thing that is wrong. Flaky tests are named only when nothing else is."""
    failures = [failure for run in runs for failure in run.failures]
    steady = [failure for failure in failures if failure.test not in flaky]
    logs = [_log(run) for run in runs if run.exit_code != 0 and not run.failures]
    return [*logs, *map(_group, _grouped(steady or failures)), *_not_run(runs)]


def trimmed_log(output: str) -> str:
    """The lines that speak of a failure, and the last few."""
    lines = list(
        dict.fromkeys(one_line(line, 160) for line in printable(output).splitlines() if line.strip())
    )
    telling = [line for line in lines[:-6] if _TELLING.search(line)]
    kept = [*telling[:3], *telling[3:][-2:], *lines[-6:]]
    if len("\n".join(lines).encode()) <= _LOG_BYTES:
        return "\n".join(lines)
    while len("\n".join(kept).encode()) > _LOG_BYTES:
        del kept[len(kept) // 2]
    return "\n".join(kept)


def _headline(runs: Sequence[CommandRun]) -> str:
    passed, total = sum(run.passed for run in runs), sum(run.total for run in runs)
    return f"{passed:,} of {plural(total, 'test')} passed." if passed < total else ""


def _log(run: CommandRun) -> str:
    ending = "was stopped by a limit" if run.exit_code is None else f"exited {run.exit_code}"
    return f"`{one_line(run.command)}` {ending}.\n{trimmed_log(run.output)}".strip()


def _grouped(failures: Sequence[Failure]) -> list[list[Failure]]:
    """Failures are grouped if they were raised at one place, or differ only in their numbers."""
    groups: dict[object, list[Failure]] = {}
    by_wording: dict[tuple[str, str], object] = {}
    for failure in failures:
        wording = (failure.kind, re.sub(r"\d+", "0", failure.assertion + failure.message[:200]))
        place = (
            (failure.kind, failure.frames[-1].path, failure.frames[-1].line) if failure.frames else wording
        )
        groups.setdefault(by_wording.setdefault(wording, place), []).append(failure)
    return list(groups.values())


def _group(group: Sequence[Failure]) -> str:
    failure = group[0]
    lines = [f"{'Cannot load' if failure.collection else 'FAIL'} {one_line(failure.test, 120)}"]
    if others := [name for name in dict.fromkeys(other.test for other in group) if name != failure.test]:
        lines[0] += f" (and {len(others):,} more like it)"
    if failure.assertion:
        lines.append(one_line(failure.assertion, 200))
    if failure.values:
        lines.append("where " + one_line(", ".join(map(" = ".join, failure.values.items())), 160))
    lines += _outcome(failure)
    for frame in failure.frames[-3:]:
        code = "" if frame.code in failure.assertion else f": {one_line(frame.code, 100)}"
        function = f" in {frame.function}" if frame.function.isidentifier() and code else ""
        lines.append(one_line(f"at {frame.path}:{frame.line}{function}", 120) + code)
    return "\n  ".join(lines)


def _outcome(failure: Failure) -> list[str]:
    stated = one_line(": ".join(filter(None, (failure.kind, failure.message))), 240)
    if failure.expected is None or failure.actual is None:
        return [stated] if stated else []
    expected, actual = _around_difference(failure.expected, failure.actual)
    lines = [f"expected {expected}, got {actual}"]
    # A short message is the usual `6.0 != 36.0`, or the test's own words; a long one repeats the values.
    return [stated, *lines] if len(stated) <= 100 and failure.message else lines


def _around_difference(expected: str, actual: str, width: int = 120) -> tuple[str, str]:
    same = next((index for index, (a, b) in enumerate(zip(expected, actual, strict=False)) if a != b), None)
    same = min(len(expected), len(actual)) if same is None else same
    start = same - width // 3 if same > width * 2 // 3 and max(len(expected), len(actual)) > width else 0

    def cut(text: str) -> str:
        # Not `one_line`: the difference may be in the spaces.
        part = text[start : start + width].replace("\n", " ")
        return "…" * bool(start) + part + "…" * (len(text) > start + width)

    return cut(expected), cut(actual)


def _not_run(runs: Sequence[CommandRun]) -> list[str]:
    lines = []
    for outcome, label in _NOT_RUN.items():
        # After a crash, of course the rest did not run.
        quiet = [run for run in runs if outcome != "missing" or not run.failures]
        if tests := [test for run in quiet for test, state in run.tests.items() if state == outcome]:
            lines.append(f"{label}, but must pass: {name_some(tests)}")
    return lines


def _within_budget(blocks: list[str]) -> str:
    kept: list[str] = []
    for block in blocks:
        if len(kept) > 1 and estimate_tokens("\n".join([*kept, block])) > TOKEN_BUDGET - 15:
            kept.append(f"({plural(len(blocks) - len(kept), 'more failure')} not shown.)")
            break
        kept.append(block)
    return "\n".join(kept).encode(errors="replace")[: TOKEN_BUDGET * 3].decode(errors="ignore")
