"""Runs one job with several models, each with the same settings."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from msgspec.structs import replace

from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import EXIT_CODES, EXIT_USAGE, Reason
from tether_tui.core.settings import Job, Settings
from tether_tui.harness import launch
from tether_tui.harness.dependencies import Models, assemble
from tether_tui.harness.run import Run
from tether_tui.models.turns import share_servers
from tether_tui.workspace.workspace import check_project

# The reasons that are not a verdict on a model's work. The first that occurs sets the exit code.
_NO_VERDICT: tuple[Reason, ...] = ("aborted", "gate_misconfigured", "gate_already_green", "model_error")


class Comparison:
    """The constructor rejects bad input. Play `writer`, if there is one, then the runs from `begin`."""

    def __init__(self, job: Job, settings: Settings, names: Sequence[str]) -> None:
        self._job = replace(job, group=f"compare-{token_hex(3)}")
        self._settings = replace(settings, model=names[0], apply=False, approve=False)
        self._names = names
        # Each run has its own connection, even when a model is compared with itself.
        self._models = [Models(settings, None).get(name) for name in names]
        check_project(Path(job.project))
        assemble(job, self._settings)
        writes = settings.write_test and not settings.frozen_check
        self.writer = launch.write_test(self._job, self._settings) if writes else None
        self.runs: list[Run] = []
        self.errors: list[TetherError] = []
        """The errors that ended a run with no verdict."""

    async def begin(self) -> list[Run]:
        """One run for each model, not yet playing. None at all if the writer froze no test."""
        settings = self._settings
        if self.writer:
            if self.writer.state.frozen_test is None:
                return []
            settings = replace(settings, write_test=False, test_model=None, frozen_check=self.writer.id)
        for name, model in zip(self._names, await share_servers(self._models), strict=True):
            self.runs.append(launch.start(self._job, replace(settings, model=name), model=model))
        return self.runs

    async def play_runs(self) -> None:
        """Play every run to its end, even if another fails."""
        for outcome in await asyncio.gather(*(run.play() for run in self.runs), return_exceptions=True):
            if isinstance(outcome, TetherError):
                self.errors.append(outcome)
            elif isinstance(outcome, BaseException):
                raise outcome

    @property
    def exit_code(self) -> int:
        """0 if every model's work got a verdict, else the exit code of what prevented one."""
        if self.errors:
            return EXIT_USAGE
        if not self.runs:
            return (self.writer.result.exit_code if self.writer else 0) or EXIT_CODES["aborted"]
        reasons = {run.result.reason or "aborted" for run in self.runs}
        return next((EXIT_CODES[reason] for reason in _NO_VERDICT if reason in reasons), 0)
