"""What `cargo test` prints."""

import re

from tether_tui.core.gate import Failure, Frame, TestOutcome
from tether_tui.gates.runners.frames import Locate
from tether_tui.gates.runners.report import Report
from tether_tui.gates.runners.runner import Runner

_STARTED = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_BINARY = re.compile(r"^ +(?:Running|Doc-tests) ", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. (\d{1,9}) passed;", re.MULTILINE)
_RESULT = re.compile(r"^test (.{1,500}?) \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_SECTION = re.compile(r"^---- (.{1,500}) stdout ----$", re.MULTILINE)
_PANIC = re.compile(r"panicked at (.{1,500}?):(\d{1,7}):\d+:\n")
_SIDE = re.compile(r"^ {0,4}(left|right): (.*)$", re.MULTILINE)
_COMPILE_ERROR = re.compile(
    r"^error(?:\[(E\d+)\])?: (.*)\n {1,12}--> (.{1,500}?):(\d{1,7}):\d+$", re.MULTILINE
)
_MOVABLE = re.compile(r" \(line \d+\)| - should panic$")
_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_cargo(output: str, locate: Locate) -> Report:
    started, summaries = len(_STARTED.findall(output)), _SUMMARY.findall(output)
    # Any script may print "running 3 tests".
    has_run = summaries or (started and _BINARY.search(output))
    if not has_run and "error: could not compile" not in output:
        return Report()
    report = Report("cargo", cut_short=started != len(summaries))
    for name, word in _RESULT.findall(output):
        report.record(report.unused_name(_MOVABLE.sub("", name)), _OUTCOMES[word])
    # With --quiet, a pass is only a dot.
    report.unnamed_passes = max(0, sum(map(int, summaries)) - report.passes)
    sections = _SECTION.split(output)
    for name, text in zip(sections[1::2], sections[2::2], strict=True):
        test = _MOVABLE.sub("", name)
        if test not in report.outcomes:
            report.record(test, "failed")
        report.add_failure(_panic(test, text.partition("\nfailures:\n")[0], locate))
    for code, message, name, line in dict.fromkeys(_COMPILE_ERROR.findall(output)):
        path = locate(name)
        frames = (Frame(path, int(line)),) if path else ()
        report.add_failure(Failure(path or name, code or "error", message, frames=frames, collection=True))
    return report


def _panic(test: str, text: str, locate: Locate) -> Failure:
    panic = _PANIC.search(text)
    if panic is None:
        return Failure(test, message=text.strip())
    message = re.split(r"\n(?:note: run with|stack backtrace:| {0,4}left: )", text[panic.end() :])[0]
    sides = dict(_SIDE.findall(text))
    path = locate(panic[1])
    frames = (Frame(path, int(panic[2])),) if path else ()
    return Failure(test, "panic", message.strip(), "", sides.get("right"), sides.get("left"), frames)


CARGO = Runner(
    "cargo",
    programs=("cargo",),
    guess=lambda project: "cargo test" if (project / "Cargo.toml").is_file() else None,
    read=read_cargo,
    settings=(".cargo/*", "nextest.toml"),
    sections={
        "Cargo.toml": ("test", "package.autotests", "profile.test", "lib.test", "lib.doctest", "lib.harness")
    },
)
