"""The only way to run the gate's commands on a tree. No tree is run twice unless that is asked for."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from tether_tui.core.files import Changes
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.rules import Rules
from tether_tui.judge.run.chains import split_chains
from tether_tui.judge.run.execute import Executor, GateRun, RunOptions, Subset
from tether_tui.judge.saved_runs import SavedRuns
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.originals import digest
from tether_tui.workspace.workspace import Workspace

_LEAST_SECONDS = 3.0
_SLOWDOWN = 10
_KEPT_RUNS = 32


def trial_seconds(usual: float) -> float:
    """The time limit for code that may never end, where the tests take `usual` seconds otherwise."""
    return max(_LEAST_SECONDS, _SLOWDOWN * usual)


def tree_name(changes: Changes) -> str:
    """The same for equal changes to one base."""
    files = sorted((path, digest(file)) for path, file in changes.items())
    return hashlib.sha256(repr(files).encode()).hexdigest()


class Trials:
    """A tree is the base plus some changes. The probe sees to it that the tests import that tree's code."""

    def __init__(
        self,
        workspace: Workspace,
        sandbox: Sandbox,
        kinds: FileKinds,
        rules: Rules,
        on_output: OnOutput | None = None,
        saved: SavedRuns | None = None,
    ) -> None:
        self.sandbox = sandbox
        self._executor = Executor(workspace, sandbox, kinds)
        self._saved = saved
        self._runs: dict[str, GateRun] = {}
        self._on_base: GateRun | None = None

        # An old failure must not keep the rest of the gate from running.
        keep_going = rules.allows_old_failures
        commands = split_chains(rules.commands) if keep_going else rules.commands
        self._whole = RunOptions(commands, rules.timeout, keep_going=keep_going, on_output=on_output)

    async def on_base(self) -> GateRun:
        """The whole gate on the base. Another process may have run it already."""
        if self._on_base is None:
            if self._saved:
                self._on_base = await self._saved.load_or_run(self._executor, self._whole)
            else:
                self._on_base = await self._executor.run({}, self._whole)
        self._executor.known_tests = {seen.command: seen.report.paths for seen in self._on_base.results}
        return self._on_base

    async def renew_base(self) -> None:
        """For when a saved run on the base is no longer true."""
        self._on_base = await self._executor.run({}, self._whole)
        await self.share(self._on_base)

    async def run(
        self,
        changes: Changes,
        subset: Subset | None = None,
        *,
        attempt: int = 0,
        usual_seconds: float | None = None,
    ) -> GateRun:
        """The gate, with its output shown and the changed lines measured.

        Each `attempt` runs once, so asking again cannot turn a red tree green. With `usual_seconds`, the
        run gets a trial's time limit.
        """
        if not changes and subset is None and attempt == 0:
            return await self.on_base()
        options = replace(self._whole, subset=subset, timeout=self._limit(usual_seconds))
        return await self._once(changes, options, attempt)

    async def experiment(
        self,
        changes: Changes,
        subset: Subset | None = None,
        *,
        commands: Sequence[str] | None = None,
        attempt: int = 0,
        usual_seconds: float | None = None,
        measure: bool = False,
        trace: bool = False,
        keep_going: bool = False,
    ) -> GateRun:
        """A run for evidence, whose output is not shown.

        `measure` records which changed lines ran, and `trace` all the lines that each test ran.
        """
        options = replace(
            self._whole,
            commands=commands or self._whole.commands,
            timeout=self._limit(usual_seconds),
            subset=subset,
            rewrite=measure,
            line_coverage=trace,
            keep_going=keep_going or self._whole.keep_going,
            on_output=None,
        )
        return await self._once(changes, options, attempt)

    async def trace(self, changes: Changes, usual_seconds: float, patience: float) -> GateRun:
        """A run with the lines that each test runs. A test is ended after `patience` seconds, if set."""
        options = replace(self._whole, timeout=self._limit(usual_seconds), rewrite=False, on_output=None)
        return await self._once(changes, replace(options, line_coverage=True, patience=patience), 0)

    async def share(self, run: GateRun) -> None:
        """Let a whole run be the baseline of whoever starts from the same files."""
        if self._saved and run.options.subset is None:
            await self._saved.save(run)

    def forget(self) -> None:
        """For when the same files may now give another result, as after a library was installed."""
        self._runs.clear()

    def _limit(self, usual_seconds: float | None) -> float:
        if usual_seconds is None:
            return self._whole.timeout
        return min(self._whole.timeout, trial_seconds(usual_seconds))

    async def _once(self, changes: Changes, options: RunOptions, attempt: int) -> GateRun:
        key = repr((tree_name(changes), replace(options, timeout=0, on_output=None), attempt))
        if key in self._runs:
            return self._runs[key]

        run = await self._executor.run(changes, options)
        if run.timed_out and options.timeout < self._whole.timeout:
            return run  # With more time, the same files may yet pass.

        self._runs[key] = run
        if len(self._runs) > _KEPT_RUNS:
            del self._runs[next(iter(self._runs))]
        return run
