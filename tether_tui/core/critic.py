"""What a critic hands in, and what the judge makes of it."""

from typing import Literal, get_args

from tether_tui.core.record import Record
from tether_tui.core.text import one_line, printable

Basis = Literal["goal", "docs", "old_code"]
"""What requires the behaviour that a test expects."""
CounterexampleKind = Literal["regression", "incomplete_fix"]

COUNTEREXAMPLE_KINDS: tuple[str, ...] = get_args(CounterexampleKind)
BASIS_WORDS: dict[Basis, str] = {"goal": "the goal", "docs": "the docs", "old_code": "the old code"}


def with_its_spaces(text: str, limit: int) -> str:
    """Like `one_line`, for values whose difference may be in the spaces."""
    line = printable(text).replace("\n", "\\n")
    return line if len(line) <= limit else line[: limit - 1] + "…"


class Objection(Record, frozen=True):
    """A new file of tests that the critic says the patch fails. It counts only once the judge has run it."""

    path: str
    source: str
    required_by: Basis
    reason: str


class Critique(Record, frozen=True):
    """The critic's work on one patch."""

    patch: str
    """The name of the patch's change to the source."""
    ending: Literal["looked", "unfinished", "off"]
    detail: str
    objections: tuple[Objection, ...] = ()


class Counterexample(Record, frozen=True):
    """A test of the critic's that the judge has seen the patch fail."""

    kind: CounterexampleKind
    test: str
    path: str
    line: int | None
    call: str
    """The statement that failed."""
    expected: str | None
    actual: str | None
    error: str
    required_by: Basis
    reason: str
    source: str
    """The whole file."""

    @property
    def outcome(self) -> str:
        if self.expected is None or self.actual is None:
            return one_line(self.error, 240)
        return f"expected {with_its_spaces(self.expected, 120)}, got {with_its_spaces(self.actual, 120)}"


class CrossResult(Record, frozen=True):
    """How a patch does on one file of tests that came with a session of the same comparison."""

    author: str
    """That session's id."""
    path: str
    by_critic: bool
    outcome: Literal["passed", "failed", "not_run"]
    detail: str = ""


class CriticShare(Record, frozen=True):
    """The critic's part of a result."""

    name: str
    requests: int
    prompt_tokens: int
    completion_tokens: int
    cost: float | None
    answer: str
    """The worker's, to the counterexamples."""


class CriticState(Record, frozen=True):
    """The critic's part of a session. None of it is in the worker's totals."""

    name: str = ""
    is_working: bool = False
    doing: str = ""
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None
    critiques: tuple[Critique, ...] = ()
    answer: str = ""
    """What the worker said to the counterexamples that still stand."""

    @property
    def share(self) -> CriticShare | None:
        if not self.name:
            return None
        return CriticShare(
            self.name, self.requests, self.prompt_tokens, self.completion_tokens, self.cost, self.answer
        )

    @property
    def objections(self) -> tuple[Objection, ...]:
        return tuple(objection for critique in self.critiques for objection in critique.objections)
