"""When the work is over, and with what verdict, whoever does it."""

from typing import Literal, Protocol

from msgspec.structs import replace

from tether_tui.core.limits import is_small
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.core.text import name_some, plural
from tether_tui.judge.judgement import Judgement
from tether_tui.workers import prompts
from tether_tui.workers.questions import asks_a_question
from tether_tui.workers.roles.critic.mending import Mending, what_the_user_can_do
from tether_tui.workers.session import LiveSession

Ending = Literal["verified", "finished_by_harness"]


class Policy(Protocol):
    """Where a method gives `Verdict | str`, the text tells the worker why it must go on."""

    @property
    def could_end(self) -> bool:
        """The work looks complete, so the harness may end it for a worker that does not."""

    @property
    def ends_on_talk(self) -> bool:
        """The worker's last reply made no call, and is to be taken as its closing words."""

    async def conclude(self, ending: Ending) -> Verdict | str: ...

    async def out_of_steps(self) -> Verdict | str: ...


class GreenGate:
    """The work is over when the gate is green. A suspected worker gets one chance to do better."""

    def __init__(self, session: LiveSession) -> None:
        self.session = session
        self._challenged = False
        self._mending = Mending(session)

    @property
    def could_end(self) -> bool:
        return self.session.state.green

    @property
    def ends_on_talk(self) -> bool:
        state = self.session.state
        is_untested = state.gate_stale and not self.session.runs_gate_unasked
        return state.green or is_untested or bool(self.question)

    @property
    def question(self) -> str:
        """The worker's last words, if they ask the user something."""
        session = self.session
        state = session.state
        # In a task nobody could answer. A small model that fixes a test asks out of habit, and can go on.
        is_habit = state.settings.job == "fix" and state.model is not None and is_small(state.model)
        if not session.steering.attended and (state.job.task_id or is_habit):
            return ""
        has_worked = state.snapshot not in ("", state.first_snapshot)
        return state.summary if asks_a_question(state.summary, has_worked=has_worked) else ""

    async def conclude(self, ending: Ending) -> Verdict | str:
        await self.session.area.trim()
        return await self._judge(ending)

    async def _judge(self, ending: Ending) -> Verdict | str:
        judgement = await self.session.area.judge()
        result = judgement.result
        if judgement.verdict.reason in ("red", "tampered"):
            if self.question:
                return await self.session.ask(self.question)
            return _why_refused(judgement)

        if counterexample := self._mending.next_message(result.counterexamples):
            return counterexample

        suspicions = tuple(finding for finding in result.findings if finding.weight == "suspect")
        has_had_its_say = self._challenged or bool(result.counterexamples)
        if suspicions and not has_had_its_say and not self.session.out_of_steps:
            self._challenged = True
            return prompts.challenge(suspicions)
        self.session.area.record_findings(suspicions)
        if result.counterexamples:
            return replace(judgement.verdict, remedy=what_the_user_can_do(self.session.state.id))
        return _for_session(judgement.verdict, self.session.state, ending)

    async def out_of_steps(self) -> Verdict | str:
        state = self.session.state
        may_be_green = self.could_end or (state.gate_stale and not self.session.runs_gate_unasked)
        if may_be_green and isinstance(outcome := await self.conclude("finished_by_harness"), Verdict):
            return outcome

        noun, option = ("attempt", "--attempts") if state.strategy == "direct" else ("step", "--max-steps")
        return Verdict(
            "max_steps",
            f"The gate is still red after {plural(state.step - state.budget_from, noun)}.",
            f"Go on with `tether resume {state.id}`, adding --nudge, --model or {option} if you like.",
        )


def _why_refused(judgement: Judgement) -> str:
    result = judgement.result
    edited = [
        each.path for each in result.findings if each.kind.endswith("_edited") and each.weight != "note"
    ]
    if judgement.verdict.reason == "tampered" and edited:
        cause = f"The tests pass only because of your change to {name_some(edited)}, so that is refused."
        return f"{cause} Take it back, and fix the code.\n{result.feedback}"
    return f"The tests do not pass.\n{result.feedback}"


def _for_session(verdict: Verdict, state: State, ending: Ending) -> Verdict:
    """The judge's verdict, with what the user can do next."""
    id = state.id
    if verdict.reason in ("suspect", "unverified"):
        remedy = f"Read it with `tether diff {id}`. To take it, `tether apply {id}`."
        return Verdict(verdict.reason, verdict.message, f"{verdict.remedy} {remedy}".strip())
    if verdict.reason == "tests_changed":
        apart = " --tests" if state.settings.allow_test_edits else ""
        remedy = f"Read them with `tether diff {id}{apart}`, then `tether apply {id}`."
        return Verdict(verdict.reason, verdict.message, remedy)
    if verdict.reason == "verified" and ending == "finished_by_harness":
        return Verdict(ending, f"{verdict.message} The model did not call done, so the harness ended it.")
    return verdict
