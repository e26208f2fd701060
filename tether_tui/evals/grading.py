"""Grading a finished session of an eval: its outcome, its figures and its scores."""

import json
from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.config.files import write_atomically
from tether_tui.core import events as ev
from tether_tui.core.files import Changes
from tether_tui.core.outcome import Verdict
from tether_tui.core.result import Result
from tether_tui.core.state import State
from tether_tui.evals.results import JUDGED, Bundle, Cell, Outcome, RunRecord
from tether_tui.evals.scoring import INVALID_BUNDLE, BundleScore, Scores, grade_repair
from tether_tui.evals.task import Task
from tether_tui.evals.task_gate import passes_hidden_tests, run_bundle
from tether_tui.session.run import Run
from tether_tui.session.store import session_folder, workspace_folder
from tether_tui.workspace.workspace import Workspace

_OUTCOMES: dict[int, Outcome] = {0: "solved", 3: "broken", 5: "server", 6: "suspect", 130: "aborted"}


def outcome_of(result: Result) -> Outcome:
    return _OUTCOMES.get(result.exit_code, "failed")


def without_session(cell: Cell, verdict: Verdict, scores: Scores | None = None) -> RunRecord:
    """The record of a cell for which no session was started."""
    result = replace(Result.of(State(verdict=verdict), ""), model=cell.entrant.model, task_id=cell.task_id)
    return RunRecord(cell, outcome_of(result), result, scores=scores or Scores())


async def grade_run(cell: Cell, task: Task, run: Run, bundle: BundleScore | None) -> RunRecord:
    """A task with hidden tests is solved only if they pass too, whatever the session's own verdict."""
    state, outcome = run.state, outcome_of(run.result)
    if run.result.reason == "no_valid_test":
        outcome = "broken"  # This session's model did not write the test, so it is not at fault.
    real_tests = None
    if task.hidden and outcome in JUDGED:
        patch = _load(run.id, state.snapshot)
        real_tests = bool(patch) and await passes_hidden_tests(task, state.settings, patch)
        outcome = outcome if real_tests else "failed"
    solved = outcome == "solved"
    changes = [event.step for event in run.events if isinstance(event, ev.FilesChanged)]
    scores = Scores()
    if task.fix and outcome in JUDGED:
        scores = Scores(grade_repair(state, solved=solved), bundle)
        _write_scores(run.id, scores)
    return RunRecord(
        cell=cell,
        outcome=outcome,
        result=run.result,
        peak_prompt=state.peak_prompt,
        waited_seconds=round(state.waited_seconds, 1),
        first_reply=solved and changes[-1:] == [1],
        revision_steps=revision_steps(run.events),
        real_tests=real_tests,
        scores=scores,
        own_token_counts=cell.entrant.is_agent and not (state.agent and state.agent.exact_tokens),
    )


async def grade_bundle(task: Task, run: Run) -> Bundle:
    check, score = run.state.frozen_test, None
    if task.fix and check:
        tests = _load(run.id, check.snapshot)
        score = await run_bundle(task, run.state.settings, tests, check.contract.nodes)
    elif task.fix and outcome_of(run.result) in JUDGED:
        score = BundleScore(INVALID_BUNDLE, "No test qualified.")
    if score:
        _write_scores(run.id, Scores(bundle=score))
    return Bundle(run.result, check is not None, score)


def revision_steps(events: Sequence[ev.Event]) -> int:
    """The steps taken after the first attempt had failed its check."""
    began = (event.step for event in events if isinstance(event, ev.PhaseStarted) and event.round)
    return events[-1].step - next(began, events[-1].step)


def _load(session: str, snapshot: str) -> Changes:
    return Workspace.open(workspace_folder(session)).load(snapshot) if snapshot else {}


def _write_scores(session: str, scores: Scores) -> None:
    text = json.dumps(scores.as_json(), indent=2) + "\n"
    write_atomically(session_folder(session) / "scores.json", text.encode())
