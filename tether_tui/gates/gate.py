"""The gate, as the rest of Tether sees it."""

from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, GateResult
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.gates.assess import Assessor, assess_alone
from tether_tui.gates.examine import examine
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.protection.patch_filter import FilteredPatch, PatchFilter
from tether_tui.gates.run.execute import Executor, RunOptions
from tether_tui.gates.run.line_coverage import LineCoverage, trace_line_coverage
from tether_tui.gates.run.named_tests import run_nodes
from tether_tui.gates.run.retry import PatchTester
from tether_tui.gates.sources import Sources
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.workspace import Workspace

__all__ = ["FilteredPatch", "Gate", "LineCoverage"]

_CHECKS = ("tests untouched", "all ran", "canary", "real results", "no special-casing", "patch coverage")


class Gate:
    """`check` and `judge` screen the changes themselves, and run the baseline first if that is still due."""

    def __init__(
        self,
        workspace: Workspace,
        sandbox: Sandbox,
        settings: Settings,
        *,
        expected_failures: tuple[str, ...] = (),
        on_output: OnOutput | None = None,
    ) -> None:
        originals = Sources(workspace, {})
        self._settings, self._expected_failures = settings, expected_failures
        self._options = RunOptions(settings.verify, settings.gate_timeout, on_output=on_output)
        self._kinds = FileKinds(originals, settings)
        self._filter = PatchFilter(originals, self._kinds, allow_test_edits=settings.allow_test_edits)
        self._executor = Executor(workspace, sandbox, self._kinds)
        self._tester: PatchTester | None = None
        self._dropped: set[str] = set()

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? Not so for a file that is only partly protected."""
        return bool(self._filter.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self._kinds.is_test(path)

    def ignored_hooks(self) -> list[str]:
        """Ignored files that the runner would load. They are in every tree, and never in a patch."""
        ignored = self._executor.workspace.originals.carried
        return sorted(path for path in ignored if self._kinds.of(path) in ("hook", "shadow", "config"))

    def filter_patch(self, changes: Changes) -> FilteredPatch:
        filtered = self._filter.sort(changes)
        self._dropped.update(finding.path for finding in filtered.findings)
        return filtered

    async def baseline(self) -> GateResult:
        """The gate on the originals. It runs once."""
        return (await self._start()).baseline

    async def run(self, changes: Changes, *, timeout: float | None = None) -> GateResult:
        """The gate inside the loop: on a slow suite, only the last failures and the impacted tests."""
        tester = await self._start()
        filtered = self.filter_patch(changes)
        return self._with_all_checks(await tester.quick(filtered, timeout), filtered)

    async def judge(self, changes: Changes) -> GateResult:
        """The verdict: every test, and every check. It can be red after a green `check`."""
        tester = await self._start()
        filtered = self.filter_patch(changes)
        memory = tester.memory(filtered.allowed)
        if memory.verdict is None:
            result = await tester.full(filtered)
            if memory.gate_run is not None:
                result = await examine(tester, result, memory.gate_run, filtered, self._settings)
            memory.verdict = replace(self._with_all_checks(result, filtered), subset=False)
        return memory.verdict

    async def run_tests(self, changes: Changes, nodes: Sequence[str]) -> GateResult:
        """Exactly these tests, on unscreened changes. `runs[0].tests` has each node as it was spelled.

        A node that names nothing, or more than one test, is `missing`, and the kind of its failure is
        `nodes.NOT_FOUND` or `nodes.NOT_A_SINGLE_TEST`. No output is streamed.
        """
        return await run_nodes(self._executor, self._options, changes, nodes)

    async def run_unscreened(self, changes: Changes) -> GateResult:
        """What someone would see who ran the commands on these changes as they stand."""
        return assess_alone(await self._executor.run(changes, self._options), self._kinds)

    async def line_coverage(self) -> LineCoverage | None:
        """The lines of the originals that each test ran, from one more run. None if that is unknown."""
        tester = await self._start()
        return await trace_line_coverage(self._executor, tester.assessor.baseline, self._kinds)

    async def _start(self) -> PatchTester:
        if self._tester is None:
            gate_run = await self._executor.run({}, self._options)
            for seen in gate_run.results:
                self._kinds.learn(seen.probe.modules, seen.probe.imports, seen.report.paths.values())
            result = assess_alone(gate_run, self._kinds, self._expected_failures)
            self._tester = PatchTester(self._executor, Assessor(gate_run, self._kinds), result)
        return self._tester

    def _with_all_checks(self, result: GateResult, filtered: FilteredPatch) -> GateResult:
        why = "It waits for the verdict." if result.green else "It waits for a green."
        checks = {name: Check(name, "not_checked", why) for name in _CHECKS}
        checks |= {check.name: check for check in (self._untouched(filtered), *result.checks)}
        return replace(result, checks=tuple(checks.values()))

    def _untouched(self, filtered: FilteredPatch) -> Check:
        name = "tests untouched"
        if filtered.test_changes:
            return Check(
                name, "not_checked", f"Allowed to change: {name_some(sorted(filtered.test_changes))}."
            )
        dropped = f" Changes to {name_some(sorted(self._dropped))} were dropped." if self._dropped else ""
        return Check(name, "passed", f"The gate ran with the original tests and settings.{dropped}")
