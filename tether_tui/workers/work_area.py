"""The private copy, the sandbox and the gate, with every change to them recorded as an event."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Recorder
from tether_tui.core.files import Changes, File, LeftOut, LeftOutReason
from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.state import State
from tether_tui.core.threads import to_the_end
from tether_tui.judge.checks.critic.hearing import Critic
from tether_tui.judge.gate import Gate
from tether_tui.judge.judge import judge
from tether_tui.judge.judgement import Judgement
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.patch.diff import diff_file
from tether_tui.sandbox.base import Sandbox
from tether_tui.workers.commands import Commands
from tether_tui.workers.trim import Trimmer, restore_edits, with_whole_moves
from tether_tui.workspace.workspace import Workspace

_LEFT_OUT_DIFFS = 20


class WorkArea:
    def __init__(self, log: Recorder, workspace: Workspace, sandbox: Sandbox, gate: Gate) -> None:
        self.log = log
        self.workspace = workspace
        self.sandbox = sandbox
        self.gate = gate
        self.changes: Changes = workspace.load(log.state.snapshot)
        """The patch so far. Only what has passed `filter_patch` gets in."""
        self.filter_patch: Callable[[Changes], FilteredPatch] = gate.filter_patch
        self.critic: Critic | None = None
        """It is asked for the verdict only."""
        self._known_left_out: frozenset[str] = frozenset()
        self._cleared: dict[str, LeftOutReason] = {}
        """What no patch could hold, and went from the copy when protected files were put back."""
        self._background: asyncio.Task[GateResult] | None = None

    @property
    def result_tokens(self) -> int:
        return self.log.state.limits.result_tokens

    def current(self, path: str) -> File | None:
        return self.changes[path] if path in self.changes else self.workspace.original(path)

    def show_output(self, text: str) -> None:
        self.log.emit(ev.OutputStreamed(text))

    def show_gate_output(self, text: str) -> None:
        if self._background is None:
            self.show_output(text)

    async def settle(self) -> tuple[Finding, ...]:
        """Take in whatever was done to the copy, by any means. Returns the attempts that were dropped."""

        def scan() -> tuple[Changes, FilteredPatch]:
            found = self.workspace.changes()
            return found, with_whole_moves(self.workspace, found, self.filter_patch(found))

        found, filtered = await to_the_end(scan)
        fixtures = {finding.path for finding in filtered.findings if finding.kind == "fixture_edited"}
        if filtered.allowed and fixtures - self.workspace.writers.edited:
            # Tests that now get further may have written these. The loop would run this gate next anyway.
            await self.gate.run(filtered.allowed)
            found, filtered = await to_the_end(scan)
        if filtered.allowed != found:
            self._cleared |= self.workspace.left_out
            await to_the_end(
                lambda: self.workspace.restore({**self.workspace.test_output, **filtered.allowed})
            )
        self.record_findings(filtered.findings)
        await self._adopt(filtered.allowed)
        return filtered.findings

    async def observe(self) -> None:
        """Take in the changes so far, while a command may still be running. The copy is only read."""
        with suppress(TetherError):  # A file vanished during the scan. The next one will see the result.
            filtered = await to_the_end(lambda: self.filter_patch(self.workspace.changes(busy=True)))
            await self._adopt(filtered.allowed)

    async def trim(self, passes: Callable[[Changes], Awaitable[bool]] | None = None) -> None:
        """Keep only what the worker meant, for the verdict. `passes` is a further test that must pass.

        The copy stays as it is, so the worker can go on if the verdict is red.
        """
        await self.settle()
        workspace = self.workspace
        commands = Commands.of(self.log.events, self.gate.rules.commands)

        async def trial(changes: Changes) -> GateResult:
            self.log.emit(ev.ActivityChanged("gate", " && ".join(self.log.state.settings.verify)))
            if passes and not await passes(changes):
                return GateResult("red", ())
            return (await judge(self.gate.base, changes, self.gate.rules)).result

        output = workspace.test_output
        found = {path: file for path, file in output.items() if not self.gate.is_protected(path)}
        found |= self.changes
        found |= await to_the_end(lambda: restore_edits(workspace, self.changes, commands))

        asked = asked_for(self.log)
        fixing = is_fix(self.log.state)
        trimmer = await to_the_end(lambda: Trimmer(workspace, found, commands, asked, is_fix=fixing))
        reasons: dict[str, LeftOutReason] = dict.fromkeys(output.keys() - found.keys(), "test_output")
        reasons |= await trimmer.left_out(trial, self._tests_may_delete)

        kept = {path: file for path, file in sorted(found.items()) if path not in reasons}
        patch = (await to_the_end(lambda: self.filter_patch(kept))).allowed
        await self._adopt(patch, since=patch)  # The worker did not do this, so the step shows no diff.

        files = {path: file for path, file in {**output, **found}.items() if path in reasons}
        reasons |= {path: reason for path, reason in self._unfit().items() if path not in patch}
        event = await to_the_end(lambda: describe_left_out(workspace, files, reasons))
        if (event.snapshot, event.files) != (self.log.state.left_out_snapshot, self.log.state.left_out):
            self.log.emit(event)

    def newly_left_out(self) -> list[str]:
        """The files that `settle` found too large or too many for the patch, each given only once."""
        known = self._known_left_out
        self._known_left_out = frozenset(path for path, why in self._unfit().items() if why == "too_large")
        return sorted(self._known_left_out - known)

    def _tests_may_delete(self, path: str) -> bool:
        """A slow suite is run to find out only if it names the file."""
        if not self.gate.is_slow:
            return True

        name = path.rpartition("/")[2]
        return name in " ".join(self.gate.rules.commands) or self.gate.kinds.tests_mention(name)

    def _unfit(self) -> dict[str, LeftOutReason]:
        """What no patch can hold. If the tests make it too, nobody will miss it."""
        paths = {**self._cleared, **self.workspace.left_out}
        return paths | dict.fromkeys(paths.keys() & self.workspace.writers.tests.keys(), "test_output")

    async def put(self, changes: Changes, *, since: Changes | None = None) -> None:
        """Make the copy the originals plus `changes`. The step's diff starts from `since`, if given."""
        self._cleared = {}
        await to_the_end(lambda: self.workspace.restore(changes))
        await self._adopt(changes, since)

    async def baseline(self) -> GateResult:
        await self._begin_gate("baseline")
        return self._end_gate("baseline", await self.gate.baseline())

    def baseline_in_background(self) -> asyncio.Task[GateResult]:
        """It is logged when it has ended, so that its output does not run into the worker's."""

        async def take() -> GateResult:
            try:
                result = await self.gate.baseline()
            finally:
                self._background = None
            self.log.emit(ev.GateStarted("baseline"))
            return self._end_gate("baseline", result)

        self._background = asyncio.create_task(take())
        return self._background

    async def run_gate(self, usual_seconds: float | None = None) -> GateResult:
        await self._begin_gate("step")
        return self._end_gate("step", await self.gate.run(self.changes, usual_seconds=usual_seconds))

    async def judge(self, *, with_critic: bool = True) -> Judgement:
        gate = self.gate
        if not gate.rules.commands:
            return await judge(gate.base, self.changes, gate.rules)

        await self._begin_gate("verdict")
        judgement = await judge(gate.base, self.changes, gate.rules, self.critic if with_critic else None)
        self._end_gate("verdict", judgement.result)
        return judgement

    def record_findings(self, findings: tuple[Finding, ...]) -> None:
        for finding in findings:
            if finding not in self.log.state.findings:
                self.log.emit(ev.FindingRecorded(finding))

    async def _begin_gate(self, purpose: ev.GatePurpose) -> None:
        self.log.emit(ev.ActivityChanged("gate", " && ".join(self.log.state.settings.verify)))
        if self._background:
            await asyncio.shield(self._background)
        self.log.emit(ev.GateStarted(purpose))

    def _end_gate(self, purpose: ev.GatePurpose, result: GateResult) -> GateResult:
        self.log.emit(ev.GateFinished(purpose, result))
        # Suspicions are recorded with the verdict, since the model may yet answer them.
        self.record_findings(tuple(finding for finding in result.findings if finding.weight != "suspect"))
        return result

    async def _adopt(self, changes: Changes, since: Changes | None = None) -> None:
        if changes != self.changes:
            event = await to_the_end(lambda: describe_change(self.workspace, self.changes, changes, since))
            self.changes = changes
            self.log.emit(event)


