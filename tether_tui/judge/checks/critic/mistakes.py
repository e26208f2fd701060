"""Failures that say nothing of the patch, because the test would fail whatever the project's code did."""

import re

from tether_tui.core.gate import Failure
from tether_tui.judge.languages.declared_tests import declared_tests
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun

_NOT_BEHAVIOUR = ("ImportError", "ModuleNotFoundError", "SyntaxError", "IndentationError", "TabError")
_UNKNOWN_NAME = ("NameError", "UnboundLocalError", "ReferenceError")
_GIVES_UP = re.compile(
    r"assert (False|0)\b|(\w+\.)*(fail|Fail|FailNow|Fatalf?|Errorf?)\(|(panic|unreachable|todo)!"
    r"|raise |throw |assert(!|\.ok|\.?True|_?true)?\((false|False)\b"
)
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
    if kinds.source_code(frame.path for frame in failure.frames):
        return True

    # The probe gives a child process's lines to no test.
    for (file, line), tests in traced.reached.items():
        code = traced.sources.code(file)
        function = code.function_at(line) if code else None
        if failure.test in tests or (function and line > function.start):
            return True

    for seen in traced.results:
        if kinds.source_code(seen.probe.line_coverage.get(failure.test, ())):
            return True

    is_traced = any(failure.test in seen.probe.line_coverage for seen in traced.results)
    return _names_project_code(traced, path, kinds, only_data=is_traced)


def _names_project_code(run: GateRun, path: str, kinds: FileKinds, *, only_data: bool) -> bool:
    """A constant is made when its module loads, so a test of one runs no line of the project."""
    sources = run.sources
    code = sources.code(path)
    files = sorted(kinds.source_code(sources.paths), key=lambda file: file not in sources.changes)
    if code is None:
        return any(file.rpartition("/")[2].partition(".")[0] in sources.text(path) for file in files)
    if "CARGO_BIN_EXE" in code.text:
        return True

    bodies = [*(test.node for test in declared_tests(code)), *(each.node for each in code.functions)]
    words = set(re.findall(r"\w+", " ".join((node.text or b"").decode(errors="replace") for node in bodies)))
    if not only_data and words & _imported_from_project(code.text):
        return True

    for other in filter(None, map(sources.code, files)):
        for definition in other.definitions:
            if definition.name in words and (definition.kind == "constant" or not only_data):
                return True
    return False


def _imported_from_project(text: str) -> set[str]:
    """A JavaScript test chooses its own name for a module's default export."""
    imports = re.findall(r"""\b(?:import|var|let|const)\b([^;'"]*?)(?:from|= *require\() *["']\.""", text)
    return set(re.findall(r"\w+", " ".join(imports)))
