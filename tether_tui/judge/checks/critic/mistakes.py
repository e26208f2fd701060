"""Failures that say nothing of the patch, because the test would fail whatever the project's code did."""

import re

from tether_tui.core.gate import Failure
from tether_tui.judge.languages.code import Code, text_of
from tether_tui.judge.languages.declared_tests import declared_tests
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun

_NOT_BEHAVIOUR = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
_UNKNOWN_NAME = ("NameError", "UnboundLocalError", "ReferenceError")
_GIVES_UP = re.compile(
    r"assert (False|0)\b|(\w+\.)*(fail|Fail|FailNow|Fatalf?|Errorf?)\(|(panic|unreachable|todo)!"
    r"|raise |throw |assert(!|\.ok|\.?True|_?true)?\((false|False)\b"
)
_STARTS_A_PROCESS = re.compile(r"subprocess|Popen|\bspawn|\bexec|\bCommand\b")
_MAY_NOT_GET_THERE = re.compile(r"\b(if|try|catch|for|while|match|switch|select|return|with|else)\b")


def is_mistake_in_test(failure: Failure, kinds: FileKinds) -> bool:
    """The test broke before it could judge any behaviour."""
    in_the_test = not failure.frames or kinds.is_test(failure.frames[-1].path)
    return failure.kind in _NOT_BEHAVIOUR or (failure.kind in _UNKNOWN_NAME and in_the_test)


def always_fails(failure: Failure, run: GateRun, path: str) -> bool:
    """It failed on a statement such as `fail()`, which nothing could have kept it from reaching."""
    frame = failure.frames[-1] if failure.frames else None
    if frame is None or frame.path != path or not _GIVES_UP.match(run.sources.line(path, frame.line)):
        return False

    tests = declared_tests(run.sources.code(path))
    lines = next((test.lines for test in tests if frame.line in test.lines), None)
    if lines is None:
        return False
    before = "\n".join(run.sources.line(path, line) for line in range(lines.start, frame.line))
    has_callback = len(re.findall(r"=>|\b(?:function|func|def|fn)\b", before)) > 1
    return not has_callback and not _MAY_NOT_GET_THERE.search(before)


def runs_project_code(failure: Failure, traced: GateRun, path: str, kinds: FileKinds) -> bool:
    """Lines that were seen to run decide. Where the runner cannot tell, the test must name such code."""
    coverage = [seen.probe.line_coverage.get(failure.test, {}) for seen in traced.results]
    seen_to_run = [*(frame.path for frame in failure.frames), *(file for each in coverage for file in each)]
    if kinds.source_code(seen_to_run):
        return True

    sources = traced.sources
    files = sorted(kinds.source_code(sources.paths), key=lambda file: file not in sources.changes)
    code = sources.code(path)
    text = _text_of_test(code, failure, path) if code else sources.text(path)
    words = set(re.findall(r"\w+", text))

    # No probe follows a test into another process, or into a language that Tether cannot parse.
    if code is None or _STARTS_A_PROCESS.search(text):
        names = {part.partition(".")[0] for file in files for part in file.split("/")}
        if "CARGO_BIN_EXE" in text or words & names:
            return True

    is_traced = any(coverage)
    if not is_traced and words & _imported_from_project(sources.text(path)):
        return True

    # A constant is made when its module loads, so a test of one runs no line of the project.
    definitions = (each for other in filter(None, map(sources.code, files)) for each in other.definitions)
    return any(each.name in words and (each.kind == "constant" or not is_traced) for each in definitions)


def _text_of_test(code: Code, failure: Failure, path: str) -> str:
    """The test that failed, with the helpers in its file. All the tests, if it cannot be told which."""
    tests = declared_tests(code)
    lines = [frame.line for frame in failure.frames if frame.path == path]
    own = [test for test in tests if any(line in test.lines for line in lines)] or tests
    helpers = [each for each in code.functions if not any(each.start in test.lines for test in tests)]
    return "\n".join(text_of(node) for node in [*(test.node for test in own), *(h.node for h in helpers)])


def _imported_from_project(text: str) -> set[str]:
    """A JavaScript test chooses its own name for a module's default export."""
    imports = re.findall(r"""\b(?:import|var|let|const)\b([^;'"]*?)(?:from|= *require\() *["']\.""", text)
    return set(re.findall(r"\w+", " ".join(imports)))
