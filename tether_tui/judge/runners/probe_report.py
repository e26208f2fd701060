"""Read what the probe wrote. The code under test could reach that file, so any line may be invalid."""

import re
from dataclasses import dataclass, field
from typing import Literal

import msgspec
from msgspec.structs import replace

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.runners.frames import Locate, python_frames
from tether_tui.judge.runners.report import Report

Place = tuple[str, int]


class _Error(msgspec.Struct):
    kind: str = ""
    message: str = ""
    frames: list[tuple[str, int, str]] = []
    sides: list[str] = []
    names: dict[str, str] = {}
    innermost: dict[str, str] = {}


class _Line(msgspec.Struct):
    event: str
    pid: int = 0
    name: str = ""
    test: str = ""
    outcome: Literal["passed", "failed", "error", "skipped", "xfailed"] = "error"
    error: _Error | None = None
    tests: dict[str, str] = {}
    path: str = ""
    line: int = 0
    lines: dict[str, list[int]] = {}
    script: str = ""
    python: str = ""
    arguments: list[str] = []
    imports: list[str] = []
    modules: list[str] = []
    disabled_assertions: list[str] = []
    intruders: list[tuple[str, str, int]] = []


@dataclass
class ProbeReport:
    """All that the probe saw, beyond the tests' outcomes."""

    loaded: bool = False
    """The probe ran in at least one Python process."""
    runners: set[str] = field(default_factory=set)
    """Those that reported through a probe."""
    python: str = ""
    arguments: list[str] = field(default_factory=list)
    imports: list[str] = field(default_factory=list)
    """The project's folders on the runner's `sys.path`."""
    modules: set[str] = field(default_factory=set)
    deselected: set[str] = field(default_factory=set)
    left_out: dict[str, str] = field(default_factory=dict)
    other_copy: str = ""
    """A package of the project that was imported from elsewhere, since only that copy is compiled."""
    canaries: int = 0
    disabled_assertions: list[str] = field(default_factory=list)
    intruders: list[tuple[str, str, int]] = field(default_factory=list)
    wildcards: list[tuple[str, str, int]] = field(default_factory=list)
    reached: dict[Place, set[str]] = field(default_factory=dict)
    """Each changed statement that ran, with tests that ran it. "" is outside any test, or an unknown one."""
    runnable: dict[str, set[int]] = field(default_factory=dict)
    """For each measured file that is not Python, the lines that could have run."""
    ran_in_script: dict[Place, str] = field(default_factory=dict)
    """The part of `reached` that a script of the project reached with no runner, and that script."""
    line_coverage: dict[str, dict[str, set[int]]] = field(default_factory=dict)
    unfinished: list[str] = field(default_factory=list)
    """Tests that started and never ended."""


def read_probe(data: bytes) -> tuple[Report, ProbeReport]:
    reader = _Reader()
    decoder = msgspec.json.Decoder(_Line)
    # Python's json writes lone surrogates, which msgspec refuses.
    for raw in re.sub(rb"(?<!\\ud[89ab]..)(?<!\\)\\ud[c-f]..", b"?", data).splitlines():
        try:
            reader.take(decoder.decode(raw))
        except (msgspec.DecodeError, UnicodeDecodeError):
            continue
    return reader.finish()


def stuck_frames(stacks: str, locate: Locate) -> tuple[Frame, ...]:
    """From the watchdog's dump: the deepest stack in the project's code, outermost first."""
    threads = (python_frames(thread, locate) for thread in stacks.split("(most recent call first):"))
    return max(threads, key=len)[::-1]


class _Reader:
    def __init__(self) -> None:
        self.report, self.probe = Report(), ProbeReport()
        self.running: set[int] = set()
        self.with_runner: set[int] = set()
        self.scripts: dict[int, str] = {}
        self.entered: dict[int, str] = {}
        self.started: list[str] = []
        self.crashes: list[_Line] = []

    def take(self, line: _Line) -> None:
        self._take_result(line)
        self._take_evidence(line)

    def _take_result(self, line: _Line) -> None:
        report = self.report
        if line.name and line.event != "wildcard":
            report.runner = line.name
            self.probe.runners.add(line.name)
            self.with_runner.add(line.pid)
        match line.event:
            case "collected":
                report.paths |= line.tests
                self.running.add(line.pid)
                for test in line.tests:
                    report.record(test, "missing")
            case "started":
                self.started.append(line.test)
                report.record(line.test, "missing")
            case "entered":
                self.running.add(line.pid)
                self.entered[line.pid] = line.test
            case "outcome":
                if line.path:
                    report.paths[line.test] = line.path
                if line.path or line.test in report.outcomes:
                    report.record(line.test, line.outcome)
                if line.outcome in ("failed", "error"):
                    report.add_failure(_failure(line.test, line.error))
                elif line.outcome != "passed":
                    report.skips[line.test] = _failure(line.test, line.error)
            case "unloadable":
                report.add_failure(_failure(line.test, line.error, collection=True))
            case "module_skipped":
                report.skips[line.test] = _failure(line.test, line.error, collection=True)
            case "crash":
                self.crashes.append(line)
            case "finished" | "ended":
                self.running.discard(line.pid)

    def _take_evidence(self, line: _Line) -> None:
        probe = self.probe
        match line.event:
            case "process":
                probe.loaded = True
                self.scripts[line.pid] = line.script
            case "runner":
                probe.python, probe.imports = line.python, line.imports
                probe.arguments += line.arguments
            case "other_copy":
                probe.other_copy = line.path
            case "deselected":
                probe.deselected |= line.tests.keys()
            case "left_out":
                probe.left_out |= line.tests
            case "finished":
                probe.canaries += 1
                probe.disabled_assertions += line.disabled_assertions
                probe.intruders += line.intruders
                probe.modules.update(line.modules)
            case "script_ended":
                probe.imports = probe.imports or line.imports
                probe.intruders += line.intruders
                probe.modules.update(line.modules)
            case "wildcard":
                probe.wildcards.append((line.name, line.path, line.line))
            case "ran":
                probe.reached.setdefault((line.path, line.line), set()).add(line.test)
                if self.scripts.get(line.pid) and line.pid not in self.with_runner:
                    probe.ran_in_script[line.path, line.line] = self.scripts[line.pid]
            case "measured":
                for path, numbers in line.lines.items():
                    probe.runnable.setdefault(path, set()).update(numbers)
            case "covered_lines":
                for path, numbers in line.lines.items():
                    probe.line_coverage.setdefault(line.test, {}).setdefault(path, set()).update(numbers)

    def finish(self) -> tuple[Report, ProbeReport]:
        report = self.report
        report.cut_short = bool(self.running)
        self.probe.unfinished = [test for test in self.started if report.outcomes[test] == "missing"]
        self.probe.unfinished += [test for pid, test in self.entered.items() if pid in self.running]
        for crash in self.crashes:
            if crash.error and crash.error.frames:
                loading = crash.pid in self.with_runner
                report.add_failure(_failure(crash.error.frames[0][0], crash.error, collection=loading))
        return report, self.probe


def _failure(test: str, error: _Error | None, *, collection: bool = False) -> Failure:
    if error is None:
        return Failure(test, collection=collection)
    actual, expected = error.sides if len(error.sides) == 2 else (None, None)
    frames = tuple(Frame(*frame) for frame in error.frames)
    failure = Failure(test, error.kind, error.message, "", expected, actual, frames, collection, error.names)
    return replace(failure, source_values=error.innermost)
