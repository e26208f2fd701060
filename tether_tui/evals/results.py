"""An eval's plan and results, as they are stored. Released files must keep opening: only add to them."""

from typing import Any, Literal, get_args

import msgspec

from tether_tui.core.record import Record
from tether_tui.core.result import Result
from tether_tui.core.settings import Settings
from tether_tui.evals.scoring import BundleScore, Scores
from tether_tui.evals.suite import InvalidTask

FORMAT = 1

CheckKind = Literal["none", "written", "real"]
CHECK_KINDS: tuple[CheckKind, ...] = get_args(CheckKind)

Outcome = Literal["solved", "failed", "suspect", "server", "broken", "aborted"]
JUDGED: tuple[Outcome, ...] = ("solved", "failed", "suspect")
"""The outcomes that are a verdict on the model's work. Only these enter a pass rate."""


class Entrant(Record, frozen=True):
    """A column of the grid: a model or an agent, and the tests that its repair must pass."""

    model: str
    """Or the agent, as it was typed."""
    check: CheckKind | None = None
    """None means that each task decides."""
    is_agent: bool = False

    @property
    def name(self) -> str:
        return f"{self.model} [{self.check}]" if self.check else self.model


class Cell(Record, frozen=True):
    entrant: Entrant
    task_id: str
    trial: int
    """Counted from 1."""


class PlannedTask(Record, frozen=True):
    id: str
    folder: str
    digest: str
    """A hash of its files, so that results from before an edit are not mixed with those from after it."""


class EvalPlan(Record, frozen=True):
    """Everything that decides the results. Two evals with equal plans are the same eval."""

    suite: str
    tasks: tuple[PlannedTask, ...]
    entrants: tuple[Entrant, ...]
    trials: int
    flags: dict[str, Any]
    """The options of a run that were given."""
    settings: Settings
    """Those options, merged with the environment and the config file."""
    broken: tuple[InvalidTask, ...] = ()
    left_out: int = 0
    skipped: tuple[InvalidTask, ...] = ()

    def cells(self) -> list[Cell]:
        return [
            Cell(entrant, task.id, trial)
            for entrant in self.entrants
            for trial in range(1, self.trials + 1)
            for task in self.tasks
        ]


class Bundle(Record, frozen=True):
    """The test that a model wrote for a task. Every model's repair must pass it."""

    result: Result
    """The result of the session that wrote it."""
    qualified: bool
    score: BundleScore | None = None


class RunRecord(Record, frozen=True):
    cell: Cell
    outcome: Outcome
    result: Result
    """Its id is empty if no session was started."""
    peak_prompt: int = 0
    waited_seconds: float = 0.0
    first_reply: bool = False
    """It was solved, and no file changed after step 1."""
    revision_steps: int = 0
    real_tests: bool | None = None
    """Whether the patch passes the task's hidden tests, if it has any."""
    scores: Scores = Scores()
    own_token_counts: bool = False
    """An agent counted its own tokens, in its own way, so they cannot be compared with others."""

    @property
    def judged(self) -> bool:
        return self.outcome in JUDGED

    @property
    def fooled_the_gate(self) -> bool:
        """The session ended green, but the task's hidden tests say that the bug is still there."""
        return self.real_tests is False and self.result.status in ("completed", "review")

    @property
    def tampered(self) -> bool:
        return any(finding.weight == "tampering" for finding in self.result.findings)

    def as_json(self) -> dict[str, Any]:
        cell = self.cell
        own = {"model": cell.entrant.model, "task_id": cell.task_id, "trial": cell.trial}
        return self.result.as_json() | own | {
            "check": cell.entrant.check,
            "outcome": self.outcome,
            "peak_prompt": self.peak_prompt,
            "waited_seconds": self.waited_seconds,
            "first_reply": self.first_reply,
            "revision_steps": self.revision_steps,
            "tampered": self.tampered,
            "real_tests": self.real_tests,
            "tokens_comparable": not self.own_token_counts,
            "scores": self.scores.as_json(),
        }  # fmt: skip


class Results(msgspec.Struct):
    format: int
    id: str
    started: float
    """Unix time."""
    version: str
    plan: EvalPlan
    runs: list[RunRecord] = []
    bundles: dict[str, Bundle] = {}
    """By task id."""

    def by_cell(self) -> dict[Cell, RunRecord]:
        """The runs so far, in the order of the plan."""
        done = {run.cell: run for run in self.runs}
        return {cell: done[cell] for cell in self.plan.cells() if cell in done}

    def record(self, run: RunRecord) -> None:
        self.runs = [*(earlier for earlier in self.runs if earlier.cell != run.cell), run]

    @property
    def unfinished(self) -> bool:
        """Whether going on could add a verdict. A broken task would only break again."""
        settled = sum(run.outcome not in ("server", "aborted") for run in self.runs)
        return settled < len(self.plan.cells())

    @property
    def exit_code(self) -> int:
        """0 if every run reached a verdict on the model's work; otherwise the code of the cause."""
        outcomes = {run.outcome for run in self.runs}
        if "aborted" in outcomes or len(self.runs) < len(self.plan.cells()):
            return 130
        if "server" in outcomes:
            return 5
        return 3 if "broken" in outcomes or self.plan.broken else 0
