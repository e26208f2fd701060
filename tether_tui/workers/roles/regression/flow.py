"""The two phases of --write-test: writing a regression test, and then the repair."""

from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.files import Changes
from tether_tui.core.gate import Contract
from tether_tui.core.outcome import Verdict
from tether_tui.core.threads import to_the_end
from tether_tui.judge.run.named_tests import NOT_FOUND, run_tests
from tether_tui.patch.diff import diff_file
from tether_tui.workers.relay import Connect, work_on
from tether_tui.workers.roles.regression.repairer import HiddenTest, Repairer
from tether_tui.workers.roles.regression.writer import FROZEN, Writer, no_valid_test
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool


async def write_test(session: LiveSession, tools: Sequence[Tool], connect: Connect) -> Verdict:
    """Ends with the test frozen in the state, or with the verdict on why it is not."""
    area, settings = session.area, session.state.settings
    if session.state.phase is None:
        session.emit(ev.PhaseStarted("write_test"))
    writer = Writer(session, tools)
    area.filter_patch = writer.filter_patch
    verdict = await work_on(writer, connect, settings.test_model)
    area.filter_patch = area.gate.filter_patch
    return no_valid_test(verdict.message) if verdict.reason == "stalled" else verdict


async def adopt_test(session: LiveSession, files: Changes, contract: Contract) -> Verdict:
    """Freeze a test that was written earlier, or by the user. At least one of its tests must fail now."""
    workspace = session.area.workspace
    session.emit(ev.ActivityChanged("gate", "qualifying the test"))
    result = await run_tests(session.area.gate.trials, files, contract.nodes)
    if not any(failure.kind != NOT_FOUND and not failure.collection for failure in result.failures):
        problem = "It passes on the present code." if result.green else f"It does not run.\n{result.feedback}"
        session.emit(ev.CheckRefused(problem))
        return replace(
            no_valid_test(problem), remedy="Give --frozen-check a test that fails because of the bug."
        )
    diffs = tuple(diff_file(path, workspace.original(path), file) for path, file in files.items())
    session.emit(ev.CheckFrozen(contract, workspace.save(files), diffs))
    return FROZEN


async def begin_repair(session: LiveSession, tools: Sequence[Tool], test: ev.CheckFrozen) -> Repairer:
    area = session.area
    if session.state.phase is None or session.state.phase.phase != "repair":
        # A new copy: the writer's caches and compiled files would reveal the test.
        await to_the_end(area.workspace.release)
        await area.put({})
        session.emit(ev.PhaseStarted("repair"))
        await area.run_gate()
    return Repairer(session, tools, HiddenTest(session, test))
