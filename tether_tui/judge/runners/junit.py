"""JUnit XML."""

import re
from xml.etree import ElementTree

from tether_tui.core.gate import Failure
from tether_tui.judge.runners.frames import Locate, printed_frames
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Runner
from tether_tui.judge.runners.tap import without_numbers

_SIDES = (
    re.compile(r"expected: ?<(?P<expected>.*?)> but was: ?<(?P<actual>.*)>", re.IGNORECASE),
    re.compile(r"Expected: (?P<expected>.*)\n\s*(?:Received|Actual|But was): +(?P<actual>.*)", re.IGNORECASE),
    re.compile(r"^(?:AssertionError: )?assert (?P<actual>.*?) == (?P<expected>.*)"),
    re.compile(r"^ +actual: (?P<actual>.*),\n +expected: (?P<expected>.*),$", re.MULTILINE),
)


def read_junit(document: bytes, locate: Locate) -> Report:
    # No runner declares entities, and they are how a small document is made to fill the memory.
    if b"<!ENTITY" in document:
        return Report()
    try:
        root = ElementTree.fromstring(document)
    except (ElementTree.ParseError, ValueError, LookupError):
        return Report()
    if root.tag not in ("testsuite", "testsuites"):
        return Report()
    report = Report("junit")
    for case in root.iter("testcase"):
        _add(report, case, locate)
    return report


def _read_printed(output: str, locate: Locate) -> Report:
    start, end = output.find("<testsuite"), output.rfind("</testsuite")
    document = output[start : output.find(">", end) + 1] if 0 <= start < end else ""
    return read_junit(document.encode(errors="replace"), locate)


def _add(report: Report, case: ElementTree.Element, locate: Locate) -> None:
    test = report.unused_name(".".join(filter(None, (case.get("classname"), case.get("name")))))
    problem = next((child for child in case if child.tag in ("failure", "error")), None)
    if problem is None:
        report.record(test, "passed" if case.find("skipped") is None else "skipped")
        return
    text = (problem.text or "").strip()
    message = problem.get("message") or text.partition("\n")[0]
    collection = message == "collection failure"
    if not collection:
        report.record(test, "failed" if problem.tag == "failure" else "error")
    found = (
        pattern.search(part) for pattern in _SIDES for part in (message[:1000], text[:1000], text[-1000:])
    )
    sides = next(filter(None, found), None)
    expected, actual = (sides["expected"], sides["actual"]) if sides else (None, None)
    frames = printed_frames(text, locate)
    report.add_failure(
        Failure(test, problem.get("type", ""), message, "", expected, actual, frames, collection)
    )


JUNIT = Runner(
    "junit", read=_read_printed, report_files=(".xml", read_junit), is_fallback=True, family=without_numbers
)
