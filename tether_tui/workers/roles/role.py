"""A role is what a worker is told to do. The usual one is the fixer."""

from collections.abc import Sequence

from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.workers import prompts
from tether_tui.workers.attempts import failed_attempts
from tether_tui.workers.project_text import attachments
from tether_tui.workers.roles.policy import Policy
from tether_tui.workers.session import LiveSession
from tether_tui.workers.tools.base import Tool
from tether_tui.workers.tools.done import done_tool
from tether_tui.workers.tools.test import gate_report


class Role:
    """Make the gate green. The other roles change the parts in which they differ."""

    instructions = prompts.FIXER
    """For any worker, so they name none of Tether's tools."""
    closing = "They run by themselves after each change. When they pass, call done."
    """What Tether's own tool loop is told besides."""
    needs_tools = ""
    """Why only Tether's tool loop can play this role, if that is so."""

    def __init__(self, session: LiveSession, tools: Sequence[Tool], policy: Policy) -> None:
        self.session = session
        self.policy = policy
        self.tools = [*tools, self.last_tool()]

    def last_tool(self) -> Tool:
        """The tool with which the model says that it has finished."""
        return done_tool(lambda: self.policy.conclude("verified"))

    def prompt(self, code: Sequence[str] = ()) -> str:
        """`code` is source that the worker should see, unless the person has attached their own choice."""
        state, area, nudges = self.session.state, self.session.area, self.session.records.nudges
        attached = attachments(area, "\n".join([state.job.goal, *nudges]))
        known = [
            *(attached or code),
            *failed_attempts(area.log.events),
            *filter(None, [about_the_gate(state)]),
        ]
        return prompts.first_message(state, area.workspace.files(), nudges, known)

    async def after_change(self) -> str:
        """What to tell the model when it has changed files."""
        if not self.session.runs_gate_unasked:
            return ""
        return gate_report(await self.session.area.run_gate())

    def after_talk(self) -> str:
        """What to tell the model when it has made no call."""
        gate = self.session.state.gate
        return f"That was no tool call, so nothing has changed.\n{gate.feedback if gate else ''}".strip()


def about_the_gate(state: State) -> str:
    """What the worker needs to know besides the failures that it is to fix."""
    if state.settings.job == "ask" or not state.settings.verify:
        return ""
    if state.baseline is None:
        gate = " && ".join(state.settings.verify)
        return f"When you finish, `{gate}` runs in full. Until then, run only the tests that you need."
    if known := state.baseline.known_failures:
        return (
            f"These tests failed before you began and are not your job, so leave them: {name_some(known, 20)}"
        )
    return ""
