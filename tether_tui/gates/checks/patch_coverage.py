"""How much of the patch the tests ran."""

from tether_tui.core.gate import Check, Finding
from tether_tui.core.text import plural
from tether_tui.gates.protection.file_kinds import CODE_SUFFIXES, FileKinds
from tether_tui.gates.run.execute import GateRun
from tether_tui.languages.table import is_python

_NAME = "patch coverage"


class PatchCoverage:
    def __init__(self, gate_run: GateRun, kinds: FileKinds) -> None:
        sources = gate_run.sources
        code = [
            path for path in sources.changes if path.endswith(CODE_SUFFIXES) and not kinds.is_test_side(path)
        ]
        python = list(filter(is_python, code))
        self._unmeasured = self._why_unmeasured(gate_run, code, python)
        self.total = 0
        self.uncovered: dict[str, tuple[int, ...]] = {}
        ran = {place for seen in gate_run.results for place in seen.probe.ran}
        for path in () if self._unmeasured else python:
            statements = sources.statements(path)
            self.total += len(statements)
            if missed := tuple(line for line, start in statements.items() if (path, start) not in ran):
                self.uncovered[path] = missed
        self.covered = self.total - sum(map(len, self.uncovered.values()))

    @staticmethod
    def _why_unmeasured(gate_run: GateRun, code: list[str], python: list[str]) -> str:
        if not python:
            return "It is measured for Python only." if code else "The patch changes no code."
        if not gate_run.options.rewrite:
            return "The changed code does not run with the probe's marks in it."
        return "" if any(seen.probe.loaded for seen in gate_run.results) else "The probe could not load."

    @property
    def explains_nothing(self) -> bool:
        """No test ran any changed code, as far as is known, so the patch is not why the gate turned."""
        return not self.covered

    def judge(self, minimum: float | None) -> tuple[Check, tuple[Finding, ...]]:
        if self._unmeasured:
            return Check(_NAME, "not_checked", self._unmeasured), ()
        if not self.total:
            return Check(_NAME, "passed", "The patch adds no line that could run."), ()
        detail = f"Tests ran {self.covered:,} of {plural(self.total, 'changed line')}."
        if minimum is None or self.covered * 100 >= minimum * self.total:
            return Check(_NAME, "passed", detail), ()
        path, lines = next(iter(self.uncovered.items()))
        detail += f" That is under {minimum:g}%; no test reaches {path}:{lines[0]}."
        return Check(_NAME, "failed", detail), (Finding("low_coverage", path, detail, lines[0], "suspect"),)
