"""Runs one job with several models and agents, each with the same settings."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

from msgspec.structs import replace

from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import EXIT_CODES, EXIT_USAGE, Reason
from tether_tui.core.settings import Job, Settings
from tether_tui.models.turns import share_servers
from tether_tui.session import launch
from tether_tui.session.cross_examination import cross_examine_sessions
from tether_tui.session.dependencies import Models, assemble
from tether_tui.session.run import Run
from tether_tui.workspace.workspace import check_project

# The reasons that are not a verdict on a model's work. The first that occurs sets the exit code.
_NO_VERDICT: tuple[Reason, ...] = (
    "aborted",
    "gate_misconfigured",
    "gate_already_green",
    "model_error",
    "agent_error",
)
AGENT_PREFIX = "agent:"


class Comparison:
    """The constructor rejects bad input. Play `writer`, if there is one, then the runs from `begin`."""

    def __init__(self, job: Job, settings: Settings, names: Sequence[str]) -> None:
        """Each name is a model, or `agent:SPEC`."""
        self._job = replace(job, group=f"compare-{token_hex(3)}")
        settings = replace(settings, agent=None, then=(), apply=False, approve=False, commit=False)
        self._columns = [_settings_for(name, settings) for name in names]
        models = [column.model for column in self._columns if not column.agent]
        # Each run has its own connection, even when a model is compared with itself.
        self._models = [Models(settings, None).get(name) for name in models]
        check_project(Path(job.project))
        for column in self._columns:
            assemble(job, column)
        writes = settings.write_test and not settings.frozen_check
        writer = replace(settings, model=models[0]) if models else settings
        self.writer = launch.write_test(self._job, writer) if writes else None
        self.runs: list[Run] = []
        self.errors: list[TetherError] = []
        """The errors that ended a run with no verdict."""

    async def begin(self) -> list[Run]:
        """One run for each column, not yet playing. None at all if the writer froze no test."""
        columns = self._columns
        if self.writer:
            if self.writer.state.frozen_test is None:
                return []
            test = self.writer.id
            columns = [
                replace(each, write_test=False, test_model=None, frozen_check=test) for each in columns
            ]
        models = iter(await share_servers(self._models))
        for column in columns:
            self.runs.append(launch.start(self._job, column, model=None if column.agent else next(models)))
        return self.runs

    async def play_runs(self) -> None:
        """Play every run to its end, even if another fails."""
        for outcome in await asyncio.gather(*(run.play() for run in self.runs), return_exceptions=True):
            if isinstance(outcome, TetherError):
                self.errors.append(outcome)
            elif isinstance(outcome, BaseException):
                raise outcome

    async def cross_examine(self) -> None:
        """Run each green patch against the tests that came with the others."""
        try:
            await cross_examine_sessions([run.id for run in self.runs])
        except TetherError as error:
            self.errors.append(error)

    @property
    def exit_code(self) -> int:
        """0 if every model's work got a verdict, else the exit code of what prevented one."""
        if self.errors:
            return EXIT_USAGE
        if not self.runs:
            return (self.writer.result.exit_code if self.writer else 0) or EXIT_CODES["aborted"]
        reasons = {run.result.reason or "aborted" for run in self.runs}
        return next((EXIT_CODES[reason] for reason in _NO_VERDICT if reason in reasons), 0)


def _settings_for(name: str, settings: Settings) -> Settings:
    if not name.startswith(AGENT_PREFIX):
        return replace(settings, model=name)
    agent = name.removeprefix(AGENT_PREFIX)
    return replace(settings, agent=agent)
