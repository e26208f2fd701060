"""A question about the code. Nothing lands, and no gate runs."""

from collections.abc import Sequence

from tether_tui.core.outcome import Verdict
from tether_tui.core.text import plural
from tether_tui.judge.protection.patch_filter import FilteredPatch
from tether_tui.workers.questions import asks_a_question
from tether_tui.workers.roles.policy import Ending
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool
from tether_tui.workers.tools.edit import EDIT

_LONGEST_QUESTION = 400
"""A longer reply is an answer, even if it ends by asking something."""


class Answerer(Role):
    instructions = (
        "You answer the user's question about the project in the current folder. Read the code first, and "
        "name the files that your answer rests on. Change nothing: every change to the project is put back."
    )
    closing = "When you know the answer, reply with it and make no call."

    def __init__(self, session: LiveSession, tools: Sequence[Tool]) -> None:
        super().__init__(session, [tool for tool in tools if tool is not EDIT], Answered(session))

        # A follow-up may begin with a patch that never landed. That stays, for the next one to go on with.
        unchanged = FilteredPatch(session.area.changes)
        session.area.filter_patch = lambda _: unchanged


class Answered:
    could_end = False
    ends_on_talk = True

    def __init__(self, session: LiveSession) -> None:
        self._session = session

    async def conclude(self, ending: Ending) -> Verdict | str:
        session = self._session
        said = session.state.summary
        if not said:
            return "You have not answered yet. Reply with the answer."

        asks_back = len(said) <= _LONGEST_QUESTION and asks_a_question(said, has_worked=True)
        if asks_back and session.steering.attended:
            return await session.ask(said)
        return Verdict("answered", remedy=f'To ask more, `tether resume {session.state.id} --nudge "…"`.')

    async def out_of_steps(self) -> Verdict | str:
        state = self._session.state
        steps = plural(state.step - state.budget_from, "step")
        return Verdict("max_steps", f"No answer after {steps}.", f"Go on with `tether resume {state.id}`.")