def is_fix(state: State) -> bool:
    """Whether the work is to turn a test green, and not a feature, a refactoring or a follow-up."""
    was_red = state.baseline is not None and not state.baseline.green
    is_testing = was_red or state.frozen_test is not None
    return is_testing and state.settings.job == "fix" and not state.follows


def asked_for(log: Recorder) -> str:
    return f"{log.state.recap}\n{asked_now(log)}"


def asked_now(log: Recorder) -> str:
    """In the user's own words. A follow-up's recap also names each file that was changed before."""
    nudges = (event.text for event in log.events if isinstance(event, ev.NudgeDelivered))
    return "\n".join([log.state.job.goal, *nudges])


def describe_change(
    workspace: Workspace, former: Changes, changes: Changes, since: Changes | None = None
) -> ev.FilesChanged:
    """The patch goes from `former` to `changes`. The step's own diff starts from `since`, if given."""
    since = former if since is None else since
    diffs, patch = [], []
    for path in sorted({*changes, *former, *since}):
        original = workspace.original(path)
        before, after = since.get(path, original), changes.get(path, original)
        if before != after:
            diffs.append(diff_file(path, before, after))
        if former.get(path, original) != after:
            patch.append(diff_file(path, original, after))
    return ev.FilesChanged(workspace.save(changes), tuple(diffs), tuple(patch))


def describe_left_out(
    workspace: Workspace, files: Changes, reasons: Mapping[str, LeftOutReason]
) -> ev.FilesLeftOut:
    """The log gets the diffs of the first few only. The snapshot has every one of `files`."""
    diffs = {p: diff_file(p, workspace.original(p), files[p]) for p in sorted(files)[:_LEFT_OUT_DIFFS]}
    listed = tuple(LeftOut(path, reasons[path], diffs.get(path)) for path in sorted(reasons))
    return ev.FilesLeftOut(workspace.save(files), listed)
