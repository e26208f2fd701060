"""Describe a red gate to the model, in under 600 tokens however much the tests printed."""

import re
from collections.abc import Collection, Mapping, Sequence

from tether_tui.core.gate import CommandRun, Failure, Finding
from tether_tui.core.text import clip_tokens, estimate_tokens, exact_line, name_some, one_line, plural
from tether_tui.judge.runners.log import trimmed_log

__all__ = ["describe_runs", "trimmed_log", "word_feedback"]

TOKEN_BUDGET = 560
_LOG_TOKENS = 460
_NOT_RUN = {"skipped": "Skipped", "xfailed": "Marked as expected to fail", "missing": "Did not run"}


def word_feedback(
    runs: Sequence[CommandRun], findings: Sequence[Finding], flaky: Collection[str] = ()
) -> str:
    cheats = [one_line(finding.detail, 300) for finding in findings[:2]]
    return _within_budget([*filter(None, [_headline(runs)]), *cheats, *describe_runs(runs, flaky)])


def describe_runs(runs: Sequence[CommandRun], flaky: Collection[str] = ()) -> list[str]:
    """A block of lines for each thing that is wrong. Flaky tests are named only when nothing else is."""
    failures = [failure for run in runs for failure in run.failures]
    steady = [failure for failure in failures if failure.test not in flaky and not failure.diagnostic]
    silent = [run for run in runs if run.exit_code != 0 and not (run.failures or run.excused)]
    return [
        *(_log(run, _LOG_TOKENS // len(silent)) for run in silent),
        *map(_group, _grouped(steady or [failure for failure in failures if not failure.diagnostic])),
        *(_diagnostic(failure) for failure in failures if failure.diagnostic),
        *_not_run(runs),
    ]


def _headline(runs: Sequence[CommandRun]) -> str:
    passed, total = sum(run.passed for run in runs), sum(run.total for run in runs)
    tests = [f"{passed:,} of {plural(total, 'test')} passed."] if passed < total else []
    return " ".join(
        [*tests, *(f"{run.linter} found {plural(run.problems, 'problem')}." for run in runs if run.problems)]
    )


def _log(run: CommandRun, tokens: int) -> str:
    ending = "was stopped by a limit" if run.exit_code is None else f"exited {run.exit_code}"
    return f"`{one_line(run.command)}` {ending}.\n{trimmed_log(run.output, tokens)}".strip()


def _diagnostic(failure: Failure) -> str:
    said = one_line(f"{failure.test} {failure.kind} {failure.message}", 360)
    return "\n  ".join([said, *(one_line(frame.code, 100) for frame in failure.frames if frame.code)])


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


def describe_failure(failure: Failure) -> str:
    return _group([failure])


def _group(group: Sequence[Failure]) -> str:
    failure = group[0]
    lines = [f"{'Cannot load' if failure.collection else 'FAIL'} {exact_line(failure.test, 120)}"]
    if others := [name for name in dict.fromkeys(other.test for other in group) if name != failure.test]:
        lines[0] += f" (and {len(others):,} more like it)"
    if failure.assertion:
        lines.append(exact_line(failure.assertion, 200))
    lines += _where(failure.values) + _outcome(failure)
    for frame in failure.frames[-3:]:
        code = "" if frame.code in failure.assertion else f": {exact_line(frame.code, 100)}"
        function = f" in {frame.function}" if frame.function.isidentifier() and code else ""
        lines.append(exact_line(f"at {frame.path}:{frame.line}{function}", 120) + code)
    return "\n  ".join(lines + _where(failure.source_values))


def _where(values: Mapping[str, str]) -> list[str]:
    pairs = (f"{name} = {exact_line(value, 160 // min(len(values), 3))}" for name, value in values.items())
    return ["where " + exact_line(", ".join(pairs), 160)] if values else []


def _outcome(failure: Failure) -> list[str]:
    stated = exact_line(": ".join(filter(None, (failure.kind, failure.message))), 240)
    if failure.expected is None or failure.actual is None:
        return [stated] if stated else []
    expected, actual = _around_difference(failure.expected, failure.actual)
    lines = [f"expected {expected}, got {actual}"]
    # A long message repeats the values. But one with no kind is the test's own, and may name the input.
    return [stated, *lines] if failure.message and (len(stated) <= 100 or not failure.kind) else lines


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
    return clip_tokens("\n".join(kept), TOKEN_BUDGET)
