"""Run commands on a throwaway tree with the probe inside, and collect the results."""

import asyncio
import os
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path

from tether_tui.core.files import Changes, Tree
from tether_tui.core.threads import to_the_end
from tether_tui.gates.checks.special_casing.recorder import Recorder, Recording
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.run.command import CommandContext, CommandResult, observe
from tether_tui.gates.run.staging import staged
from tether_tui.gates.runners.injection import (
    install_probe,
    probe_environment,
    with_probe_on_path,
    write_orders,
)
from tether_tui.gates.runners.report import Report
from tether_tui.gates.sources import Sources
from tether_tui.languages.table import is_python
from tether_tui.sandbox.base import Command, Completed, OnOutput, Sandbox
from tether_tui.sandbox.missing import explain_missing
from tether_tui.workspace.workspace import Workspace

_PARSED_OUTPUT = 16_000_000


@dataclass(frozen=True)
class Subset:
    """Tests by id, by file, or by a name in any spelling. The probe leaves out the rest."""

    tests: Sequence[str] = ()
    files: Sequence[str] = ()
    nodes: Sequence[str] = ()


@dataclass(frozen=True)
class RunOptions:
    commands: Sequence[str]
    timeout: float
    subset: Subset | None = None
    rewrite: bool = True
    line_coverage: bool = False
    patience: float = 0.0
    """With `line_coverage`, the seconds after which a test counts as stuck and is ended; 0 for never."""
    on_output: OnOutput | None = None


@dataclass(frozen=True)
class GateRun:
    """Every command, run once on one set of files."""

    sources: Sources
    options: RunOptions
    results: Sequence[CommandResult]
    recording: Recording
    overwritten: frozenset[str]
    """The tests, fixtures and scripts that were written to while the commands ran."""

    @cached_property
    def report(self) -> Report:
        """Of all the commands together."""
        report = Report()
        for seen in self.results:
            report.absorb(seen.report)
        return report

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
    """Runs the gate's commands. It does not judge the results."""

    def __init__(self, workspace: Workspace, sandbox: Sandbox, kinds: FileKinds) -> None:
        self.workspace, self.sandbox, self._kinds = workspace, sandbox, kinds

    async def run(self, changes: Changes, options: RunOptions) -> GateRun:
        gate_run = await self._run(Sources(self.workspace, changes), options)
        if options.rewrite and any("__tether" in failure.message for failure in gate_run.report.failures):
            # Compilers of Python, such as numba, cannot take the probe's marks.
            return await self._run(gate_run.sources, replace(options, rewrite=False))
        return gate_run

    async def _run(self, sources: Sources, options: RunOptions) -> GateRun:
        async with staged(self.workspace, sources.changes) as (tree, folder):
            await to_the_end(lambda: install_probe(folder))
            root = self.sandbox.inside(tree)
            orders, recorder = await asyncio.to_thread(self._prepare, sources, options, root)
            env = probe_environment(folder, sources)
            if options.rewrite and options.subset is None:
                env |= recorder.install(folder, root)
            stamps = await asyncio.to_thread(self._stamps, tree)
            results = []
            for script in options.commands:
                write_orders(folder, orders, options.timeout)
                context = CommandContext(script, tree, root, folder, time.time())
                probed = with_probe_on_path(script, sources, self._kinds)
                command = Command(probed, tree, options.timeout, env, python_path=(folder,), shared=(folder,))
                results.append(await self._observe(command, context, sources, options))
            overwritten = stamps - await asyncio.to_thread(self._stamps, tree)
            paths = frozenset(path for path, _ in overwritten)
            return GateRun(sources, options, results, recorder.collect(), paths)

    def _prepare(
        self, sources: Sources, options: RunOptions, root: Path
    ) -> tuple[dict[str, object], Recorder]:
        python = list(filter(is_python, sources.changes))
        tests = [path for path in python if self._kinds.is_test_side(path)]
        changed = {path: sorted({*sources.statements(path).values()}) for path in python if path not in tests}
        orders: dict[str, object] = {
            "root": str(root),
            "tests": [*filter(is_python, self._kinds.test_side_files), *tests],
            "changed": changed,
            "subset": options.subset and asdict(options.subset),
            "rewrite": options.rewrite,
            "line_coverage": options.line_coverage,
            "patience": options.patience,
        }
        return orders, Recorder(self.workspace, sources.changes, self._kinds.is_test_side)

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
        self, command: Command, context: CommandContext, sources: Sources, options: RunOptions
    ) -> CommandResult:
        completed, output = await self._run_keeping_output(command, options.on_output)
        seen = await asyncio.to_thread(observe, completed, output, context, sources, self._kinds)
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
