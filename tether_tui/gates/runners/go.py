"""`go test`. `probe/on_go.sh` keeps a log of each test binary, and Go's own counters give the lines."""

import os
import posixpath
import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from tether_tui.core.gate import Failure, Frame, TestOutcome
from tether_tui.gates.runners.frames import Locate
from tether_tui.gates.runners.probe_report import ProbeReport
from tether_tui.gates.runners.report import Report
from tether_tui.gates.runners.runner import Imports, Launch, Runner
from tether_tui.gates.sources import Sources
from tether_tui.languages.go import GO as GO_LANGUAGE
from tether_tui.languages.table import language_of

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
_COMPILE_ERROR = re.compile(
    r"^(?:\S.{0,500}?: )??(\S+\.go):(\d{1,7})(?::\d+)?: (.*(?:\n\t.*)*)", re.MULTILINE
)
_BLOCK = re.compile(r"^(.+):(\d{1,7})\.\d+,(\d{1,7})\.(\d+) [1-9]\d* (\d+)$", re.MULTILINE)
# -cover in GOFLAGS would also change what these build or analyse.
_BUILDS_TOO = frozenset({"build", "install", "run", "generate", "golangci-lint", "staticcheck"})


def _environment(launch: Launch) -> dict[str, str]:
    modules = _modules(launch.sources)
    if not modules or re.search(r"\s", str(launch.folder)):
        return {}
    # A cached result would not start the test binary.
    flags = f"-count=1 -exec={launch.folder}/tether_probe/on_go.sh "
    packages = _measured_packages(launch, modules)
    flags += f"-coverpkg={','.join(sorted(packages))} " if packages else ""
    cover = "" if not packages else "each" if launch.orders.line_coverage else "all"
    (launch.folder / "go-subset").write_text("".join(_subset(launch)))
    own = os.environ.get("GOFLAGS", "")
    return {
        "GOFLAGS": flags + own,
        "TETHER_GOFLAGS": flags,
        "TETHER_USER_GOFLAGS": own,
        "TETHER_GO_COVER": cover,
    }


def _measured_packages(launch: Launch, modules: Mapping[str, str]) -> set[str]:
    if launch.words & _BUILDS_TOO or any(word.startswith("-cover") for word in launch.words):
        return set()
    if launch.orders.line_coverage:
        return {f"{name}/..." for name in modules}
    changed = {_package(path, modules) for path in launch.orders.watched if language_of(path) is GO_LANGUAGE}
    # `unsafe` has no code to count, but it gets the counters' own library into the build cache.
    return changed or ({"unsafe"} if launch.orders.rewrite else set())


def _modules(sources: Sources) -> dict[str, str]:
    """The folder of each module, by its name."""
    files = (path for path in sources.paths if posixpath.basename(path) == "go.mod")
    found = ((re.search(r'^module\s+"?([^\s"]+)', sources.text(path), re.MULTILINE), path) for path in files)
    return {name[1]: path.removesuffix("go.mod") for name, path in found if name}


def _package(path: str, modules: Mapping[str, str]) -> str:
    name = max(modules, key=lambda name: len(modules[name]) if path.startswith(modules[name]) else -1)
    return posixpath.dirname(f"{name}/{path.removeprefix(modules[name])}")


def _subset(launch: Launch) -> Iterator[str]:
    """For each package, a line with its folder and the pattern of the tests to run there."""
    subset = launch.orders.subset
    if not subset or subset.nodes:
        return
    wanted = set(map(_family, subset.tests))
    names: dict[str, list[str]] = defaultdict(list)
    for test, path in _declared(launch.sources):
        names[posixpath.dirname(path)] += (
            [test] if path in subset.files or f"{path}::{test}" in wanted else []
        )
    for folder, tests in names.items():
        yield f"{launch.orders.root}/{folder}".rstrip("/") + f"\t^({'|'.join(tests)})$\n"


def _declared(sources: Sources, folder: str | None = None) -> Iterator[tuple[str, str]]:
    for path in sorted(path for path in sources.paths if path.endswith("_test.go")):
        if folder in (None, posixpath.dirname(path)):
            names = re.findall(r"^func ((?:Test|Example|Fuzz)\w*)\(", sources.text(path), re.MULTILINE)
            yield from ((name, path) for name in names)


def _imported_names(path: str, text: str) -> list[str]:
    """The last part of each package's name. The root's is not in its path, so every file may import it."""
    return ["", _package_name(path), *re.findall(r'/([\w.-]+)"', text[:5000])]


def _package_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def _family(test: str) -> str:
    """A subtest's name often holds its data."""
    path, _, name = test.partition("::")
    return f"{path}::{name.partition('/')[0]}"


def _read_logs(logs: Mapping[str, str], launch: Launch, probe: ProbeReport) -> Report:
    report = Report()
    modules = _modules(launch.sources)
    for name, text in logs.items():
        if re.fullmatch(r"go\.\w+", name):
            log = _Log(text, launch)
            report.absorb(log.report(probe))
            for other in (other for other in logs if other.startswith(f"{name}.cover")):
                test = other.partition(".cover.")[2]
                _read_profile(logs[other], test and log.id(test), modules, probe)
    return report


def _read_profile(text: str, test: str, modules: Mapping[str, str], probe: ProbeReport) -> None:
    for file, first, last, column, count in _BLOCK.findall(text):
        module = max((name for name in modules if file.startswith(f"{name}/")), key=len, default="")
        path = modules.get(module, "") + file.removeprefix(f"{module}/")
        lines = range(int(first), int(last) + (column != "1"))
        probe.runnable.setdefault(path, set()).update(lines)
        if count != "0":
            probe.line_coverage.setdefault(test, {}).setdefault(path, set()).update(lines)


class _Log:
    """What one test binary printed, after a line with its folder."""

    def __init__(self, text: str, launch: Launch) -> None:
        folder, _, self._text = text.partition("\n")
        self._launch = launch
        self._folder = posixpath.relpath(folder or ".", os.path.realpath(launch.orders.root)).removeprefix(
            "."
        )

    @cached_property
    def _files(self) -> dict[str, str]:
        return dict(_declared(self._launch.sources, self._folder))

    def id(self, name: str) -> str:
        return f"{self._files.get(name.partition('/')[0], self._folder)}::{name}"

    def report(self, probe: ProbeReport) -> Report:
        report = Report("go", cut_short=not re.search(rf"^{_FRAMING}?(PASS|FAIL)$", self._text, re.MULTILINE))
        printed = self._split(report)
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


def read_go(output: str, locate: Locate) -> Report:
    """Compile errors, which no test binary reports."""
    if not re.search(r"^FAIL\t.* \[(build|setup) failed\]", output, re.MULTILINE):
        return Report()
    report = Report("go")
    for name, line, message in dict.fromkeys(_COMPILE_ERROR.findall(output)):
        if path := locate(name):
            frames = (Frame(path, int(line)),)
            report.add_failure(Failure(path, "compile error", message, frames=frames, collection=True))
    return report


GO = Runner(
    "go",
    programs=("go", "gotestsum"),
    guess=lambda project: "go test ./..." if (project / "go.mod").is_file() else None,
    environment=_environment,
    shims={"GOFLAGS": ("go",)},
    imports=Imports(GO_LANGUAGE.suffixes, lambda path: [_package_name(path)], _imported_names),
    read=read_go,
    read_logs=_read_logs,
    is_compiled=True,
    family=_family,
    # Counters stop some inlining, and a toolchain that Go downloaded may lack its coverage tools.
    measuring_broke=r"(?i)\balloc(s|ations)|no such tool",
    settings_if_used=("go.work",),
)
