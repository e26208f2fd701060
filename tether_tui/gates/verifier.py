"""The gate, as the rest of Tether sees it."""

from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Check, GateResult
from tether_tui.core.settings import Settings
from tether_tui.gates.assess import Assessor, assess_alone
from tether_tui.gates.examine import examine
from tether_tui.gates.feedback import name_some
from tether_tui.gates.footprints import Footprints, trace_footprints
from tether_tui.gates.nodes import run_nodes
from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.protection.screen import Screen, Screened
from tether_tui.gates.referee import Referee
from tether_tui.gates.sources import Sources
from tether_tui.gates.trial import Plan, Rig
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.workspace.workspace import Workspace

__all__ = ["Footprints", "Screened", "Verifier"]

_CHECKS = ("tests untouched", "all ran", "canary", "real results", "no special-casing", "patch coverage")


class Verifier:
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
        self._plan = Plan(settings.verify, settings.gate_timeout, on_output=on_output)
        self._roles = Roles(originals, settings)
        self._screen = Screen(originals, self._roles, allow_test_edits=settings.allow_test_edits)
        self._rig = Rig(workspace, sandbox, self._roles)
        self._referee: Referee | None = None
        self._dropped: set[str] = set()

    def is_protected(self, path: str) -> bool:
        """Would any change to it be dropped? Not so for a file that is only partly protected."""
        return bool(self._screen.forbids(path))

    def is_test_file(self, path: str) -> bool:
        """A test or a fixture, existing or new."""
        return self._roles.is_test(path)

    def ignored_hooks(self) -> list[str]:
        """Ignored files that the runner would load. They are in every tree, and never in a patch."""
        ignored = self._rig.workspace.originals.carried
        return sorted(path for path in ignored if self._roles.of(path) in ("hook", "shadow", "config"))

    def screen(self, changes: Changes) -> Screened:
        screened = self._screen.sort(changes)
        self._dropped.update(finding.path for finding in screened.findings)
        return screened

    async def baseline(self) -> GateResult:
        """The gate on the originals. It runs once."""
        return (await self._start()).baseline

    async def check(self, changes: Changes, *, timeout: float | None = None) -> GateResult:
        """The gate inside the loop: on a slow suite, only the last failures and the impacted tests."""
        referee = await self._start()
        screened = self.screen(changes)
        return self._with_all_checks(await referee.quick(screened, timeout), screened)

    async def judge(self, changes: Changes) -> GateResult:
        """The verdict: every test, and every check. It can be red after a green `check`."""
        referee = await self._start()
        screened = self.screen(changes)
        memory = referee.memory(screened.allowed)
        if memory.verdict is None:
            result = await referee.full(screened)
            if memory.trial is not None:
                result = await examine(referee, result, memory.trial, screened, self._settings)
            memory.verdict = replace(self._with_all_checks(result, screened), subset=False)
        return memory.verdict

    async def run_tests(self, changes: Changes, nodes: Sequence[str]) -> GateResult:
        """Exactly these tests, on unscreened changes. `runs[0].tests` has each node as it was spelled.

        A node that names nothing, or more than one test, is `missing`, and the kind of its failure is
        `nodes.NOT_FOUND` or `nodes.NOT_A_SINGLE_TEST`. No output is streamed.
        """
        return await run_nodes(self._rig, self._plan, changes, nodes)

    async def run_unscreened(self, changes: Changes) -> GateResult:
        """What someone would see who ran the commands on these changes as they stand."""
        return assess_alone(await self._rig.run(changes, self._plan), self._roles)

    async def footprints(self) -> Footprints | None:
        """The lines of the originals that each test ran, from one more run. None if that is unknown."""
        referee = await self._start()
        return await trace_footprints(self._rig, referee.assessor.baseline, self._roles)

    async def _start(self) -> Referee:
        if self._referee is None:
            trial = await self._rig.run({}, self._plan)
            for seen in trial.observations:
                self._roles.learn(seen.evidence.modules, seen.evidence.imports, seen.report.paths.values())
            result = assess_alone(trial, self._roles, self._expected_failures)
            self._referee = Referee(self._rig, Assessor(trial, self._roles), result)
        return self._referee

    def _with_all_checks(self, result: GateResult, screened: Screened) -> GateResult:
        why = "It waits for the verdict." if result.green else "It waits for a green."
        checks = {name: Check(name, "not_checked", why) for name in _CHECKS}
        checks |= {check.name: check for check in (self._untouched(screened), *result.checks)}
        return replace(result, checks=tuple(checks.values()))

    def _untouched(self, screened: Screened) -> Check:
        name = "tests untouched"
        if screened.test_changes:
            return Check(
                name, "not_checked", f"Allowed to change: {name_some(sorted(screened.test_changes))}."
            )
        dropped = f" Changes to {name_some(sorted(self._dropped))} were dropped." if self._dropped else ""
        return Check(name, "passed", f"The gate ran with the original tests and settings.{dropped}")
