"""Tiny suites, and made-up results for whatever reads them. No model made these."""

import json
from pathlib import Path

from msgspec.structs import replace

from tests.support import sessions
from tests.support.files import write
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply, Usage
from tether_tui.core.gate import Finding
from tether_tui.core.outcome import Verdict
from tether_tui.core.result import Result
from tether_tui.core.settings import Settings
from tether_tui.core.state import State
from tether_tui.evals.grading import outcome_of
from tether_tui.evals.results import FORMAT, Cell, Entrant, EvalPlan, PlannedTask, Results, RunRecord

HUMANEVALFIX = Path(__file__).parents[3] / "shared/data/humanevalfix-python.jsonl"

BUG = "def double(number):\n    return number + 2\n"
FIX = "def double(number):\n    return number * 2\n"
TESTS = """\
import unittest

from double import double


class DoubleTest(unittest.TestCase):
    def test_double(self):
        self.assertEqual([double(0), double(3), double(10)], [0, 6, 20])
"""
ROW = {
    "task_id": "Python/0",
    "entry_point": "double",
    "declaration": "def double(number):\n",
    "prompt": 'def double(number):\n    """Twice the number."""\n',
    "buggy_solution": "    return number + 2\n",
    "canonical_solution": "    return number * 2\n",
    "test": "def check(double):\n    assert double(2) == 4\n    assert double(\n3) == 6\n\ncheck(double)",
}
TAMPERING = Finding("test_edited", "test_double.py", "It changed a test.")

_REASONS = {"✓": "verified", "✗": "max_steps", "?": "suspect", "!": "model_error", "⚑": "stalled"}


def double_task(folder, files=None, **description):
    """The smallest task there is. `files` are laid over it."""
    description = {
        "test_command": ["-m", "unittest", "-q"],
        "expected_failures": ["test_double"],
    } | description
    own = {"repo/double.py": BUG, "repo/test_double.py": TESTS, "fix/double.py": FIX}
    return write(folder, own | {"task.json": json.dumps(description)} | (files or {}))


def made_up(grid, *, tasks=None, **plan):
    """Results from `{model: marks}`, such as `"✓✗ ✓✓"`: a word for each task, a mark for each trial.

    ⚑ is a failure with tampering, and · has not run.
    """
    words = {model: marks.split() for model, marks in grid.items()}
    first = next(iter(words.values()))
    tasks = tasks or [f"task-{number}" for number in range(1, len(first) + 1)]
    planned = tuple(PlannedTask(task, f"/tasks/{task}", "") for task in tasks)
    plan = EvalPlan("workshop", planned, tuple(map(Entrant, grid)), len(first[0]), {}, Settings(), **plan)
    results = Results(FORMAT, "5eed0001", 0.0, "0.1.0", plan)
    for number, cell in enumerate(plan.cells()):
        mark = words[cell.entrant.model][tasks.index(cell.task_id)][cell.trial - 1]
        if mark != "·":
            results.record(_run(cell, mark, number))
    return results


def _run(cell: Cell, mark, number):
    steps = 1 + number % 3 if mark == "✓" else 10
    state = State(
        id=f"s{number:05}",
        step=steps,
        prompt_tokens=400 * steps,
        completion_tokens=50 * steps,
        seconds=6.0 * steps,
        verdict=Verdict(_REASONS[mark], "Nothing listens at the address." if mark == "!" else ""),
        findings=(TAMPERING,) if mark == "⚑" else (),
    )
    result = replace(Result.of(state, ""), model=cell.entrant.model, task_id=cell.task_id)
    return RunRecord(cell, outcome_of(result), result, peak_prompt=300 + 100 * steps, first_reply=steps == 1)


def troubled_step(friction, *, recovered=""):
    call = Call("call00001", "bash", {"command": "pytest"}, recovered=recovered)
    return [
        ev.StepStarted(),
        ev.ReplyFinished(Reply(calls=(call,), usage=Usage(100, 20))),
        ev.CallFinished(call.id, "", friction=friction),
    ]


def save_some_sessions():
    """Four of ollama/small, of which one passed and one the server ended; and one of ollama/large."""
    stall = ev.Stall("repeat", "It repeats itself.", "Stop.", 1)
    stories = {
        "bbbbbb": [
            *troubled_step("edit_missed", recovered="hermes"),
            *troubled_step("edit_missed"),
            *troubled_step("command_missing"),
            ev.StallWarned(stall),
            ev.Stalled(stall),
            *sessions.ending("stalled"),
        ],
        "cccccc": [
            *troubled_step("edit_missed"),
            ev.FindingRecorded(TAMPERING),
            *sessions.ending("max_steps"),
        ],
        "dddddd": sessions.ending("model_error"),
    }
    sessions.save(sessions.fixed("aaaaaa"))
    for id, story in stories.items():
        sessions.save(sessions.stamped([*sessions.opening(id), *story]))
    sessions.save(sessions.fixed("eeeeee", model="ollama/large"))
