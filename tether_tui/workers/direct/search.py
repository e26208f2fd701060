"""The direct strategy as a worker: ask for a new version of one suspect, put it in, and run the gate."""

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.core.files import Changes
from tether_tui.core.gate import GateResult
from tether_tui.core.history import NUDGE_PREFIX
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import estimate_tokens
from tether_tui.judge.judge import judge
from tether_tui.models.base import mint_id
from tether_tui.patch.diff import diff_file
from tether_tui.patch.shrink import shrink
from tether_tui.workers.conversation import Conversation
from tether_tui.workers.direct import diff_form, prompts
from tether_tui.workers.direct.investigation import Investigation, Start
from tether_tui.workers.direct.other_tests import OtherTests
from tether_tui.workers.direct.progress import Progress
from tether_tui.workers.direct.reply import is_over
from tether_tui.workers.direct.schedule import Attempt, Schedule
from tether_tui.workers.direct.source import Function
from tether_tui.workers.direct.splice import NoCode, Unusable
from tether_tui.workers.roles.policy import Policy

NO_CODE_PATIENCE = (2, 4)
"""Replies in a row with no code at all that bring a warning, and that end the session."""
STALE_PATIENCE = (8, 14)
"""The same for replies with nothing new to test. Attempts are independent, so a few prove little."""
FURTHER_PATIENCE = 10
"""Attempts that build on a change with which a test only gets further. Then that change is taken back."""


