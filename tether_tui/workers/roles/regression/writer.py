"""The test writer's role."""

from collections.abc import Sequence

from tether_tui.core import events as ev
from tether_tui.core.files import File
from tether_tui.core.gate import Contract
from tether_tui.core.outcome import Verdict
from tether_tui.workers import prompts
from tether_tui.workers.roles.author import Author
from tether_tui.workers.roles.policy import Ending
from tether_tui.workers.roles.regression.qualify import disqualify
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool
from tether_tui.workers.tools.submit import submit_tool
from tether_tui.workers.tools.test import TEST

FROZEN = Verdict("verified", "The regression test qualified, and is frozen.")


def no_valid_test(why: str) -> Verdict:
    return Verdict(
        "no_valid_test",
        f"No test qualified, so no repair was started. {why}",
        "Try a stronger --test-model, add an example to the report, or bring a test with --frozen-check.",
    )


class Writer(Author):
    instructions = prompts.TEST_WRITER
    closing = "End by calling submit."

    def __init__(self, session: LiveSession, tools: Sequence[Tool]) -> None:
        self._submissions = QualifiedTest(session)
        super().__init__(session, [tool for tool in tools if tool is not TEST], self._submissions)

    def last_tool(self) -> Tool:
        return submit_tool(self._submissions.qualify)


class QualifiedTest:
    """The work is over when a submitted test fails for the right reason, and the person accepts it."""

    could_end = False
    ends_on_talk = False

    def __init__(self, session: LiveSession) -> None:
        self._session = session
        self._refusal = "Nothing was submitted."

    async def conclude(self, ending: Ending) -> Verdict | str:
        return Author.how_to_submit

    async def out_of_steps(self) -> Verdict | str:
        return no_valid_test(self._refusal)

    async def qualify(self, contract: Contract) -> Verdict | str:
        session, area, edited = self._session, self._session.area, False
        while True:
            session.emit(ev.ActivityChanged("gate", "qualifying the test"))
            if problem := await disqualify(area.gate, area.changes, contract.nodes):
                return self._refuse(f"The user edited your test. {problem}" if edited else problem)
            state = session.state
            to_review = session.steering.attended and not edited
            session.emit(ev.CheckQualified(contract, state.snapshot, tuple(state.patch.values()), to_review))
            if not to_review:
                break
            review = await session.steering.review()
            if not review.accepted:
                return self._refuse(f"The user rejected the test. {review.reason}".strip())
            edits = {path: File(text.encode()) for path, text in review.edits.items() if path in area.changes}
            if not edits:
                break
            await area.put({**area.changes, **edits})
            edited = True
        session.emit(ev.CheckFrozen(contract, state.snapshot, tuple(state.patch.values()), edited))
        return FROZEN

    def _refuse(self, reason: str) -> str:
        self._refusal = f"The last refusal: {reason}"
        self._session.emit(ev.CheckRefused(reason))
        return reason
