"""The direct strategy's loop: ask for one suspect anew, splice it in, and let the gate judge."""

from tether_tui.agent.direct import prompts
from tether_tui.agent.direct.case import Investigation
from tether_tui.agent.direct.plan import Attempt, Schedule
from tether_tui.agent.direct.reply import is_over
from tether_tui.agent.direct.splice import NoCode, Unusable
from tether_tui.agent.role import Fixer
from tether_tui.agent.session import Session
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import Changes
from tether_tui.core.history import NUDGE_PREFIX
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import estimate_tokens
from tether_tui.models.base import mint_id
from tether_tui.workspace.diff import diff_file

NO_CODE_PATIENCE = (2, 4)
"""Replies in a row with no code at all that bring a warning, and that end the session."""
STALE_PATIENCE = (8, 14)
"""The same for replies with nothing new to test. Attempts are independent, so a few prove little."""


class Direct:
    def __init__(self, session: Session, role: Fixer, case: Investigation) -> None:
        self._session = session
        self._role = role
        self._case = case
        self._plan = Schedule(case.suspects)
        self._evidence = case.evidence()
        self._skipped: list[tuple[int, Unusable]] = []
        self._objection = ""
        """Why the last candidate was turned down, for the next prompt."""
        self._standing: Changes | None = None
        """A green candidate that a suspicion or a nudge holds up. The next attempt may replace it."""
        self._thinks = False

    async def work(self) -> Verdict:
        session = self._session
        verdict = await self._conclude() if session.state.green and session.state.patch else None
        while verdict is None:
            if session.out_of_steps:
                await self._go_back_to(self._standing or self._case.kept)
                verdict = self._heed(await self._role.out_of_steps())
                continue
            heard = len(session.records.nudges)
            await session.before_step()
            if len(session.records.nudges) > heard:
                await self._aim()
            verdict = await session.steering.interruptible(self._step()) or await self._check_for_stall()
        return verdict

    async def _step(self) -> Verdict | None:
        session = self._session
        if await self._attempt(self._plan.next()):
            self._standing = session.area.changes
        if self._standing is None or session.state.nudges:
            return None
        await self._go_back_to(self._standing)
        return await self._conclude()

    async def _attempt(self, attempt: Attempt) -> bool:
        """Whether it turned the gate green."""
        session, case = self._session, self._case
        reply = await self._ask(attempt)
        try:
            candidate = case.candidate(attempt.unit, reply)
        except Unusable as problem:
            self._plan.record(attempt, novel=False)
            self._skipped.append((session.state.step, problem))
            session.emit(ev.Noted(f"Skipped: {problem}."))
            return False
        self._plan.record(attempt, novel=True)
        self._skipped = []
        if session.state.approving and not await self._approved(attempt.unit.source.path, candidate):
            return False
        await session.area.put(candidate, since=case.kept)
        gate = await session.area.run_gate(case.patience)
        if not gate.green and case.keep_if_better(candidate, gate):
            session.emit(ev.Noted(f"Kept: {gate.passed} of {gate.total} tests pass with it."))
            await self._aim()
        else:
            case.learn_from(gate)
        return gate.green

    async def _approved(self, path: str, candidate: Changes) -> bool:
        before = self._case.kept.get(path) or self._session.area.workspace.original(path)
        edit, diff = Call(mint_id(), "edit", {"path": path}), diff_file(path, before, candidate[path])
        answer = await self._session.steering.approval(ev.ApprovalRequested(edit, (diff,)))
        if answer.reason:
            self._objection = NUDGE_PREFIX + answer.reason
        return answer.allowed

    async def _ask(self, attempt: Attempt) -> Reply:
        session, unit = self._session, attempt.unit
        hint = session.state.warning.hint if session.state.warning else ""
        remarks = [*session.records.nudges, self._objection, hint]
        if attempt.opens_run:  # New evidence waits for a new run, since it makes the server read again.
            self._evidence = self._case.evidence()
        prompt = prompts.request(unit, attempt.mode, self._evidence, remarks)
        session.emit(ev.ConversationStarted(prompts.SYSTEM, prompt))
        # A first reply is not capped, since the model may be one that thinks before it writes.
        capped = self._plan.begun and not self._thinks
        reply = await session.ask(
            attempt.temperature,
            label=attempt.label,
            longest=200 + 2 * estimate_tokens("\n".join(unit.lines)) if capped else None,
            enough=lambda text: is_over(text, unit.function.name if unit.function else None),
        )
        self._thinks = self._thinks or bool(reply.thinking)
        return reply

    async def _aim(self) -> None:
        await self._case.rank(self._session.records.nudges)
        self._plan, self._skipped = Schedule(self._case.suspects), []

    async def _conclude(self) -> Verdict | None:
        session = self._session
        verdict = self._heed(await self._role.conclude("verified"))
        findings = session.state.gate.findings if session.state.gate else ()
        suspect = session.state.green and any(finding.weight == "suspect" for finding in findings)
        self._standing = session.area.changes if suspect else None
        return verdict

    def _heed(self, outcome: Verdict | str) -> Verdict | None:
        if isinstance(outcome, Verdict):
            return outcome
        self._objection = outcome
        self._session.emit(ev.Noted(outcome))
        return None

    async def _go_back_to(self, changes: Changes) -> None:
        if changes != self._session.area.changes:
            await self._session.area.put(changes)
            await self._session.area.run_gate()

    async def _check_for_stall(self) -> Verdict | None:
        session, skipped = self._session, self._skipped
        barren = all(isinstance(problem, NoCode) for _, problem in skipped)
        warn, stop = NO_CODE_PATIENCE if barren else STALE_PATIENCE
        if len(skipped) < warn:
            if session.state.warning:
                session.emit(ev.StallCleared())
            return None
        stall = ev.Stall(
            "talk" if barren else "repeat",
            f"{len(skipped)} attempts in a row with {'no code' if barren else 'nothing new to test'}",
            "Reply with the code, in a ``` block." if barren else "Solve it in a different way.",
            skipped[0][0],
            tuple(f"{step}. {problem}" for step, problem in skipped),
        )
        if len(skipped) >= stop:
            self._skipped = []
            await self._go_back_to(self._case.kept)
            return await session.stalled(stall)
        if not session.state.warning:
            session.emit(ev.StallWarned(stall))
        return None
