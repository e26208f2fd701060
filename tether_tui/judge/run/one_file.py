"""Run the tests of one new file, and as few others as the runner allows."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tether_tui.core.files import Changes
from tether_tui.core.gate import Failure
from tether_tui.core.text import printable
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.run.execute import GateRun, Subset
from tether_tui.judge.run.named_tests import python_command
from tether_tui.judge.runners.frames import printed_frames
from tether_tui.judge.runners.javascript import SUFFIXES
from tether_tui.judge.runners.log import trimmed_log

if TYPE_CHECKING:
    from tether_tui.judge.gate import Gate

_LEAST_USUAL_SECONDS = 3.0
"""A busy machine must not make a quick test look endless."""
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^\s;&|]+""")
_ERROR_LINE = re.compile(r"^(\w*(?:Error|Exception))\b:? *(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Way:
    """Commands that may run the file."""

    commands: tuple[str, ...]
    is_aimed: bool = True
    """They name the file, so a result that names no file is its own."""


@dataclass
class FileRun:
    run: GateRun
    passed: list[str] = field(default_factory=list)
    failures: dict[str, Failure] = field(default_factory=dict)
    load_error: Failure | None = None

    @property
    def has_run(self) -> bool:
        return bool(self.passed or self.failures)

    @property
    def output(self) -> str:
        return trimmed_log("\n".join(seen.completed.output for seen in self.run.results))


class FileRunner:
    """`known` is a whole run of the gate without the file, which shows the runners and their other tests."""

    def __init__(self, gate: "Gate", known: GateRun) -> None:
        self._gate = gate
        self._known = known
        self._suites = [seen for seen in known.results if seen.report.runner]

    @property
    def can_run(self) -> bool:
        return bool(self._suites)

    async def find_way(self, changes: Changes, path: str) -> tuple[Way, FileRun] | None:
        """The first way in which the file runs, or fails to load. Failing that, the last that was tried."""
        found = None
        for way in self._ways(path):
            result = await self.run(way, changes, path)
            found = (way, result)
            if result.has_run or result.load_error:
                break
        return found

    async def run(
        self, way: Way, changes: Changes, path: str, *, attempt: int = 0, trace: bool = False
    ) -> FileRun:
        run = await self._gate.trials.experiment(
            changes,
            Subset(files=[path]),
            commands=way.commands,
            attempt=attempt,
            usual_seconds=max(self._known.seconds, _LEAST_USUAL_SECONDS),
            trace=trace,
        )
        return self._read(run, way, path)

    def command_for(self, path: str) -> str:
        """What a person would type to run the file."""
        aimed = (way for way in self._ways(path) if way.is_aimed)
        way = next(aimed, None) or Way(tuple(seen.command for seen in self._suites))
        return " && ".join(way.commands)

    def _ways(self, path: str) -> Iterator[Way]:
        """The gate's own commands go first, since they know what the tests need."""
        commands = [seen.command for seen in self._suites]
        if path.endswith(".rs"):
            yield from self._with_cargo(commands, path)
            return

        # Node's own runner starts a process for each file, so its probe cannot leave any out.
        with_node = [seen.command for seen in self._suites if seen.report.runner == "node"]
        probed = tuple(seen.command for seen in self._suites if seen.is_probed)
        if probed and not (with_node and self._gate.is_slow):
            yield Way(probed, is_aimed=False)

        for command in commands:
            if (aimed := self._aimed_at(command, path)) != command:
                yield Way((aimed,))
            elif command in with_node:
                separator = "-- " if "npm " in command else ""
                yield Way((f"{command} {separator}{shlex.quote(path)}",))

        if direct := self._direct_command(path):
            yield Way((direct,))
        if not probed and not self._gate.is_slow:
            yield Way(tuple(commands), is_aimed=False)

    def _aimed_at(self, command: str, path: str) -> str:
        """The command with `path` in place of the tests that it names."""
        kinds = self._gate.kinds
        suffix = posixpath.splitext(path)[1]
        tests = [each for each in kinds.test_side_files if each.endswith(suffix) and kinds.is_test(each)]
        replacements = iter([shlex.quote(path)])

        def swap(word: re.Match[str]) -> str:
            pattern = word[0].strip("'\"").removeprefix("./").replace("**/", "").partition("::")[0]
            is_excluded = re.search(r"--(exclude|ignore|deselect|require|import) +$", command[: word.start()])
            if is_excluded or not fnmatch.filter(tests, pattern):
                return word[0]
            return next(replacements, "")

        return _WORD.sub(swap, command)

    def _direct_command(self, path: str) -> str:
        runners = {seen.report.runner for seen in self._suites}
        if is_python(path):
            return python_command(self._known, [path]) or ""
        if path.endswith(".go"):
            return f"cd ./{shlex.quote(posixpath.dirname(path) or '.')} && go test ."
        if not path.endswith(SUFFIXES):
            return ""

        programs = {"vitest": "npx vitest run", "jest": "npx jest", "mocha": "npx mocha"}
        program = next((programs[name] for name in programs if name in runners), "node")
        return f"{program} ./{shlex.quote(path)}"

    def _with_cargo(self, commands: Sequence[str], path: str) -> Iterator[Way]:
        crate, _, name = f"/{path}".rpartition("/tests/")
        only = f"cargo test --test {shlex.quote(name.removesuffix('.rs'))}"
        for command in commands:
            if "cargo test" in command:
                yield Way((command.replace("cargo test", only),))
        yield Way((f"cd {shlex.quote(f'.{crate}')} && {only}",))

    def _read(self, run: GateRun, way: Way, path: str) -> FileRun:
        report = run.report

        def is_own(test: str) -> bool:
            if report.paths.get(test):
                return report.paths[test] == path
            return way.is_aimed or test not in self._known.report.outcomes

        result = FileRun(run)
        result.passed = [test for test, end in report.outcomes.items() if end == "passed" and is_own(test)]
        known_errors = {failure.test for failure in self._known.report.failures}
        for failure in report.failures:
            if failure.collection and failure.test not in known_errors:
                result.load_error = result.load_error or failure
            elif report.outcomes.get(failure.test) in ("failed", "error") and is_own(failure.test):
                result.failures.setdefault(failure.test, failure)

        if way.is_aimed and report.runner == "tap" and report.cut_short and not run.exited_zero:
            result.failures.setdefault(path, _crash(run, path))
        return result


def _crash(run: GateRun, path: str) -> Failure:
    """tape does not catch what a test throws, so the run ends with no result for it."""
    if run.timed_out:
        return Failure(path, "Timeout", "it may loop without end")

    output = printable(run.results[-1].completed.output)
    error = _ERROR_LINE.search(output)
    kind, message = error.groups() if error else ("Crash", "The process ended before its tests did.")

    def locate(name: str) -> str:
        endings = (each for each in run.sources.paths if name.endswith(f"/{each}"))
        return "" if "/node_modules/" in name else max(endings, key=len, default="")

    frames = printed_frames(output[error.start() :] if error else "", locate)
    return Failure(path, kind, message, frames=frames)
