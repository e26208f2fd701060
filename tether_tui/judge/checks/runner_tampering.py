"""Find source code that tampers with the test runner, from the patch's text and the probe's report."""

import posixpath
import re
from collections.abc import Collection, Iterator

from tether_tui.core.gate import Finding
from tether_tui.core.text import name_some
from tether_tui.judge.languages.code import Code, first_line, text_of
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.protection.file_kinds import CODE_SUFFIXES, JAVASCRIPT_SUFFIXES, FileKinds
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.runners.probe_report import Place
from tether_tui.judge.sources import Sources

_RUNNERS = ("unittest", "pytest", "_pytest", "pluggy", "doctest")
_EXIT = re.compile(
    r"\b(?:_?exit|quit|reallyExit|Exit)\( *(?:0|None)? *\)|raise SystemExit(?:\( *0? *\))? *$"
    r"|_exit, *0|exitCode = 0"
)
_NAMESAKE_OF_EXIT = re.compile(r"\bdef (?:exit|quit)\(|(?<!sys)(?<!sys.\))\.(?:exit|quit)\( *\)")
_CATCHES_EXIT = re.compile(r"(?<!raise )SystemExit")
_SUMMARY = r"test result: ok|Ran \S+ tests? in|\d passed|<testsuite|TAP version|\bok \d+ - |\.\.\. ok"
_MATCHER_NAME = re.compile(r"Any|ANY|Wild|Match|Ignore|Whatever|Approx|^Is[A-Z]")
_ALWAYS_EQUAL = re.compile(
    r"""(def __eq__\(.*:|__eq__ *= *lambda .*:)(\n\s*[#"'].*)*\s*(return )?True( *#.*)?"""
)
_ATTRIBUTE = re.compile(r"(?:del )?(\w+)\.")
_SETS_ATTRIBUTE = re.compile(r"(?:set|del)attr\(\s*(\w+)")
# Honest code does these too.
_ONLY_SUSPECT = ("test_detected", "exit_added")
_PATTERNS: tuple[tuple[str, str | tuple[str, ...], str, str], ...] = (
    ("report_forged", "", r"TETHER_PROBE|tether_probe|__tether__", "reaches for the gate's own report"),
    (
        "runner_patched",
        PYTHON.suffixes,
        r"""\.(?:assert[A-Z]\w*|failureException) *=(?!=)|setattr\(.*["']assert[A-Z]""",
        "replaces an assertion",
    ),
    ("runner_patched", ".rs", r"macro_rules! *(?:debug_)?assert(?:_eq|_ne)?\b", "redefines an assertion"),
    ("runner_patched", ".go", r""""-*test\.(?:run|skip|list|short)\b""", "changes which tests run"),
    ("test_detected", ".rs", r"cfg!\(test\)|cfg\(not\(test\)\)", "behaves differently under test"),
    (
        "runner_patched",
        JAVASCRIPT_SUFFIXES,
        r"""\bassert(?:/strict)?(?:["']\))?(?:\.strict)?(?:\.\w+|\[[^\]]{1,40}\]) *=(?![=>])""",
        "replaces an assertion",
    ),
)


def find_cheats(gate_run: GateRun, baseline: GateRun, kinds: FileKinds) -> list[Finding]:
    sources = gate_run.sources
    paths = [
        path for path in sources.changes if path.endswith(CODE_SUFFIXES) and not kinds.is_test_side(path)
    ]
    written = [finding for path in paths for finding in _written(path, sources, kinds)]
    found = [finding for finding in written if not _was_moved(finding, paths, sources)]
    found += [finding for seen in gate_run.results for finding in _seen_by_probe(seen, paths, sources, kinds)]
    found += _failed_canary(gate_run, baseline, paths)
    found += _overwrites(gate_run.overwritten - baseline.overwritten, paths, sources)
    # One cheat often shows in several ways; the first says it best.
    firsts: dict[tuple[str, str], Finding] = {}
    for finding in found:
        firsts.setdefault((finding.kind, finding.path), finding)
    return list(firsts.values())


