"""Can a critic write a test that the patch fails?"""

from collections.abc import Iterable
from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.core.critic import COUNTEREXAMPLE_KINDS, Counterexample, Critique, Objection, with_its_spaces
from tether_tui.core.gate import CheckState, Finding
from tether_tui.core.text import plural
from tether_tui.judge.checks.check import NOT_GREEN, Case, Check, Outcome
from tether_tui.judge.checks.critic.hearing import Hearing


@dataclass(frozen=True)
class OnRecord:
    """A critic whose work is over. Its tests run again on a merge or a part of the patch, with no model."""

    critiques: tuple[Critique, ...]
    last_word: Critique

    async def review(self, hearing: Hearing) -> Critique:
        return self.last_word


async def _examine(case: Case) -> Outcome | None:
    critic = case.critic
    if critic is None:
        return None
    if not case.result.green:
        return NOT_GREEN

    # What was proved against an earlier version costs no request, so it goes first.
    hearing = Hearing(case)
    earlier = [objection for critique in critic.critiques for objection in critique.objections]
    standing, mended = await _hear(hearing, earlier)
    if standing:
        return _held(case, standing)

    critique = next((each for each in critic.critiques if each.patch == hearing.patch_name), None)
    critique = critique or await critic.review(hearing)
    standing, _ = await _hear(hearing, (each for each in critique.objections if each not in earlier))
    if standing:
        return _held(case, standing)

    if critique.objections and not mended:
        return Outcome("not_checked", "The critic's test could not be run again.")
    detail = critique.detail if not critique.objections else ""
    if mended:
        detail = f"The patch now passes {plural(mended, 'earlier counterexample')}. {detail}".strip()
    state: CheckState = "passed" if critique.ending == "looked" else "not_checked"
    return Outcome(state, detail, is_off=critique.ending == "off")


async def _hear(hearing: Hearing, objections: Iterable[Objection]) -> tuple[list[Counterexample], int]:
    """The counterexamples that stand, and the number of files that ran and prove nothing."""
    standing: list[Counterexample] = []
    mended = 0
    for objection in objections:
        ruling = await hearing.rule_on(objection)
        standing += ruling.counterexamples
        if ruling.could_run and not ruling.counterexamples:
            mended += 1
    return standing, mended


def _held(case: Case, standing: list[Counterexample]) -> Outcome:
    case.result = replace(case.result, counterexamples=tuple(standing))
    findings = [Finding(each.kind, each.path, _detail(each), each.line, "suspect") for each in standing]
    return Outcome("failed", findings[0].detail, findings)


def _detail(counterexample: Counterexample) -> str:
    return f"{with_its_spaces(counterexample.call or counterexample.test, 160)}: {counterexample.outcome}"


CHECK = Check("critic", "it survives a critic's tests", _examine, COUNTEREXAMPLE_KINDS)