class Direct:
    def __init__(self, conversation: Conversation, policy: Policy, investigation: Investigation) -> None:
        self._conversation, self._session = conversation, conversation.session
        self._policy = policy
        self._nudges_ranked = len(self._session.records.nudges)
        self._investigation = investigation
        self._schedule = Schedule(investigation.suspects)
        self._problem = investigation.problem()
        self._other_tests = OtherTests(self._session.area.gate)
        self._sure: tuple[Start, Schedule] | None = None
        """Where to go back to, while the kept changes include one that has turned no test green."""
        self._skipped: list[tuple[int, Unusable]] = []
        self._objection = ""
        """Why the last candidate was turned down, for the next prompt."""
        self._green: Changes | None = None
        """A green candidate that waits because of a suspicion or a nudge. The next attempt may replace it."""
        self._thinks = self._session.state.settings.think in ("low", "on")
        self._system = prompts.THINKING_SYSTEM if self._thinks else prompts.SYSTEM

    async def start(self) -> Verdict | None:
        state = self._session.state
        return await self._conclude() if state.green and state.patch else None

    async def out_of_steps(self) -> Verdict | None:
        await self._go_back_to(self._green or self._investigation.kept)
        return self._verdict_or_objection(await self._policy.out_of_steps())

    async def step(self) -> Verdict | None:
        session = self._session
        if len(session.records.nudges) > self._nudges_ranked:
            await self._rank_again()
        if self._sure and self._schedule.attempts >= FURTHER_PATIENCE:
            await self._take_back(*self._sure)
        if await self._attempt(self._schedule.next()):
            self._green = session.area.changes
            self._green = await self._smallest(self._green)
        if self._green is None or session.state.nudges:
            return None
        await self._go_back_to(self._green)
        return await self._conclude()

    async def _attempt(self, attempt: Attempt) -> bool:
        """Whether it turned the gate green."""
        session, investigation = self._session, self._investigation
        reply = await self._ask(attempt)
        try:
            candidate = investigation.candidate(attempt, reply)
        except Unusable as problem:
            self._schedule.record(reply.text, novel=False)
            self._skipped.append((session.state.step, problem))
            session.emit(ev.Noted(f"Skipped: {problem}."))
            return False
        self._schedule.record(reply.text, novel=True)
        self._skipped = []
        if session.state.approving and not await self._approved(candidate):
            return False
        await session.area.put(candidate, since=investigation.kept)
        if await investigation.helps_no_test(candidate):
            session.emit(ev.Noted("The failing tests still fail, so the others were not run."))
            return False
        gate = await session.area.run_gate(investigation.usual_seconds)
        progress = investigation.progress(gate)
        if progress is not Progress.NONE and await self._breaks_other_tests(candidate):
            await self._go_back_to(investigation.kept)
            return False

        if progress is not Progress.NONE and not gate.green:
            await self._keep(candidate, gate, progress)
        elif attempt.mode != "edit":  # A wrong edit teaches little, and a longer prompt is read again.
            investigation.learn_from(gate)
        return gate.green

    async def _breaks_other_tests(self, changes: Changes) -> bool:
        session = self._session
        if self._other_tests.too_slow:
            return False

        session.emit(ev.ActivityChanged("gate", "the tests outside the gate"))
        broken = await self._other_tests.broken_by(changes)
        if broken:
            session.emit(ev.Noted(f"Rejected: it breaks {broken[0].test}, which the gate does not run."))
            self._investigation.show_later(broken[0])
        elif self._other_tests.too_slow:
            session.emit(ev.Noted("The tests outside the gate take too long to check.", warning=True))
        return bool(broken)

    async def _keep(self, changes: Changes, gate: GateResult, progress: Progress) -> None:
        if progress is Progress.FURTHER:
            self._sure = self._sure or (self._investigation.start, self._schedule)
            self._session.emit(ev.Noted("Kept for now: a failing test gets further with it."))
        else:
            self._sure = None
            self._session.emit(ev.Noted(f"Kept: {gate.passed} of {gate.total} tests pass with it."))

        await self._investigation.keep(changes, gate)
        await self._rank_again()

    async def _take_back(self, start: Start, schedule: Schedule) -> None:
        self._session.emit(ev.Noted("Took back the change with which a test only got further."))
        self._investigation.start_from(start)
        self._problem = self._investigation.problem()
        self._schedule = schedule
        self._sure = None
        await self._go_back_to(start.changes)

    async def _smallest(self, green: Changes) -> Changes:
        """Only for a plain fix of red tests. What a person asked for may have no test, and must stay."""
        area, state = self._session.area, self._session.state
        steered = self._session.records.nudges or state.nudges or state.approving or state.follows
        if steered or state.frozen_test or not state.baseline or state.baseline.green:
            return green

        async def is_green(changes: Changes) -> bool:
            self._session.emit(ev.ActivityChanged("gate", "looking for a smaller patch"))
            return (await area.gate.run(changes, usual_seconds=self._investigation.usual_seconds)).green

        smaller = await shrink(green, area.workspace.original, is_green)
        # The runs so far may have been of some tests only. The verdict reuses this result.
        if smaller == green or not (await judge(area.gate.base, smaller, area.gate.rules)).result.green:
            return green
        if await self._other_tests.broken_by(smaller):
            return green
        self._session.emit(ev.Noted("Took back the changes that the tests do not need."))
        return smaller

    async def _approved(self, candidate: Changes) -> bool:
        path = next(path for path, file in candidate.items() if file != self._investigation.kept.get(path))
        before = self._investigation.kept.get(path) or self._session.area.workspace.original(path)
        edit, diff = Call(mint_id(), "edit", {"path": path}), diff_file(path, before, candidate[path])
        answer = await self._session.steering.approval(ev.ApprovalRequested(edit, (diff,)))
        if answer.reason:
            self._objection = NUDGE_PREFIX + answer.reason
        return answer.allowed

    async def _ask(self, attempt: Attempt) -> Reply:
        session, unit = self._session, attempt.suspect.unit
        hint = session.state.warning.hint if session.state.warning else ""
        remarks = [*session.records.nudges, self._objection, hint]
        if attempt.opens_run:  # A changed prompt is not cached, so it changes only between runs.
            self._problem = self._investigation.problem()
        prompt = prompts.request(attempt.suspect, attempt.excerpt, attempt.mode, self._problem, remarks)
        session.emit(ev.ConversationStarted(self._system, prompt))
        # A first reply is not capped, since the model may think although it is asked not to.
        name = unit.own_name if isinstance(unit, Function) and attempt.mode != "edit" else None
        capped = self._schedule.attempts > 0 and not self._thinks
        is_guided = attempt.mode == "edit" and not self._thinks  # That would leave no room to think.
        grammar = diff_form.grammar(attempt.excerpt, attempt.lines, cause_first=attempt.cause_first)
        reply = await self._conversation.ask(
            attempt.temperature,
            label=attempt.label,
            longest=200 + 2 * estimate_tokens("\n".join(unit.lines)) if capped else None,
            enough=lambda text: is_over(text, name),
            grammar=grammar if is_guided else "",
            begin=diff_form.beginning(cause_first=attempt.cause_first) if is_guided else "",
            # A local model thinks for minutes. Only local servers say its size, and some others refuse "off".
            think="off" if session.state.model and session.state.model.billions else None,
        )
        self._thinks = self._thinks or bool(reply.thinking)
        return reply

    async def _rank_again(self) -> None:
        self._nudges_ranked = len(self._session.records.nudges)
        await self._investigation.rank(self._session.records.nudges)
        self._schedule, self._skipped = Schedule(self._investigation.suspects), []

    async def _conclude(self) -> Verdict | None:
        session = self._session
        verdict = self._verdict_or_objection(await self._policy.conclude("verified"))
        findings = session.state.gate.findings if session.state.gate else ()
        suspect = session.state.green and any(finding.weight == "suspect" for finding in findings)
        self._green = session.area.changes if suspect else None
        return verdict

    def _verdict_or_objection(self, outcome: Verdict | str) -> Verdict | None:
        if isinstance(outcome, Verdict):
            return outcome
        self._objection = outcome
        self._session.emit(ev.Noted(outcome))
        return None

    async def _go_back_to(self, changes: Changes) -> None:
        if changes != self._session.area.changes:
            await self._session.area.put(changes)
            await self._session.area.run_gate()

    async def check_for_stall(self) -> Verdict | None:
        session, skipped = self._session, self._skipped
        no_code = all(isinstance(problem, NoCode) for _, problem in skipped)
        warn, stop = NO_CODE_PATIENCE if no_code else STALE_PATIENCE
        if len(skipped) < warn:
            if session.state.warning:
                session.emit(ev.StallCleared())
            return None
        stall = ev.Stall(
            "talk" if no_code else "repeat",
            f"{len(skipped)} attempts in a row with {'no code' if no_code else 'nothing new to test'}",
            "Reply with the code, in a ``` block." if no_code else "Solve it in a different way.",
            skipped[0][0],
            tuple(f"{step}. {problem}" for step, problem in skipped),
        )
        if len(skipped) >= stop:
            self._skipped = []
            await self._go_back_to(self._investigation.kept)
            return await session.stalled(stall)
        if not session.state.warning:
            session.emit(ev.StallWarned(stall))
        return None
