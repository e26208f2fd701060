"""What `cargo test` prints."""

import posixpath
import re

from msgspec.structs import replace

from tether_tui.core.gate import Failure, Frame, TestOutcome
from tether_tui.judge.runners.frames import Locate
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch, Runner

_STARTED = re.compile(r"^running \d+ tests?$", re.MULTILINE)
_BINARY = re.compile(r"^ +(?:Running (?:unittests )?(\S+)|Doc-tests )", re.MULTILINE)
_SUMMARY = re.compile(r"^test result: \w+\. (\d{1,9}) passed;", re.MULTILINE)
_RESULT = re.compile(r"^test (.{1,500}?) \.\.\. (ok|FAILED|ignored)\b", re.MULTILINE)
_SECTION = re.compile(r"^---- (.{1,500}) stdout ----$", re.MULTILINE)
_PANIC = re.compile(r"panicked at (.{1,500}?):(\d{1,7}):\d+:\n")
_THREAD = re.compile(r"thread '(.{1,500}?)' (.*(?:\n(?!thread '|test |failures:).*)*)")
_FRAME = re.compile(r"^ +\d+: (?:.*::)?(.+)\n +at (.{1,500}?):(\d{1,7}):\d+$", re.MULTILINE)
_SIDE = re.compile(r"^ {0,4}(left|right): (.*)$", re.MULTILINE)
_COMPILE_ERROR = re.compile(
    r"^error(?:\[(E\d+)\])?: (.*)\n {1,12}--> (.{1,500}?):(\d{1,7}):\d+$"
    r"(?:(?:\n[ \d]+\|.*){0,6}?\n +\|[ |_-]*\^+[ -]*(.*))?",
    re.MULTILINE,
)
_DOCTEST = re.compile(r"(\S+) - .*\(line (\d{1,7})\)")
_MOVABLE = re.compile(r" \(line \d+\)| - should panic$")
_OUTCOMES: dict[str, TestOutcome] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}


def read_cargo(output: str, locate: Locate) -> Report:
    started, summaries = len(_STARTED.findall(output)), _SUMMARY.findall(output)
    # Any script may print "running 3 tests".
    has_run = summaries or (started and _BINARY.search(output))
    if not has_run and "error: could not compile" not in output:
        return Report()
    report = Report("cargo", cut_short=started != len(summaries))
    binaries = ["", *_BINARY.split(output)]
    for root, text in zip(binaries[::2], binaries[1::2], strict=True):
        for name, word in _RESULT.findall(text):
            test = report.unused_name(_MOVABLE.sub("", name))
            report.record(test, _OUTCOMES[word])
            if path := _file_of(name, root or "", locate):
                report.paths[test] = path
    # With --quiet, a pass is only a dot.
    report.unnamed_passes = max(0, sum(map(int, summaries)) - report.passes)
    sections = _SECTION.split(output)
    for name, text in zip(sections[1::2], sections[2::2], strict=True):
        test = _MOVABLE.sub("", name)
        if test not in report.outcomes:
            report.record(test, "failed")
        failure = _panic(test, text.partition("\nfailures:\n")[0], locate)
        if (doctest := _DOCTEST.match(name)) and (path := locate(doctest[1])):
            # Its panic counts lines from the start of the example.
            failure = replace(failure, frames=(Frame(path, int(doctest[2])),))
        report.add_failure(failure)
    # With --nocapture there are no sections, but a test's thread has its name.
    for test, text in () if sections[1:] else _THREAD.findall(output):
        if f"\n    {test}\n" in output.partition("\nfailures:\n")[2]:
            report.record(test, "failed")
            report.add_failure(_panic(test, text, locate))
    for code, title, name, line, label in dict.fromkeys(_COMPILE_ERROR.findall(output)):
        path, message = locate(name), f"{title}: {label}" if label else title
        frames = (Frame(path, int(line)),) if path else ()
        report.add_failure(Failure(path or name, code or "error", message, frames=frames, collection=True))
    return report


def _file_of(test: str, root: str, locate: Locate) -> str:
    """The file of the innermost module that has one. `root` is the first file of the test's binary."""
    modules, folder = test.split("::")[:-1], posixpath.dirname(root)
    stems = (posixpath.join(folder, *modules[:end]) for end in range(len(modules), 0, -1))
    names = [stem + ending for stem in stems for ending in (".rs", "/mod.rs")]
    return next(filter(None, map(locate, [*names, root])), "") if root else ""


def _panic(test: str, text: str, locate: Locate) -> Failure:
    panic = _PANIC.search(text)
    if panic is None:
        return Failure(test, message=text.strip())
    message = re.split(r"\n(?:note: run with|stack backtrace:| {0,4}left: )", text[panic.end() :])[0]
    sides = dict(_SIDE.findall(text))
    places = [
        (panic[1], panic[2], ""),
        *((name, line, function) for function, name, line in _FRAME.findall(text)),
    ]
    frames = {(path, int(line)): function for name, line, function in places if (path := locate(name))}
    stack = tuple(Frame(*place, function) for place, function in reversed(frames.items()))
    # The harness calls each test through a closure.
    stack = stack[1:] if stack[1:] and stack[0].function.startswith("{") else stack
    # `assert_ne!` has a left and a right too.
    expected, actual = (None, None) if "!=" in message else (sides.get("right"), sides.get("left"))
    return Failure(test, "panic", message.strip(), "", expected, actual, stack)


def _environment(launch: Launch) -> dict[str, str]:
    """A stack for a panic, but none in the errors that tests may compare."""
    return {"RUST_BACKTRACE": "1", "RUST_LIB_BACKTRACE": "0"} if "cargo" in launch.words else {}


def _setup(launch: Launch) -> str:
    if "cargo" not in launch.words:
        return ""
    return 'export PATH="$TETHER_PROBE/tether_probe/verbose:$PATH"; '


CARGO = Runner(
    "cargo",
    programs=("cargo",),
    guess=lambda project: "cargo test" if (project / "Cargo.toml").is_file() else None,
    environment=_environment,
    setup=_setup,
    read=read_cargo,
    is_compiled=True,
    settings=(".cargo/*", "nextest.toml"),
    settings_if_used=("clippy.toml", ".clippy.toml"),
    sections={
        "Cargo.toml": (
            *("test", "package.autotests", "profile.test", "lib.test", "lib.doctest", "lib.harness"),
            *("profile.dev.overflow-checks", "profile.dev.debug-assertions", "workspace.default-members"),
        )
    },
)
