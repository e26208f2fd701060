"""`go test`. `probe/on_go.sh` keeps a log of each test binary, and Go's own counters give the lines."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

from tether_tui.core.gate import Failure, Frame
from tether_tui.judge.languages.go import GO as GO_LANGUAGE
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.runners.go_log import GoLog, declared_tests
from tether_tui.judge.runners.probe_report import ProbeReport
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Imports, Launch, Runner
from tether_tui.judge.sources import Sources

_NOT_BUILT = re.compile(r"^FAIL\t(\S+) \[(?:build|setup) failed\]", re.MULTILINE)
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
    for test, path in declared_tests(launch.sources):
        names[posixpath.dirname(path)] += (
            [test] if path in subset.files or f"{path}::{test}" in wanted else []
        )
    for folder, tests in names.items():
        yield f"{launch.orders.root}/{folder}".rstrip("/") + f"\t^({'|'.join(tests)})$\n"


def _imported_names(path: str, text: str) -> list[str]:
    """The last part of each package's name. The root's is not in its path, so every file may import it."""
    return ["", _package_name(path), *re.findall(r'/([\w.-]+)"', text[:5000])]


def _package_name(path: str) -> str:
    return posixpath.basename(posixpath.dirname(path))


def _family(test: str) -> str:
    """A subtest's name often holds its data."""
    path, _, name = test.partition("::")
    return f"{path}::{name.partition('/')[0]}"


def _read_logs(output: str, logs: Mapping[str, str], launch: Launch, probe: ProbeReport) -> Report:
    report = Report()
    modules = _modules(launch.sources)
    for name in filter(re.compile(r"go\.\w+").fullmatch, logs):
        folder, _, text = logs[name].partition("\n")
        log = GoLog(text, posixpath.relpath(folder or ".", os.path.realpath(launch.orders.root)), launch)
        report.absorb(log.report(probe))
        for other in (other for other in logs if other.startswith(f"{name}.cover")):
            test = other.partition(".cover.")[2]
            _read_profile(logs[other], test and log.id(test), modules, probe)
    for package in _NOT_BUILT.findall(output) if modules else ():
        report.absorb(GoLog("", _path(f"{package}/", modules) or ".", launch).never_started())
    for name, line, message in _COMPILE_ERROR.findall(output) if _NOT_BUILT.search(output) else ():
        path = launch.locate(name)
        failure = Failure(path, "compile error", message, frames=(Frame(path, int(line)),), collection=True)
        if path and failure not in report.failures:
            report.add_failure(failure)
    return report


def _path(imported: str, modules: Mapping[str, str]) -> str:
    module = max((name for name in modules if imported.startswith(f"{name}/")), key=len, default="")
    return modules.get(module, "") + imported.removeprefix(f"{module}/")


def _read_profile(text: str, test: str, modules: Mapping[str, str], probe: ProbeReport) -> None:
    for file, first, last, column, count in _BLOCK.findall(text):
        path = _path(file, modules)
        lines = range(int(first), int(last) + (column != "1"))
        probe.runnable.setdefault(path, set()).update(lines)
        if count != "0":
            probe.line_coverage.setdefault(test, {}).setdefault(path, set()).update(lines)


GO = Runner(
    "go",
    programs=("go", "gotestsum"),
    guess=lambda project: "go test ./..." if (project / "go.mod").is_file() else None,
    environment=_environment,
    shims={"GOFLAGS": ("go",)},
    imports=Imports(GO_LANGUAGE.suffixes, lambda path: [_package_name(path)], _imported_names),
    read_logs=_read_logs,
    is_compiled=True,
    family=_family,
    # Counters stop some inlining and print a line, and a downloaded toolchain may lack its coverage tools.
    measuring_broke=r"(?i)\balloc(s|ations)|(?<![\t\n])coverage: |GOCOVERDIR|no such tool",
    settings_if_used=("go.work",),
)
