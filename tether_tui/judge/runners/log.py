"""Shorten the log of a runner that Tether does not know, without making it say something else.

What is kept is one unbroken stretch that starts at a failure, and the summary. Each cut is marked.
"""

import re

from tether_tui.core.text import estimate_tokens, plural, printable

_LONGEST_LINE = 200
_HEADING = re.compile(
    r"\W{0,12}(FAIL(ED|URE)?|ERROR|not ok|Failure|error(\[\w+\])?:|Traceback)(?![a-z])"
    r"|\s{0,8}([✗✘✖×●]|\d+\)) "
)
_EVIDENCE = re.compile(r"(?i:expect|assert|panic|mismatch|\bgot\b|\bwant\b|error:|exception)")
_TROUBLE = re.compile(r"(?i)error|fail|fatal|denied")
_SUMMARY = re.compile(r"(?i)\d+ (tests?|examples?|pass|fail|errors?)|(tests?|passed|failed|failures):? +\d")
# turbo and pnpm put the package and the script before each line, which would hide where a failure starts.
_RUNS_PACKAGES = re.compile(r"^ *(?:• Packages in scope: |Scope: .* workspace projects)", re.MULTILINE)
_PACKAGE_PREFIX = re.compile(r"^[@\w./-]{1,100}[: ][a-z][\w:-]{0,40}:(?: |$)", re.MULTILINE)
_TOKENS_FOR_MARKS = 45


def trimmed_log(output: str, tokens: int = 420) -> str:
    text = printable(output).strip("\n").rstrip()
    if _RUNS_PACKAGES.search(text):
        text = _PACKAGE_PREFIX.sub("", text)
    lines = [_shortened(line) for line in text.split("\n")]
    if estimate_tokens("\n".join(lines[:tokens])) <= tokens and len(lines) <= tokens:
        return "\n".join(lines)
    last = next((n for n in reversed(range(len(lines))[-5:]) if _SUMMARY.search(lines[n])), None)
    room = tokens - _TOKENS_FOR_MARKS - (0 if last is None else estimate_tokens(lines[last]))
    start, end = _stretch(lines, room)
    parts = [*_cut(start), *lines[start:end]]
    if last is not None and last >= end:
        parts += [*_cut(last - end), lines[last]]
        end = last + 1
    return "\n".join([*parts, *_cut(len(lines) - end)])


def _shortened(line: str) -> str:
    return line.rstrip() if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + "…"


def _cut(lines: int) -> list[str]:
    return [f"[… {plural(lines, 'line')} left out …]"] if lines else []


def _stretch(lines: list[str], room: int) -> tuple[int, int]:
    """From the start of the first failure that gives a reason, to the end of the last block that fits."""
    reason = _first_reason(lines)
    if reason is None:
        count = _fitting(lines[::-1], room)
        return _best_cut(lines, range(len(lines) - count, len(lines) - count // 2)), len(lines)
    earliest = reason - _fitting(lines[:reason][::-1], room // 3)
    start = _best_cut(lines, range(reason, earliest - 1, -1))
    return start, _best_cut(lines, range(max(start + _fitting(lines[start:], room), reason + 1), reason, -1))


def _first_reason(lines: list[str]) -> int | None:
    """Many logs list the tests before the details, and a passing test's name may say anything."""
    first = next((n for n, line in enumerate(lines) if _HEADING.match(line)), 0)
    searches = ((_EVIDENCE, first), (_HEADING, first), (_TROUBLE, 0))
    found = (n for pattern, start in searches for n in range(start, len(lines)) if pattern.search(lines[n]))
    return next(found, None)


def _fitting(lines: list[str], room: int) -> int:
    for count, line in enumerate(lines):
        if (room := room - estimate_tokens(line) - 1) < 0:
            return count
    return len(lines)


def _best_cut(lines: list[str], places: range) -> int:
    """The first of `places` before a heading, or else after an empty line, or before an unindented one."""

    def rank(place: int) -> int:
        if place in (0, len(lines)) or _HEADING.match(lines[place]):
            return 3
        return 2 if not lines[place - 1] else int(not lines[place][:1].isspace())

    return max(places, key=rank, default=len(lines))
