"""Run commands on a throwaway tree with the probe inside, and collect the results."""

import asyncio
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from tether_tui.config.queues import turn
from tether_tui.config.user import load_config
from tether_tui.core.files import Changes, Tree
from tether_tui.core.threads import to_the_end
from tether_tui.judge.languages.table import is_python, language_of
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.command import CommandContext, CommandResult, observe
from tether_tui.judge.run.packages import own_packages
from tether_tui.judge.run.staging import staged
from tether_tui.judge.runners.frames import locator
from tether_tui.judge.runners.injection import (
    install_probe,
    keeping_probes,
    probe_environment,
    write_orders,
)
from tether_tui.judge.runners.probe_report import Place
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch, Orders, Subset
from tether_tui.judge.runners.table import RUNNERS
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.base import Command, Completed, OnOutput, Role, Sandbox
from tether_tui.sandbox.missing import explain_missing
from tether_tui.workspace.workspace import Workspace

__all__ = ["Executor", "GateRun", "RunOptions", "Subset"]

_PARSED_OUTPUT = 16_000_000


@dataclass(frozen=True)
class RunOptions:
    commands: Sequence[str]
    timeout: float
    subset: Subset | None = None
    rewrite: bool = True
    """Measure the changed lines. In Python that adds marks to the code."""
    line_coverage: bool = False
    patience: float = 0.0
    """With `line_coverage`, the seconds after which a test counts as stuck and is ended; 0 for never."""
    keep_going: bool = False
    """Have the runners go on past a failure, whatever their options say."""
    on_output: OnOutput | None = None


@dataclass(frozen=True)
class GateRun:
    """Every command, run once on one set of files."""

    sources: Sources
    options: RunOptions
    results: Sequence[CommandResult]
    overwritten: frozenset[str]
    """The tests, fixtures and scripts that were written to while the commands ran."""
    is_saved: bool = False
    """Another process made it, some time ago."""

    @cached_property
    def report(self) -> Report:
        """Of all the commands together."""
        report = Report()
        for seen in self.results:
            report.absorb(seen.report)
        return report

    @cached_property
    def reached(self) -> Mapping[Place, frozenset[str]]:
        """The first line of each changed statement that ran, with the first tests that reached it.

        "" stands for code outside any test, and for tests that the runner does not tell apart.
        """
        reached: dict[Place, frozenset[str]] = {}
        for (path, line), tests in (item for seen in self.results for item in seen.probe.reached.items()):
            place = path, line if is_python(path) else self.statements(path).get(line, line)
            reached[place] = reached.get(place, frozenset()) | tests
        return reached

    @cached_property
    def measured(self) -> frozenset[str]:
        """The changed files for which `reached` is complete."""
        probes = [seen.probe for seen in self.results if self.options.rewrite]
        return frozenset(
            path
            for path in self.sources.changes
            if any(probe.loaded if is_python(path) else path in probe.runnable for probe in probes)
        )

    def statements(self, path: str) -> Mapping[int, int]:
        """`Sources.statements`, less what leaves no code to run, such as a type."""
        if path not in self._statements:
            found = self.sources.statements(path)
            if not is_python(path):
                lines = {line for seen in self.results for line in seen.probe.runnable.get(path, ())}
                starts = {start for line, start in found.items() if line in lines}
                found = {line: start for line, start in found.items() if start in starts}
            self._statements[path] = found
        return self._statements[path]

    @cached_property
    def _statements(self) -> dict[str, Mapping[int, int]]:
        return {}

    @property
    def seconds(self) -> float:
        return sum(seen.completed.seconds for seen in self.results)

    @property
    def timed_out(self) -> bool:
        return any(seen.completed.limit == "time" for seen in self.results)

    @property
    def exited_zero(self) -> bool:
        return all(seen.completed.exit_code == 0 for seen in self.results)


