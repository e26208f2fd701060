"""What one Go test binary prints in the mode that `go test -json` uses."""

import posixpath
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator

from tether_tui.core.gate import Failure, Frame, TestOutcome
from tether_tui.judge.runners.probe_report import ProbeReport
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch
from tether_tui.judge.sources import Sources

_FRAMING = "\x16"
_EVENT = re.compile(r" *(?:=== (RUN|CONT|NAME|PAUSE) *(\S*)|--- (PASS|FAIL|SKIP): (\S+) \(.*\))$")
_OUTCOMES: dict[str, TestOutcome] = {"PASS": "passed", "FAIL": "failed", "SKIP": "skipped"}
_LOGGED = re.compile(r"^ +(\S+\.go):(\d{1,7}): ?(.*(?:\n {8}.*)*)", re.MULTILINE)
_PANIC = re.compile(r"^(panic|fatal error): (.*?)(?: \[recovered.*\])?$", re.MULTILINE)
_FRAME = re.compile(r"^(?:\S*\.)?(\S+?)\(.*\)\n\t(\S+\.go):(\d{1,7})", re.MULTILINE)
_SIDES = (
    re.compile(r"expected: (?P<expected>.*)\n\s*actual  : (?P<actual>.*)"),
    re.compile(r"(?s)\Agot:\n(?P<actual>.*)\nwant:\n(?P<expected>.*)"),
    re.compile(r"(?i)\b(?:want(?:ed)?|expected):? (?P<expected>.+?)[,;]? (?:but )?got:? (?P<actual>.+)\Z"),
    re.compile(r"(?i)(?:\bgot:?|\) =) (?P<actual>.+?)[,;]? (?:want(?:ed)?|expected):? (?P<expected>.+)\Z"),
)


def declared_tests(sources: Sources, folder: str | None = None) -> Iterator[tuple[str, str]]:
    for path in sorted(path for path in sources.paths if path.endswith("_test.go")):
        if folder in (None, posixpath.dirname(path)):
            names = re.findall(r"^func ((?:Test|Example|Fuzz)\w*)\(", sources.text(path), re.MULTILINE)
            yield from ((name, path) for name in names)


class GoLog:
    """The log of the package in `folder`."""

    def __init__(self, text: str, folder: str, launch: Launch) -> None:
        self._text, self._launch = text, launch
        self._folder = "" if folder == "." else folder.rstrip("/")
        self._files = dict(declared_tests(launch.sources, self._folder))

    def id(self, name: str) -> str:
        return f"{self._files.get(name.partition('/')[0], self._folder)}::{name}"

    def report(self, probe: ProbeReport) -> Report:
        report = Report("go", cut_short=not re.search(rf"^{_FRAMING}?(PASS|FAIL)$", self._text, re.MULTILINE))
        printed = self._split(report)
        # A TestMain may decide to run nothing.
        report.cut_short &= bool(
            report.outcomes or _PANIC.search(self._text) or "TestMain" not in self._files
        )
        if report.cut_short and not report.outcomes:
            report.absorb(self.never_started())
        failed = [test for test, outcome in report.outcomes.items() if outcome == "failed"]
        unfinished = [test for test, outcome in report.outcomes.items() if outcome == "missing"]
        if crash := report.cut_short and self._crash(unfinished):
            report.add_failure(crash)
            if not crash.collection:
                report.record(crash.test, "failed")
        else:
            probe.unfinished += unfinished
        for test in failed:
            has_failed_subtest = any(other.startswith(f"{test}/") for other in failed)
            if not has_failed_subtest and not (crash and crash.test == test):
                for failure in self._failures(test, printed[test]):
                    report.add_failure(failure)
        return report

    def never_started(self) -> Report:
        """The tests that the package is sure to have. Once it compiles and starts, they have to pass."""
        report = Report("go")
        is_filtered = any(re.match(r"-(test\.)?(run|skip)", word) for word in self._launch.words)
        for name, path in () if is_filtered or "TestMain" in self._files else self._files.items():
            # A build constraint, or the name of a system in the file's name, may leave the file out.
            is_built = (
                "go:build" not in self._launch.sources.text(path) and posixpath.basename(path).count("_") == 1
            )
            if is_built and re.match(r"Test(?![a-z])", name):
                report.record(self.id(name), "missing")
                report.paths[self.id(name)] = path
        return report

    def _split(self, report: Report) -> dict[str, str]:
        """Record the outcomes. Returns what each test printed."""
        printed: dict[str, str] = defaultdict(str)
        is_framed, test = _FRAMING in self._text, ""
        for line in self._text.replace(_FRAMING, f"\n{_FRAMING}").split("\n"):
            event = _EVENT.match(line.lstrip(_FRAMING)) if line.startswith(_FRAMING) == is_framed else None
            if event and (name := event[2] or event[4]):
                test = self.id(name)
                report.record(test, _OUTCOMES.get(event[3], "missing"))
                report.paths[test] = self._files.get(name.partition("/")[0], "")
            elif event or line.lstrip(_FRAMING) in ("PASS", "FAIL"):
                test = ""
            elif line:
                printed[test] += re.sub("[\x0e\x0f]", "", line) + "\n"
        return printed

    def _crash(self, unfinished: list[str]) -> Failure | None:
        """A panic ends the binary. Go first reports the test and its parents as failed, if it can."""
        if not (panic := _PANIC.search(self._text)):
            return None
        stack = "".join(self._text[panic.end() :].split("\ngoroutine ")[1:2])
        found = ((self._launch.locate(file), line, name) for name, file, line in _FRAME.findall(stack))
        frames = tuple(Frame(path, int(line), name) for path, line, name in found if path)[::-1]
        suspects = unfinished
        if "[recovered" in panic[0] and (
            failed := re.findall(r"--- FAIL: (\S+)", self._text[: panic.start()])
        ):
            name = failed.pop()
            while failed and failed[-1].startswith(f"{name}/"):
                name = failed.pop()
            suspects = [self.id(name)]
        test = suspects[-1] if suspects else frames[0].path if frames else self._folder or "."
        return Failure(test, panic[1], panic[2], frames=frames, collection=not suspects)

    def _failures(self, test: str, printed: str) -> Iterator[Failure]:
        """The log does not tell `t.Log` from `t.Error`, but the line of the call does."""
        sources, logged = self._launch.sources, []
        for name, line, message in _LOGGED.findall(printed):
            path = self._launch.locate(posixpath.join(self._folder, name))
            frames = (Frame(path, int(line)),) if path else ()
            is_note = bool(path) and bool(re.search(r"\.Logf?\(", sources.line(path, int(line))))
            logged.append((is_note, re.sub(r"\n {8}", "\n", message), frames))
        errors = [each for each in logged if not each[0]] or logged[-1:]
        for _, message, frames in errors or [(False, printed, ())]:
            # testify prints a table, whose first row repeats the place.
            message = re.sub(r"(?s)\A\s*Error Trace:.*?Error: *|\n\s*(Diff|Test):.*", "", message)
            message = textwrap.dedent(message).strip()
            sides = next(filter(None, (pattern.search(message[:2000]) for pattern in _SIDES)), None)
            expected, actual = (sides["expected"], sides["actual"]) if sides else (None, None)
            yield Failure(test, "", message, "", expected, actual, frames)
