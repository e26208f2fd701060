"""The results of one command's tests, from any runner."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tether_tui.core.gate import Failure, TestOutcome

_WORST_FIRST: tuple[TestOutcome, ...] = ("failed", "error", "skipped", "xfailed", "passed", "missing")
_FAILURES_A_TEST = 3


def _without_parameters(test: str) -> str:
    return test.partition("[")[0]


@dataclass
class Report:
    runner: str = ""
    outcomes: dict[str, TestOutcome] = field(default_factory=dict)
    """Real tests only. One that was announced and never reported is `missing`."""
    paths: dict[str, str] = field(default_factory=dict)
    """The file of each test, where known."""
    failures: list[Failure] = field(default_factory=list)
    """These may also name what is no test: a module that did not load, a class's set-up."""
    times_failed: Counter[str] = field(default_factory=Counter)
    """A test with several rows, as under `subTest`, fails once for each."""
    skips: dict[str, Failure] = field(default_factory=dict)
    """Where each skip of a test or a module was raised, where known."""
    retried: set[str] = field(default_factory=set)
    """Tests that failed and then passed, as happens under a plugin that reruns failures."""
    unnamed_passes: int = 0
    """Passes that the runner counted but did not name."""
    cut_short: bool = False
    """The runner began and never reached its end."""
    linter: str = ""
    """The linter or type checker that the command uses, whether or not it found anything."""
    problems: int = 0
    """The number of its diagnostics. `failures` may hold only the first ones."""
    problems_by_rule: Counter[tuple[str, str]] = field(default_factory=Counter)
    """By file and rule. Where no runner is known, other failures count too."""
    family: Callable[[str], str] = _without_parameters
    """The same for tests whose names may change from run to run, so that only their number must hold."""
    _name_counts: Counter[str] = field(default_factory=Counter)

    def record(self, test: str, outcome: TestOutcome) -> None:
        """A test that reports twice keeps its worse outcome, so a later pass cannot cover a failure."""
        if outcome == "passed" and self.outcomes.get(test) in ("failed", "error"):
            self.retried.add(test)
        self.outcomes[test] = min(outcome, self.outcomes.get(test, "missing"), key=_WORST_FIRST.index)

    def add_failure(self, failure: Failure) -> None:
        self.times_failed[failure.test] += 1
        recent = self.failures[-_FAILURES_A_TEST:]
        if failure not in recent and sum(other.test == failure.test for other in recent) < _FAILURES_A_TEST:
            self.failures.append(failure)

    def unused_name(self, name: str) -> str:
        """For runners that let two tests share a name."""
        self._name_counts[name] += 1
        return name if self._name_counts[name] == 1 else f"{name} #{self._name_counts[name]}"

    def absorb(self, other: "Report") -> None:
        self.runner = self.runner or other.runner
        self.linter = other.linter if other.problems else self.linter or other.linter
        self.problems += other.problems
        for test, outcome in other.outcomes.items():
            self.record(test, outcome)
        self.paths |= other.paths
        self.failures += other.failures
        self.times_failed += other.times_failed
        self.skips |= other.skips
        self.retried |= other.retried
        self.unnamed_passes += other.unnamed_passes
        self.cut_short |= other.cut_short

    @property
    def passed(self) -> frozenset[str]:
        return frozenset(test for test, outcome in self.outcomes.items() if outcome == "passed")

    @property
    def passes(self) -> int:
        return self.unnamed_passes + len(self.passed)
