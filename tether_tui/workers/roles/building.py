"""Work that no red test asks for: a feature, a refactor or a follow-up."""

from collections.abc import Sequence

from tether_tui.core.outcome import Verdict
from tether_tui.core.text import plural
from tether_tui.workers import prompts
from tether_tui.workers.roles.policy import Ending, GreenGate
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool

_MAY_UPDATE_TESTS = (
    "You change the project in the current folder as the user asks. Act with tool calls, and say little. "
    "Read the code before you change it. Add a test for new behaviour. Update a test that the change makes "
    "wrong, but never skip or weaken one. If the request is unclear, ask one question."
)


class Builder(Role):
    instructions = prompts.BUILDER
    closing = "When the change is complete, call done with a summary."

    def __init__(self, session: LiveSession, tools: Sequence[Tool]) -> None:
        super().__init__(session, tools, ChangeMade(session))
        if session.area.gate.rules.allows_updates:
            self.instructions = _MAY_UPDATE_TESTS


class ChangeMade(GreenGate):
    """The gate was green before, so a green does not show that the work is complete. The worker says that."""

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session)
        self._reminded = False

    @property
    def could_end(self) -> bool:
        """A small model often goes round in circles when it has finished."""
        return super().could_end and not (self._is_open_ended and self.session.has_capable_worker)

    @property
    def ends_on_talk(self) -> bool:
        return super().ends_on_talk or not self._changed

    @property
    def _is_open_ended(self) -> bool:
        return self.session.state.settings.job == "change"

    @property
    def _changed(self) -> bool:
        return self.session.state.snapshot not in ("", self.session.state.first_snapshot)

    async def conclude(self, ending: Ending) -> Verdict | str:
        session = self.session
        await session.area.trim()

        called_done = ending == "verified" and not session.state.settings.agent
        if self.question and not (called_done and self._changed):
            return await session.ask(self.question)
        if self._changed:
            return await self._judge(ending)

        if not (self._reminded or ending == "verified"):
            self._reminded = True
            return "Nothing has changed yet. Make the change with a tool call, or ask what you need to know."
        return self._no_change("No file was changed.")

    async def out_of_steps(self) -> Verdict | str:
        state = self.session.state
        steps = plural(state.step - state.budget_from, "step")
        if not self._changed:
            return self._no_change(f"No file was changed in {steps}.")
        if self._is_open_ended:
            is_red = state.gate is not None and state.gate.status == "red" and not state.gate_stale
            message = f"The worker had not finished after {steps}." + (" The gate is red." if is_red else "")
            return Verdict("max_steps", message, f"Go on with `tether resume {state.id}`.")
        return await super().out_of_steps()

    def _no_change(self, message: str) -> Verdict:
        remedy = f'To say more, `tether resume {self.session.state.id} --nudge "…"`.'
        return Verdict("no_change", message, remedy)
