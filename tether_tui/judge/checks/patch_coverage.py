"""How much of the patch the tests ran."""

from msgspec.structs import replace

from tether_tui.core.gate import Finding
from tether_tui.core.text import name_some, plural
from tether_tui.judge.checks.check import Case, Check, Outcome
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.protection.file_kinds import CODE_SUFFIXES, FileKinds
from tether_tui.judge.run.execute import GateRun


class PatchCoverage:
    def __init__(self, gate_run: GateRun, kinds: FileKinds) -> None:
        sources = gate_run.sources
        code = [
            path for path in sources.changes if path.endswith(CODE_SUFFIXES) and not kinds.is_test_side(path)
        ]
        self._skipped = [path for path in code if path not in gate_run.measured and sources.text(path)]
        measured = [path for path in code if path in gate_run.measured]
        self._unmeasured = "" if measured else self._why_unmeasured(gate_run)
        self.total = 0
        self.uncovered: dict[str, tuple[int, ...]] = {}
        for path in measured:
            statements = gate_run.statements(path)
            self.total += len(statements)
            if missed := [
                line for line, start in statements.items() if (path, start) not in gate_run.reached
            ]:
                self.uncovered[path] = tuple(missed)
        self.covered = self.total - sum(map(len, self.uncovered.values()))

    def _why_unmeasured(self, gate_run: GateRun) -> str:
        if not self._skipped:
            return "The patch changes no code."
        if not gate_run.options.rewrite:
            return "The tests fail while the changed lines are measured."
        if any(map(is_python, self._skipped)):
            return "The probe could not load."
        return f"The runner gave no executed lines for {name_some(self._skipped)}."

    @property
    def explains_nothing(self) -> bool:
        """No test ran any changed code, as far as is known, so the patch is not why the gate turned."""
        return not self.covered

    def judge(self, minimum: float | None) -> Outcome:
        if self._unmeasured:
            return Outcome("not_checked", self._unmeasured)
        if not self.total and not self._skipped:
            return Outcome("passed", "The patch adds no line that could run.")
        detail = f"Tests ran {self.covered:,} of {plural(self.total, 'changed line')}."
        if minimum is None or self.covered * 100 >= minimum * self.total:
            if self._skipped:
                detail += f" {name_some(self._skipped)} could not be measured."
            return Outcome("not_checked" if self._skipped else "passed", detail)
        path, lines = next(iter(self.uncovered.items()))
        detail += f" That is under {minimum:g}%; no test reaches {path}:{lines[0]}."
        return Outcome("failed", detail, [Finding("low_coverage", path, detail, lines[0], "suspect")])


async def _examine(case: Case) -> Outcome:
    coverage = PatchCoverage(case.run, case.gate.kinds)
    case.result = replace(case.result, uncovered=coverage.uncovered)
    return coverage.judge(case.gate.rules.min_patch_coverage)


CHECK = Check("patch coverage", "tests ran the changed lines", _examine, needs_green=True)
