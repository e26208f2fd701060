"""Work that no red test asks for: a feature, a refactor or a follow-up."""

from tether_tui.core.outcome import Verdict
from tether_tui.core.text import plural
from tether_tui.workers import prompts
from tether_tui.workers.roles.policy import Ending, GreenGate
from tether_tui.workers.roles.role import Role
from tether_tui.workers.session import LiveSession


class Builder(Role):
    instructions = prompts.BUILDER
    closing = "When the change is complete, call done with a summary."


class ChangeMade(GreenGate):
    """The gate was green before, so only a change that keeps it green is a success."""

    def __init__(self, session: LiveSession) -> None:
        super().__init__(session)
        self._reminded = False

    @property
    def could_end(self) -> bool:
        return super().could_end or not self._changed

    @property
    def _changed(self) -> bool:
        return self.session.state.snapshot not in ("", self.session.state.first_snapshot)

    async def conclude(self, ending: Ending) -> Verdict | str:
        session, said = self.session, self.session.state.summary
        asks = _is_question(said)
        await session.area.trim()
        if self._changed:
            return await self._judge(ending)
        if asks and session.steering.attended:
            if not session.state.nudges:
                await session.steering.answer(said)
            return "The user has answered."
        if not (asks or self._reminded or ending == "verified"):
            self._reminded = True
            return "Nothing has changed yet. Make the change with a tool call, or ask what you need to know."
        return self._no_change(f"No file was changed. It asks: {said}" if asks else "No file was changed.")

    async def out_of_steps(self) -> Verdict | str:
        state = self.session.state
        if self._changed:
            return await super().out_of_steps()
        return self._no_change(f"No file was changed in {plural(state.step - state.budget_from, 'step')}.")

    def _no_change(self, message: str) -> Verdict:
        return Verdict(
            "no_change", message, f'To answer, `tether resume {self.session.state.id} --nudge "…"`.'
        )


def _is_question(text: str) -> bool:
    """A question mark inside code, as in `a?.b`, ends no sentence."""
    return any(word.rstrip("*_\"')").endswith(("?", "？")) for word in text.split())
