"""What a run of the gate found."""

from collections.abc import Sequence
from typing import Literal

from tether_tui.core.access import Access
from tether_tui.core.critic import Counterexample
from tether_tui.core.record import Record

TestOutcome = Literal["passed", "failed", "error", "skipped", "xfailed", "missing", "flaky"]
CheckState = Literal["passed", "failed", "not_checked"]
"""A check that saw only a part of the evidence is `not_checked`, and its detail says what it saw."""
GateStatus = Literal["green", "red", "broken"]

TestChange = Literal["fixed", "still_red", "broken", "new", "not_run"]
"""How a test stands against the base. A new test that fails is `broken`."""


class Frame(Record, frozen=True):
    """A stack frame in the project's own code."""

    path: str
    line: int
    function: str = ""
    code: str = ""


class Failure(Record, frozen=True):
    test: str
    kind: str = ""
    """The type of error, such as `AssertionError`."""
    message: str = ""
    assertion: str = ""
    """The source of the test's statement that failed."""
    expected: str | None = None
    actual: str | None = None
    frames: tuple[Frame, ...] = ()
    """Outermost first."""
    collection: bool = False
    """The test never ran, because its module could not be loaded."""
    values: dict[str, str] = {}
    """The plain values of the names in `assertion`, such as a loop's or a parameter's."""
    diagnostic: bool = False
    """From a linter or a type checker: `test` is then `path:line`, and `kind` is the rule."""
    source_values: dict[str, str] = {}
    """The same as `values` for the last frame's statement, if that is in the code under test."""


class CommandRun(Record, frozen=True):
    """One `--verify` command, run once."""

    command: str
    exit_code: int | None
    """None when it was stopped by a limit."""
    seconds: float = 0.0
    runner: str = ""
    """Empty when Tether does not recognise the runner, and checks only the exit code."""
    passed: int = 0
    total: int = 0
    tests: dict[str, TestOutcome] = {}
    """Only the tests that did not pass, here or at the baseline: a large suite would swamp the log."""
    failures: tuple[Failure, ...] = ()
    output: str = ""
    linter: str = ""
    problems: int = 0
    """The number of the linter's diagnostics."""
    excused: bool = False
    """It failed, but only where it failed on the base and may go on failing."""


class Finding(Record, frozen=True):
    kind: str
    path: str
    detail: str
    line: int | None = None
    weight: Literal["tampering", "suspect", "note"] = "tampering"


class CheckResult(Record, frozen=True):
    """How one check came out."""

    name: str
    state: CheckState
    detail: str = ""
    title: str = ""
    """What a pass tells the user, in plain words."""
    is_off: bool = False
    """It was never meant to run, so nothing went wrong."""


class Expectation(Record, frozen=True):
    """What a test expected before a change, and what it expects now."""

    test: str
    path: str
    line: int | None
    old: str
    new: str


class GateResult(Record, frozen=True):
    status: GateStatus
    """`broken` means that the gate could not judge: it cannot run, or it finds no tests."""
    runs: tuple[CommandRun, ...] = ()
    feedback: str = ""
    """The failures, worded and bounded for the model. On a broken gate, the cause."""
    remedy: str = ""
    seconds: float = 0.0
    subset: bool = False
    subset_disagreed: bool = False
    """This full run contradicts a subset run on the same files."""
    checks: tuple[CheckResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    uncovered: dict[str, tuple[int, ...]] = {}
    """The changed lines that no test ran."""
    access: Access | None = None
    """What a broken gate needs from outside the sandbox."""
    tests: dict[str, TestChange] = {}
    """Every test but those that passed on the base and pass still."""
    known_failures: tuple[str, ...] = ()
    """The tests that were red on the base and may stay so."""
    expectations: tuple[Expectation, ...] = ()
    """What the updated tests expected before, and what they expect now."""
    counterexamples: tuple[Counterexample, ...] = ()

    @property
    def green(self) -> bool:
        return self.status == "green"

    @property
    def exited_zero(self) -> bool:
        """Known failures aside."""
        return all(run.exit_code == 0 or run.excused for run in self.runs)

    @property
    def passed(self) -> int:
        return sum(run.passed for run in self.runs)

    @property
    def total(self) -> int:
        return sum(run.total for run in self.runs)

    @property
    def problems(self) -> int:
        return sum(run.problems for run in self.runs)

    @property
    def failures(self) -> tuple[Failure, ...]:
        return tuple(failure for run in self.runs for failure in run.failures)

    @property
    def failing(self) -> frozenset[str]:
        """The tests that keep the gate red."""
        outcomes = (item for run in self.runs for item in run.tests.items())
        return frozenset(test for test, outcome in outcomes if outcome not in ("passed", "flaky"))

    @property
    def still_red(self) -> list[str]:
        """The known failures that this run did not fix. A command that names no test counts as one."""
        commands = {run.command for run in self.runs if run.excused}
        red = ("still_red", "not_run")
        return [name for name in self.known_failures if self.tests.get(name) in red or name in commands]

    def named(self, change: str) -> list[str]:
        """The tests of one `TestChange`."""
        return [test for test, kind in self.tests.items() if kind == change]


def caveat(checks: Sequence[CheckResult]) -> str:
    """What a green has not established, such as "2 of 6 checks did not run", or ""."""
    checks = [check for check in checks if not check.is_off]
    unchecked = sum(check.state == "not_checked" for check in checks)
    return f"{unchecked} of {len(checks)} checks did not run in full" if unchecked else ""


class Contract(Record, frozen=True):
    """What the test writer says that its regression test pins down."""

    nodes: tuple[str, ...]
    entrypoint: str = ""
    trigger: str = ""
    expected: str = ""
    evidence: str = ""
    rejected_reading: str = ""
    unpinned: str = ""
