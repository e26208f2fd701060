"""The private copy, the sandbox and the gate, with every change to them recorded as an event."""

from collections.abc import Callable

from tether_tui.core import events as ev
from tether_tui.core.feed import Recorder
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Finding, GateResult
from tether_tui.core.threads import to_the_end
from tether_tui.gates.gate import FilteredPatch, Gate
from tether_tui.sandbox.base import Sandbox
from tether_tui.workspace.diff import diff_file
from tether_tui.workspace.workspace import Workspace

RESULT_TOKENS = 2000


class WorkArea:
    def __init__(self, log: Recorder, workspace: Workspace, sandbox: Sandbox, gate: Gate) -> None:
        self.log = log
        self.workspace = workspace
        self.sandbox = sandbox
        self.gate = gate
        self.changes: Changes = workspace.load(log.state.snapshot)
        """The patch so far. Only what has passed `filter_patch` gets in."""
        self.filter_patch: Callable[[Changes], FilteredPatch] = gate.filter_patch
        self._known_left_out: frozenset[str] = frozenset()

    @property
    def result_tokens(self) -> int:
        """The most that one call's result may take of the window."""
        model = self.log.state.model
        return min(RESULT_TOKENS, model.window // 5) if model and model.window else RESULT_TOKENS

    def current(self, path: str) -> File | None:
        return self.changes[path] if path in self.changes else self.workspace.original(path)

    def show_output(self, text: str) -> None:
        self.log.emit(ev.OutputStreamed(text))

    async def settle(self) -> tuple[Finding, ...]:
        """Take in whatever was done to the copy, by any means. Returns the attempts that were dropped."""

        def scan() -> FilteredPatch:
            found = self.workspace.changes()
            filtered = self.filter_patch(found)
            if filtered.allowed != found:
                self.workspace.restore(filtered.allowed)
            return filtered

        filtered = await to_the_end(scan)
        self.record_findings(filtered.findings)
        await self._adopt(filtered.allowed)
        return filtered.findings

    def newly_left_out(self) -> list[str]:
        """The files that `settle` found too large or too many for the patch, each given only once."""
        known, self._known_left_out = self._known_left_out, frozenset(self.workspace.left_out)
        return sorted(self._known_left_out - known)

    async def put(self, changes: Changes, *, since: Changes | None = None) -> None:
        """Make the copy the originals plus `changes`. The step's diff starts from `since`, if given."""
        await to_the_end(lambda: self.workspace.restore(changes))
        await self._adopt(changes, since)

    async def baseline(self) -> GateResult:
        self._begin_gate("baseline")
        return self._end_gate("baseline", await self.gate.baseline())

    async def run_gate(self, timeout: float | None = None) -> GateResult:
        self._begin_gate("step")
        return self._end_gate("step", await self.gate.run(self.changes, timeout=timeout))

    async def judge(self) -> GateResult:
        self._begin_gate("verdict")
        return self._end_gate("verdict", await self.gate.judge(self.changes))

    def record_findings(self, findings: tuple[Finding, ...]) -> None:
        for finding in findings:
            if finding not in self.log.state.findings:
                self.log.emit(ev.FindingRecorded(finding))

    def _begin_gate(self, purpose: ev.GatePurpose) -> None:
        self.log.emit(ev.ActivityChanged("gate", " && ".join(self.log.state.settings.verify)))
        self.log.emit(ev.GateStarted(purpose))

    def _end_gate(self, purpose: ev.GatePurpose, result: GateResult) -> GateResult:
        self.log.emit(ev.GateFinished(purpose, result))
        # Suspicions are recorded with the verdict, since the model may yet answer them.
        self.record_findings(tuple(finding for finding in result.findings if finding.weight != "suspect"))
        return result

    async def _adopt(self, changes: Changes, since: Changes | None = None) -> None:
        if changes != self.changes:
            event = await to_the_end(
                lambda: self._describe(changes, self.changes if since is None else since)
            )
            self.changes = changes
            self.log.emit(event)

    def _describe(self, changes: Changes, since: Changes) -> ev.FilesChanged:
        diffs, patch = [], []
        for path in sorted({*changes, *self.changes, *since}):
            original = self.workspace.original(path)
            before, after = since.get(path, original), changes.get(path, original)
            if before != after:
                diffs.append(diff_file(path, before, after))
            if self.current(path) != after:
                patch.append(diff_file(path, original, after))
        return ev.FilesChanged(self.workspace.save(changes), tuple(diffs), tuple(patch))
