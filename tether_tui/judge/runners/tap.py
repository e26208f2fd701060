"""The Test Anything Protocol, as `node --test`, tape, bats and Perl write it."""

import re
import textwrap
from dataclasses import dataclass, field

from tether_tui.core.gate import Failure, TestOutcome
from tether_tui.judge.runners.frames import Locate, printed_frames
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Runner

_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)
_POINT = re.compile(r"( *)(not )?ok\b(?: (\d+))?(?: -)? ?(.*)")
_DIRECTIVE = re.compile(r"(?:^| )# ?(skip|todo)", re.IGNORECASE)
_TIMING = re.compile(r" (?:# time=[\d.]+m?s(?: \{)?|\([\d.]+ ?m?s\)|in \d+m?s)$")
_KEY = re.compile(r"(\w+):(?: (.*))?$")


@dataclass
class _Point:
    depth: int
    names: list[str]
    outcome: TestOutcome
    before: list[str]
    """The comments that came first, where Node puts what a crashed file printed."""
    after: list[str] = field(default_factory=list)
    is_group: bool = False


def read_tap(output: str, locate: Locate) -> Report:
    plans = _PLAN.findall(output)
    is_declared = "TAP version " in output
    points = _points(output) if plans or is_declared else []
    if not points and not is_declared:
        return Report()
    report = Report("tap", cut_short=sum(map(int, plans)) != sum(point.depth == 0 for point in points))
    report.cut_short |= not plans or "\nBail out!" in output
    for point in points:
        _add(report, point, locate)
    return report


def _points(output: str) -> list[_Point]:
    points: list[_Point] = []
    comments: list[str] = []
    in_yaml = False
    for line in output.splitlines():
        if points and (in_yaml or line.strip() == "---"):
            in_yaml = line.rstrip() != " " * (points[-1].depth + 2) + "..."
            points[-1].after.append(line)
        elif match := _POINT.match(line):
            points.append(_point(match, comments, points))
            comments = []
        elif line.lstrip().startswith("#") and "# Subtest" not in line:
            comments.append(line.lstrip()[2:])
            if points:
                points[-1].after.append(line)
    return points


def _point(match: re.Match[str], comments: list[str], earlier: list[_Point]) -> _Point:
    name, *directive = _DIRECTIVE.split(_TIMING.sub("", match[4]), maxsplit=1)
    outcome: TestOutcome = "failed" if match[2] else "passed"
    if directive:
        outcome = "skipped" if directive[0].lower() == "skip" else "xfailed"
    point = _Point(len(match[1]), [name.strip().replace("\\#", "#") or f"test {match[3]}"], outcome, comments)
    # A group reports after its members, which are indented further.
    for member in reversed(earlier):
        if member.depth <= point.depth:
            break
        member.names.insert(0, point.names[0])
        point.is_group = True
    return point


def _add(report: Report, point: _Point, locate: Locate) -> None:
    fields = _fields(point.after)
    file = locate(point.names[0]) if len(point.names) == 1 else ""
    if point.is_group and (point.outcome != "failed" or fields.get("failureType") == "subtestsFailed"):
        return
    test = file or report.unused_name(" > ".join(point.names))
    if file and point.outcome == "failed":
        # Node names a file in place of its tests when the file itself crashed.
        report.add_failure(crash_of_file(file, point.before, locate))
        return
    if not point.is_group:
        report.record(test, point.outcome)
    if point.outcome == "failed":
        comments = "\n".join(line.strip().lstrip("# ") for line in point.after if line.lstrip()[:1] == "#")
        stack = fields.get("stack") or fields.get("at") or fields.get("location", "")
        failure = Failure(
            test,
            kind=fields.get("name", ""),
            message=fields.get("error") or fields.get("message") or comments,
            expected=fields.get("expected") or fields.get("wanted"),
            actual=fields.get("actual") or fields.get("found") or fields.get("got"),
            frames=printed_frames(stack, locate),
        )
        report.add_failure(failure)


def crash_of_file(file: str, printed: list[str], locate: Locate) -> Failure:
    errors = (line.partition(": ") for line in printed if re.match(r"\w*Error\b", line))
    kind, _, message = next(errors, ("", "", "\n".join(printed[-5:])))
    frames = printed_frames("\n".join(printed), locate)
    return Failure(file, kind, message, frames=tuple(dict.fromkeys(frames)), collection=True)


def _fields(lines: list[str]) -> dict[str, str]:
    """The top-level keys of the YAML block, each with its value as text."""
    block = [
        line for line in lines if line.strip() not in ("---", "...") and not line.lstrip().startswith("#")
    ]
    values: dict[str, list[str]] = {}
    current: list[str] = []
    for line in textwrap.dedent("\n".join(block)).splitlines():
        if key := _KEY.match(line):
            current = values[key[1]] = [] if key[2] in (None, "|-", "|", ">-", ">") else [key[2]]
        else:
            current.append(line)
    texts = {key: textwrap.dedent("\n".join(value)).strip() for key, value in values.items()}
    return {key: text if key in ("expected", "actual") else text.strip("'\"") for key, text in texts.items()}


def without_numbers(test: str) -> str:
    return re.sub(r"[\d.]+", "0", test)


TAP = Runner(
    "tap",
    programs=("node", "npm", "yarn", "pnpm", "npx", "prove", "bats"),
    read=read_tap,
    family=without_numbers,
    settings=(".taprc",),
    sections={"package.json": ("tap",)},
)
