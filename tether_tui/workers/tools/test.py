"""`test`: the harness's selection of tests."""

from tether_tui.core.chat import Json
from tether_tui.core.gate import GateResult
from tether_tui.workers.tools.base import Tool, ToolResult, schema
from tether_tui.workers.work_area import WorkArea


def gate_report(result: GateResult) -> str:
    """How the gate stands, for the model."""
    return "The tests pass. Call done if the work is complete." if result.green else result.feedback


async def _test(area: WorkArea, _: Json) -> ToolResult:
    result = await area.run_gate()
    return ToolResult(gate_report(result), result.status)


TEST = Tool(schema("test", "Run the tests.", {}, {}), _test, example={})
