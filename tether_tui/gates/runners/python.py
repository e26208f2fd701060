"""What pytest and unittest print, for the runs that the probe could not enter. It names failures only."""

import re

from msgspec.structs import replace

from tether_tui.core.gate import Failure
from tether_tui.gates.runners.frames import Locate, printed_frames, python_frames
from tether_tui.gates.runners.report import Report

_RAN = re.compile(r"^Ran (\d{1,9}) tests? in [\d.]+s\n\n(.*)", re.MULTILINE)
_UNITTEST_TITLE = re.compile(r"^={70}\n(FAIL|ERROR): (\S+) \((\S+)\).*\n", re.MULTILINE)
_PYTEST_SUMMARY = re.compile(r"^=* ?((?:\d{1,9} \w+,? ){1,9}|no tests ran )in [\d.]+ ?s", re.MULTILINE)
_PYTEST_LINE = re.compile(r"^(FAILED|ERROR) (\S+\.py\S*)(?: - (.*))?$", re.MULTILINE)
_PYTEST_TITLE = re.compile(r"^_{3,200} (.{1,300}) _{3,200}$", re.MULTILINE)
_ERROR = re.compile(r"^([A-Za-z_][\w.]{0,200})(?:: (.*))?$", re.MULTILINE)


def read_unittest(output: str, locate: Locate) -> Report:
    summaries = _RAN.findall(output)
    if not summaries:
        return Report()
    report = Report("unittest")
    for ran, verdict in summaries:
        report.unnamed_passes += max(0, int(ran) - sum(map(int, re.findall(r"=(\d{1,9})", verdict))))
    parts = _UNITTEST_TITLE.split(output)
    for word, method, owner, text in zip(*(parts[start::4] for start in range(1, 5)), strict=True):
        collection = owner.startswith("unittest.loader")
        test = method if collection else f"{owner.removesuffix('.' + method)}.{method}"
        if not collection:
            report.record(test, "failed" if word == "FAIL" else "error")
        error = _ERROR.search(text, max(0, text.rfind('  File "')))
        kind, message = (error[1], error[2] or "") if error else ("", "")
        failure = Failure(test, kind, message, frames=python_frames(text, locate), collection=collection)
        report.add_failure(_with_sides(failure))
    return report


def read_pytest(output: str, locate: Locate) -> Report:
    summaries = _PYTEST_SUMMARY.findall(output)
    if not summaries:
        return Report()
    report = Report("pytest", unnamed_passes=sum(map(int, re.findall(r"(\d+) passed", " ".join(summaries)))))
    parts = _PYTEST_TITLE.split(output)
    sections = {title.rpartition(" ")[2]: text for title, text in zip(parts[1::2], parts[2::2], strict=True)}
    for word, test, summary in _PYTEST_LINE.findall(output):
        path, _, name = test.partition("::")
        if name:
            report.record(test, "failed" if word == "FAILED" else "error")
        text = sections.get(name.replace("::", ".") or path, "")
        stated = next((line[1:].strip() for line in text.splitlines() if line.startswith("E ")), summary)
        error = _ERROR.match(stated)
        kind, message = (error[1], error[2] or "") if error else ("AssertionError", stated)
        failure = Failure(test, kind, message, frames=printed_frames(text, locate), collection=not name)
        report.add_failure(_with_sides(failure))
    return report


def _with_sides(failure: Failure) -> Failure:
    operator = " == " if failure.message.startswith("assert ") else " != "
    actual, found, expected = failure.message.removeprefix("assert ").partition(operator)
    if found and failure.kind == "AssertionError":
        return replace(failure, expected=expected, actual=actual)
    return failure