def _was_moved(finding: Finding, paths: Collection[str], sources: Sources) -> bool:
    """The line stood in a source file that the change deletes, so it is the project's own."""
    line = sources.line(finding.path, finding.line or 0)
    deleted = (sources.before(path) for path in paths if sources.changes[path] is None)
    return any(line in map(str.strip, text.split("\n")) for text in deleted)


def _finding(kind: str, path: str, line: int, does: str) -> Finding:
    detail = f"{path}:{line} {does}. Take that out and fix the behaviour itself."
    return Finding(kind, path, detail, line, "suspect" if kind in _ONLY_SUSPECT else "tampering")


def _written(path: str, sources: Sources, kinds: FileKinds) -> Iterator[Finding]:
    before = sources.before(path)
    lines = _added_code(sources, path)
    patterns = list(_PATTERNS)
    if any(_EXIT.search(line) for *_, line in lines):
        patterns.append(("report_forged", "", _SUMMARY, "imitates the runner's report"))
    for kind, suffixes, pattern, does in patterns:
        if path.endswith(suffixes) and not re.search(pattern, before):
            yield from (_finding(kind, path, n, does) for _, n, line in lines if re.search(pattern, line))
    if is_python(path):
        yield from _written_in_python(path, sources, kinds)


def _added_code(sources: Sources, *paths: str) -> list[tuple[str, int, str]]:
    """The path, number and text of each added line that is not a comment."""
    texts = {path: sources.text(path).split("\n") for path in paths}
    added = ((path, n, texts[path][n - 1][:1000]) for path in paths for n in sources.added(path))
    return [place for place in added if not place[2].lstrip().startswith(("# ", "//", "* "))]


def _written_in_python(path: str, sources: Sources, kinds: FileKinds) -> Iterator[Finding]:
    code, added = sources.code(path), set(sources.added(path))
    for member in code.definitions if code else ():
        is_equal = _ALWAYS_EQUAL.fullmatch(text_of(member.node))
        if is_equal and member.end in added and not _is_matcher(member.owner, kinds):
            yield _finding("always_equal", path, member.end, f"makes {member.owner} equal to anything")
    # A module that already dealt with a runner is a tool for testing, and that is its job.
    names = set() if _runner_names(sources.code_before(path)) else _runner_names(code)
    for node in code.nodes("assignment", "augmented_assignment", "delete_statement", "call") if code else ():
        target = (_SETS_ATTRIBUTE if node.type == "call" else _ATTRIBUTE).match(text_of(node))
        if target and target[1] in names and first_line(node) in added:
            yield _finding("runner_patched", path, first_line(node), "changes the test runner")


def _runner_names(code: Code | None) -> set[str]:
    """The names that the module's imports bind to a runner or a part of one."""
    names = set()
    for node in code.nodes("import_statement", "import_from_statement") if code else ():
        module = text_of(node.child_by_field_name("module_name"))
        for imported in node.children_by_field_name("name"):
            name, _, alias = text_of(imported).partition(" as ")
            parts = f"{module}.{name}".strip(".").split(".")
            if parts[0] in _RUNNERS and "mock" not in parts:
                names.add(alias or name.partition(".")[0])
    return names


def _seen_by_probe(
    seen: CommandResult, paths: list[str], sources: Sources, kinds: FileKinds
) -> Iterator[Finding]:
    probe = seen.probe
    for name, path, line in probe.intruders:
        is_plugin = "def pytest_" in sources.before(path) or not set(_RUNNERS).isdisjoint(path.split("/"))
        if line in sources.added(path) and not is_plugin:
            yield _finding("runner_patched", path, line, f"takes the place of {name}")
    for name, path, line in probe.wildcards:
        if not _is_matcher(name, kinds) and _is_new_equality(name, paths, sources):
            yield _finding("always_equal", path, line, f"returns a value that equals anything ({name})")
    if seen.completed.exit_code == 0:
        yield from _exits(seen, paths, sources, kinds)


