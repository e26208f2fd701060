"""The critic's role, and when its work is over."""

import re
from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.critic import Basis, Objection
from tether_tui.core.files import Changes
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import clip, one_line, plural
from tether_tui.judge.checks.critic.hearing import Comparison, Hearing, passes
from tether_tui.judge.feedback import describe_failure
from tether_tui.workers.roles.author import Author
from tether_tui.workers.roles.critic import briefing
from tether_tui.workers.roles.critic.tools import critic_tools
from tether_tui.workers.roles.policy import Ending
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool
from tether_tui.workspace.source import text_of

LOOKED = Verdict("verified")
_FAILURES_SHOWN = 12
_LONGEST_REASON = 1000
_REQUIRED_BY = re.compile(r"(?i)required by (?:the )?(goal|docs|old code)\W*(.+(?:\n[ \t]*(?:#|//).+)*)")
_BASES: dict[str, Basis] = {"goal": "goal", "docs": "docs", "old code": "old_code"}


class CriticRole(Author):
    instructions = briefing.INSTRUCTIONS
    closing = briefing.WITH_TOOLS
    only_tests = "You may only add a new file of tests. Your other changes were put back."
    how_to_submit = "That was no tool call. Call try_tests, submit or done."

    def __init__(self, session: LiveSession, tools: Sequence[Tool], inquiry: "Inquiry") -> None:
        self._inquiry = inquiry
        super().__init__(session, [*tools, *critic_tools(inquiry)], inquiry)
        if session.state.settings.agent:
            self.needs_tools = ""

    @property
    def given(self) -> Changes:
        return self._inquiry.hearing.case.change.files

    def may_write(self, path: str) -> bool:
        return not self._inquiry.hearing.why_not_a_test_file(path)

    def prompt(self, code: Sequence[str] = ()) -> str:
        state = self.session.state
        path = self._inquiry.path
        prompt = briefing.briefing(self._inquiry.hearing, state.job.goal, path, state.limits.result_tokens)
        if state.settings.agent:
            return f"{prompt}\n\n{briefing.FOR_AN_AGENT.format(path=path)}"
        return prompt


class Inquiry:
    """The work is over when the judge accepts a test, or the critic has tried some and found nothing."""

    could_end = False

    def __init__(self, session: LiveSession, hearing: Hearing, taken: Sequence[str]) -> None:
        """`taken` are the paths of earlier counterexamples."""
        self.hearing = hearing
        self.path = hearing.free_path(briefing.suggested_path(hearing), taken)
        self.taken = taken
        self.objections: list[Objection] = []
        self.tried: set[str] = set()
        """The tests that have run on the patch."""
        self._session = session
        self._has_open_failures = False
        self._refusals: set[str] = set()

    @property
    def ends_on_talk(self) -> bool:
        return bool(self.tried) and not self._has_open_failures

    async def try_tests(self, path: str, source: str) -> str:
        """How the tests come out on both sides."""
        self._session.emit(ev.ActivityChanged("gate", path))
        comparison = await self.hearing.compare(path, source)
        if isinstance(comparison, str):
            return comparison

        self.tried.update(comparison.patched.passed, comparison.patched.failures)
        self._has_open_failures = bool(comparison.patched.failures)
        return _side_by_side(comparison)

    async def submit(self, path: str, source: str, required_by: Basis, reason: str) -> Verdict | str:
        await self.try_tests(path, source)
        objection = Objection(path, source, required_by, clip(reason.strip(), _LONGEST_REASON))
        ruling = await self.hearing.rule_on(objection)
        if not ruling.counterexamples:
            return "\n".join(ruling.dismissed[:_FAILURES_SHOWN])

        self.objections.append(objection)
        return LOOKED

    async def conclude(self, ending: Ending) -> Verdict | str:
        problem = await self._take_files_left() if self._session.state.settings.agent else ""
        if self.objections:
            return LOOKED
        if not (problem or self.tried):
            problem = f"You have run no test yet. Try what is likeliest to be wrong, in {self.path}."

        if problem and problem not in self._refusals:
            self._refusals.add(problem)
            return problem
        return LOOKED if self.tried else Verdict("gave_up", "It ran no test.")

    async def out_of_steps(self) -> Verdict | str:
        if self._session.state.settings.agent:
            await self._session.area.settle()
            await self._take_files_left()
        if self.objections or self.ends_on_talk:
            return LOOKED
        return Verdict(
            "max_steps", f"It had not finished after {plural(self._session.state.step, 'request')}."
        )

    async def _take_files_left(self) -> str:
        """An agent has none of Tether's tools, so it hands in a test by leaving it in its copy."""
        problems = []
        for path, file in self._session.area.changes.items():
            source = text_of(file)
            if self.hearing.why_not_a_test_file(path) or not source:
                continue

            if stated := _REQUIRED_BY.search(source):
                reason = one_line(re.sub(r"\n[ \t]*(#|//)", " ", stated[2]), _LONGEST_REASON)
                outcome = await self.submit(path, source, _BASES[stated[1].lower()], reason)
                if isinstance(outcome, str) and (self._has_open_failures or not self.tried):
                    problems.append(f"{path} proves nothing. {outcome}")
                continue

            results = await self.try_tests(path, source)
            if self._has_open_failures or not self.tried:
                advice = "For a real counterexample, add the `Required by` comment. Otherwise mend the test."
                problems.append(f"{path}:\n{results}\n{advice}")
        return "\n\n".join(problems)


def _side_by_side(comparison: Comparison) -> str:
    patched = comparison.patched
    base = comparison.base
    lines = []

    for test, failure in list(patched.failures.items())[:_FAILURES_SHOWN]:
        lines.append(f"On the patched code: {describe_failure(failure)}")
        before = base.failures.get(test) or base.load_error
        if passes(base, test):
            lines.append("  On the old code it passes.")
        elif before:
            outcome = before.message if before.actual is None else f"got {before.actual}"
            lines.append(f"  On the old code it fails too: {one_line(outcome or before.kind, 200)}")
        else:
            lines.append("  On the old code it did not get to run.")

    if (hidden := len(patched.failures) - _FAILURES_SHOWN) > 0:
        lines.append(f"{hidden} more fail on the patched code.")
    fixed = sum(test not in base.passed for test in patched.passed)
    lines.append(f"Pass on the patched code: {len(patched.passed)}, of which {fixed} fail on the old code.")
    return "\n".join(lines)
