"""`node --test`. Its output is read only if the probe could not load. Before Node 23 that is TAP."""

import re
from pathlib import Path

from tether_tui.core.gate import Failure, TestOutcome
from tether_tui.judge.runners.frames import Locate, printed_frames
from tether_tui.judge.runners.javascript import file_of
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Runner
from tether_tui.judge.runners.tap import TAP, crash_of_file

_SPEC_POINT = re.compile(r" *([✔✖﹣⚠]) (.+) \([\d.]+ms\)( #.*)?$")


def _read_spec(output: str, locate: Locate) -> Report:
    if "ℹ duration_ms " not in output:
        return Report()
    report = Report("node")
    listing, _, details = output.partition("✖ failing tests:")
    groups = {line.strip()[2:] for line in listing.splitlines() if line.lstrip().startswith("▶ ")}
    for match in filter(None, map(_SPEC_POINT.match, listing.splitlines())):
        if match[2] not in groups and not (match[1] == "✖" and locate(match[2])):
            outcome: TestOutcome = "skipped" if match[3] else "passed" if match[1] == "✔" else "failed"
            report.record(locate(match[2]) or report.unused_name(match[2]), outcome)
    for section in details.split("\n✖ ")[1:]:
        title, _, body = section.partition("\n")
        name = title.rpartition(" (")[0]
        if file := locate(name):
            report.add_failure(crash_of_file(file, listing.splitlines(), locate))
            continue
        kind, _, message = body.partition("\n      at ")[0].strip().partition(": ")
        sides = dict(re.findall(r"^    (actual|expected): (.*),$", body, re.MULTILINE))
        frames = printed_frames(body.partition("\ntest at ")[0], locate)
        kind = kind.partition(" ")[0]
        report.add_failure(
            Failure(name, kind, message, "", sides.get("expected"), sides.get("actual"), frames)
        )
    return report


def _guess(project: Path) -> str | None:
    return "node --test" if any(project.glob("*.test.*[jt]s")) or any(project.glob("test/*.*js")) else None


NODE = Runner("node", TAP.programs, _guess, read=_read_spec, prints=("tap", "node"), family=file_of)