class Executor:
    """Runs the gate's commands for `Trials`. It does not judge the results."""

    def __init__(self, workspace: Workspace, sandbox: Sandbox, kinds: FileKinds) -> None:
        self.workspace, self.sandbox, self._kinds = workspace, sandbox, kinds
        self.known_tests: dict[str, Mapping[str, str]] = {}
        """For each command, the tests of the baseline, with their files."""

    async def run(self, changes: Changes, options: RunOptions) -> GateRun:
        gate_run = await self._run(Sources(self.workspace, changes), options)
        if options.rewrite and any(map(_may_have_failed_from_measuring, gate_run.results)):
            return await self._run(gate_run.sources, replace(options, rewrite=False))
        return gate_run

    async def _run(self, sources: Sources, options: RunOptions) -> GateRun:
        suites = turn("suites", load_config().max_suites)
        async with suites, staged(self.workspace, sources.changes) as (tree, folder):
            await to_the_end(lambda: install_probe(folder))
            root = self.sandbox.inside(tree)
            orders = await asyncio.to_thread(self._orders, sources, options, root)
            locate = locator(sources.paths, root, tree.project)
            launch = Launch(folder, sources, self._kinds.invoked.words, orders, locate)
            env = await asyncio.to_thread(probe_environment, launch)
            if options.keep_going:
                env["TETHER_KEEP_GOING"] = "1"
            stamps = await asyncio.to_thread(self._stamps, tree)
            role: Role = "patched" if sources.changes else "originals"
            results = []
            for script in options.commands:
                write_orders(launch, options.timeout)
                context = CommandContext(script, tree.root, time.time())
                probed = keeping_probes(script, launch, self._kinds.invoked.files)
                command = Command(
                    probed, tree, options.timeout, env, python_path=(folder,), shared=(folder,), role=role
                )
                results.append(await self._observe(command, context, launch, options))
            overwritten = stamps - await asyncio.to_thread(self._stamps, tree)
            paths = frozenset(path for path, _ in overwritten)
            return GateRun(sources, options, results, paths)

    def _orders(self, sources: Sources, options: RunOptions, root: Path) -> Orders:
        tests = list(filter(self._kinds.is_test_side, sources.changes))
        code = [
            path for path in sources.changes if language_of(path) and path not in tests and sources.text(path)
        ]
        return Orders(
            str(root),
            tests=list(filter(is_python, (*self._kinds.test_side_files, *tests))),
            changed={path: sorted({*sources.statements(path).values()}) for path in filter(is_python, code)},
            watched={path: sources.added(path) for path in code if options.rewrite and not is_python(path)},
            subset=options.subset,
            rewrite=options.rewrite,
            line_coverage=options.line_coverage,
            patience=options.patience,
            packages=own_packages(sources.paths, self._kinds.is_test_side),
        )

    def _stamps(self, tree: Tree) -> set[tuple[str, tuple[int, ...]]]:
        """Shows a write to a test even if the content was restored, because the inode's time changes."""
        stamps: set[tuple[str, tuple[int, ...]]] = set()
        for path in self._kinds.test_side_files:
            try:
                status = os.lstat(f"{tree.root}/{path}")
            except OSError:
                continue
            stamps.add((path, (status.st_ino, status.st_size, status.st_ctime_ns)))
        return stamps

    async def _observe(
        self, command: Command, context: CommandContext, launch: Launch, options: RunOptions
    ) -> CommandResult:
        completed, output = await self._run_keeping_output(command, options.on_output)
        seen = await asyncio.to_thread(observe, completed, output, context, launch, self._kinds)
        if (subset := options.subset) and not seen.probe.python:
            # Only the Python probe loads every test, and so can name those that it leaves out.
            ran = set(map(seen.report.family, (*seen.report.outcomes, *subset.tests)))
            for test, path in self.known_tests.get(context.command, {}).items():
                if seen.report.family(test) not in ran and path not in subset.files:
                    seen.probe.left_out.setdefault(test, path)
        if completed.exit_code and not seen.report.failures:
            seen.missing_program = await explain_missing(self.sandbox, command.tree, completed)
        return seen

    async def _run_keeping_output(self, command: Command, listener: OnOutput | None) -> tuple[Completed, str]:
        """The sandbox keeps only the ends of a long output, and TAP's results are all through it."""
        pieces: list[str] = []
        size = 0

        def on_output(piece: str) -> None:
            nonlocal size
            size += len(piece)
            if size <= _PARSED_OUTPUT:
                pieces.append(piece)
            if listener:
                listener(piece)

        completed = await self.sandbox.run(command, on_output)
        is_whole = len(completed.output) <= size <= _PARSED_OUTPUT
        return completed, "".join(pieces) if is_whole else completed.output


def _may_have_failed_from_measuring(seen: CommandResult) -> bool:
    runners = (runner for runner in RUNNERS if runner.measuring_broke and seen.completed.exit_code)
    texts = [failure.message for failure in seen.report.failures] or [seen.completed.output[-4000:]]
    return any(
        re.search(runner.measuring_broke, text)
        for runner in runners
        if runner.name in seen.probe.runners or not runner.programs
        for text in texts
    )