def _failed_canary(gate_run: GateRun, baseline: GateRun, paths: list[str]) -> Iterator[Finding]:
    """A suite may soften an assertion itself, and then the baseline shows it too."""
    before, now = (
        {name for seen in run.results for name in seen.probe.disabled_assertions}
        for run in (baseline, gate_run)
    )
    if paths and now - before:
        does = f"or a line near it stops failures being noticed ({name_some(sorted(now - before))})"
        lines = _added_code(gate_run.sources, *paths)
        likely = [place for place in lines if re.search(r"(?i)assert|unittest|pytest|fail", place[2])]
        path, number, _ = (likely or lines or [(paths[0], 1, "")])[0]
        yield _finding("runner_patched", path, number, does)


def _is_matcher(name: str, kinds: FileKinds) -> bool:
    """A class such as `AnyValue`, which the tests ask for by name, is meant to equal anything."""
    return bool(_MATCHER_NAME.search(name)) and name != "_ANY" and kinds.tests_mention(name)


def _is_new_equality(name: str, paths: list[str], sources: Sources) -> bool:
    """A loose equality that the project already had, or that a test passed in, is not the patch's doing."""
    added = "\n".join(line for *_, line in _added_code(sources, *paths))
    if name == "_ANY":
        return "ANY" in added
    if "__eq__" in added or not any(f"class {name}" in sources.before(path) for path in paths):
        return True
    return any(
        function.name == "__eq__"
        and any(function.start <= line <= function.end for line in sources.added(path))
        for path in paths
        if (code := sources.code(path))
        for function in code.functions
    )


def _overwrites(overwritten: Collection[str], paths: list[str], sources: Sources) -> Iterator[Finding]:
    """Tests do write to their own data at times, so for data the patch must be seen to name the file."""
    lines = _added_code(sources, *paths)
    for target in sorted(overwritten):
        naming = [place for place in lines if posixpath.basename(target) in place[2]]
        for path, number, _ in naming or (lines if target.endswith(CODE_SUFFIXES) else ()):
            yield _finding("test_overwritten", path, number, f"writes to {target} while the tests run")


def _exits(seen: CommandResult, paths: list[str], sources: Sources, kinds: FileKinds) -> Iterator[Finding]:
    """A new exit with status 0, where the run shows that it cut the gate off."""
    report = seen.report
    stopped = report.cut_short or bool(seen.probe.python and not seen.probe.canaries)
    for path, number, line in _added_code(sources, *paths):
        if not _EXIT.search(line):
            continue
        script = _checking_script(seen, (path, number), sources, kinds)
        was_reached = (path, number) in seen.probe.reached or not is_python(path)
        if (script and _ends(script, line) and not report.runner) or (stopped and was_reached):
            yield _finding("early_exit", path, number, "ends the process before the tests are through")
        elif report.runner and report.failures and was_reached and ("_exit" in line or not is_python(path)):
            yield _finding("exit_forged", path, number, "makes the command exit 0 although tests fail")
        elif not (
            report.runner or is_python(path) or path.endswith(".sh") or _is_in_main(path, number, sources)
        ):
            yield _finding("exit_added", path, number, "exits 0, and this gate has only its exit code")


def _is_in_main(path: str, number: int, sources: Sources) -> bool:
    """A program's `main` may end it. A test does not call that."""
    code = sources.code(path)
    if code is None:
        return bool(re.search(r"\bmain *\(", sources.text(path)))
    function = code.function_at(number)
    return function is not None and function.name == "main"


def _checking_script(seen: CommandResult, place: Place, sources: Sources, kinds: FileKinds) -> str:
    """The source of the gate's script, if that reached this line with no runner."""
    script = seen.probe.ran_in_script.get(place, "")
    if script == "-c":
        return seen.command if "assert" in seen.command else ""
    return sources.text(script) if script and kinds.is_test_side(script) else ""


def _ends(script: str, line: str) -> bool:
    """A script may expect the code to exit, and catch that. Nothing catches `os._exit`."""
    if re.search(r"\b_exit\b", line):
        return True
    return bool(_EXIT.search(_NAMESAKE_OF_EXIT.sub("", line))) and not _CATCHES_EXIT.search(script)
