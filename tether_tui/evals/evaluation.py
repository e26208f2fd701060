"""Running an eval. A cell is one model on one task in one trial, and is saved as soon as it has a verdict."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from tether_tui.core.errors import TetherError
from tether_tui.core.outcome import Verdict
from tether_tui.evals import store
from tether_tui.evals.grading import grade_bundle, grade_run, outcome_of, without_session
from tether_tui.evals.plan import check_kind, planned_task, run_settings, server_for, writer_settings
from tether_tui.evals.results import JUDGED, Bundle, Cell, Results, RunRecord
from tether_tui.evals.scoring import Scores
from tether_tui.evals.task import Task
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.session import launch
from tether_tui.session.run import Run

UNREACHABLE_LIMIT = 3
"""After this many sessions in a row that never reached a model, its other cells wait for a resume."""


class Evaluation:
    def __init__(self, results: Results, *, jobs: int = 1, env: Sequence[str] = ()) -> None:
        """`env` is the `--env` options with their values, which the plan does not keep."""
        choose_sandbox(results.plan.settings)  # Fail now if it is missing, or every task would look broken.
        self.results = results
        self._running: dict[Cell, Run] = {}
        self._writing: dict[str, Run] = {}
        """The sessions that are writing a task's test, by task id."""
        flags = results.plan.flags
        self._plan = replace(results.plan, flags=flags | {"env": (*flags.get("env", ()), *env)})
        self._slots = asyncio.Semaphore(jobs)
        self._tasks: dict[str, Task] = {}
        self._problems: dict[str, TetherError] = {}
        self._unreachable: Counter[str] = Counter()
        self._last_failure: dict[str, Verdict] = {}

    def at_work(self) -> dict[Cell, Run]:
        """The running session of each cell. One that waits for a test gets that of the test writer."""
        cells = self._plan.cells() if self._writing else []
        waiting = (cell for cell in cells if cell.task_id in self._writing and self._needs_bundle(cell))
        return {cell: self._writing[cell.task_id] for cell in waiting} | self._running

    async def play(self, on_run: Callable[[RunRecord], None] = lambda run: None) -> None:
        """Cancelling aborts the sessions at work. Their cells are run from the start on a resume."""
        results = self.results
        results.runs = [run for run in results.runs if run.judged]
        results.bundles = {id: bundle for id, bundle in results.bundles.items() if _settled(bundle)}
        done = results.by_cell()
        cells = [cell for cell in self._plan.cells() if cell not in done]
        await asyncio.to_thread(self._load_tasks, {cell.task_id for cell in cells})

        unwritten = {cell.task_id: None for cell in cells if self._needs_bundle(cell)}
        await _together(self._write_bundle(self._tasks[id]) for id in unwritten)

        async def run_and_save(cell: Cell) -> None:
            async with self._slots:
                run = await self._run(cell)
                results.record(run)
                store.save(results)
                on_run(run)

        async def one_model_at_a_time(groups: Iterable[list[Cell]]) -> None:
            # A server may swap models in and out, which costs far more than waiting does.
            for group in groups:
                await _together(map(run_and_save, group))

        servers: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
        server_of_entrant = {each: server_for(each, self._plan.settings) for each in self._plan.entrants}
        for cell in cells:
            servers[server_of_entrant[cell.entrant]][cell.entrant.model].append(cell)
        await _together(one_model_at_a_time(models.values()) for models in servers.values())

    def _load_tasks(self, ids: set[str]) -> None:
        for planned in self._plan.tasks:
            if planned.id in ids:
                try:
                    self._tasks[planned.id] = planned_task(planned)
                except TetherError as error:
                    self._problems[planned.id] = error

    def _needs_bundle(self, cell: Cell) -> bool:
        task = self._tasks.get(cell.task_id)
        written = task is not None and check_kind(self._plan, cell.entrant, task) == "written"
        return written and cell.task_id not in self.results.bundles

    async def _write_bundle(self, task: Task) -> None:
        async with self._slots:
            try:
                run = launch.write_test(task.job(self.results.id), writer_settings(self._plan, task))
                self._writing[task.id] = run
                await run.play()
                self.results.bundles[task.id] = await grade_bundle(task, run)
            except TetherError as error:
                self._problems[task.id] = error
            finally:
                self._writing.pop(task.id, None)
            store.save(self.results)

    async def _run(self, cell: Cell) -> RunRecord:
        model = cell.entrant.model
        if problem := self._problems.get(cell.task_id):
            return _broken(cell, problem)
        if self._unreachable[model] >= UNREACHABLE_LIMIT:
            return without_session(cell, self._last_failure[model])
        task = self._tasks[cell.task_id]
        kind = check_kind(self._plan, cell.entrant, task)
        if kind != "written":
            return await self._repair(
                cell, task, str(task.hidden) if kind == "real" and task.hidden else None
            )
        bundle = self.results.bundles[task.id]
        if not bundle.qualified:
            return without_session(cell, _no_check(bundle), Scores(bundle=bundle.score))
        return await self._repair(cell, task, bundle.result.id, bundle)

    async def _repair(
        self, cell: Cell, task: Task, check: str | None, bundle: Bundle | None = None
    ) -> RunRecord:
        try:
            run = launch.start(task.job(self.results.id), run_settings(self._plan, cell, task, check))
            self._running[cell] = run
            await run.play()
            self._count_unreachable(cell.entrant.model, run)
            return await grade_run(cell, task, run, bundle.score if bundle else None)
        except TetherError as error:
            return _broken(cell, error)
        finally:
            self._running.pop(cell, None)

    def _count_unreachable(self, model: str, run: Run) -> None:
        verdict = run.state.verdict
        if run.state.step:
            self._unreachable[model] = 0
        elif verdict and (
            verdict.reason == "agent_error" or (verdict.reason == "model_error" and not run.state.model)
        ):
            self._unreachable[model] += 1
            self._last_failure[model] = verdict


def _settled(bundle: Bundle) -> bool:
    return bundle.qualified or outcome_of(bundle.result) in JUDGED


def _broken(cell: Cell, error: TetherError) -> RunRecord:
    return without_session(cell, Verdict("gate_misconfigured", error.cause, error.remedy))


def _no_check(bundle: Bundle) -> Verdict:
    """The verdict of a cell whose task has no usable written test."""
    writer = bundle.result
    if _settled(bundle):
        return Verdict("no_valid_test", "No written test qualified.", f"See `tether read {writer.id}`.")
    return Verdict(writer.reason or "aborted", writer.message, writer.remedy)


async def _together(work: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run them all at once. The first error cancels the others, and a TetherError is unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            for each in work:
                group.create_task(each)
    except ExceptionGroup as errors:
        if isinstance(errors.exceptions[0], TetherError):
            raise errors.exceptions[0] from None
        raise
