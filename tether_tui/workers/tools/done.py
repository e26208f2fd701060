"""`done`: the model proposes to end, and the harness decides."""

from collections.abc import Awaitable, Callable

from tether_tui.core.chat import Json
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import one_line
from tether_tui.workers.tools.base import Tool, ToolResult, schema
from tether_tui.workers.work_area import WorkArea

SCHEMA = schema(
    "done",
    "Finish. Set give_up if there is no honest fix.",
    {},
    {"summary": "string", "give_up": "boolean"},
)


def done_tool(conclude: Callable[[], Awaitable[Verdict | str]]) -> Tool:
    """`conclude` gives the verdict, or the reason why the work must go on."""

    async def run(area: WorkArea, arguments: Json) -> ToolResult:
        if area.log.state.nudges:
            return ToolResult("Not yet: the user has more to say.", "a nudge is waiting", friction="skipped")
        if arguments.get("give_up"):
            why = one_line(arguments.get("summary", ""), 300)
            detail = f"The model gave up: {why}" if why else "The model gave up without saying why."
            verdict = Verdict("gave_up", detail, "Resume with a nudge, or another model.")
            return ToolResult("Understood.", "gave up", verdict=verdict)
        outcome = await conclude()
        if isinstance(outcome, str):
            return ToolResult(f"Refused. {outcome}", "refused", friction="refused")
        return ToolResult(
            "Finished.", "accepted" if outcome.exit_code == 0 else outcome.reason, verdict=outcome
        )

    return Tool(SCHEMA, run, example={"summary": "Fixed the off-by-one in pages()."})
