"""`submit`: the test writer's `done`."""

from collections.abc import Awaitable, Callable

from tether_tui.core.chat import Json
from tether_tui.core.gate import Contract
from tether_tui.core.outcome import Verdict
from tether_tui.workers.tools.base import BadCall, Tool, ToolResult, schema
from tether_tui.workers.work_area import WorkArea

_STATED = ("entrypoint", "trigger", "expected", "evidence", "rejected_reading", "unpinned")

SCHEMA = schema(
    "submit",
    "Hand in the test. nodes: the exact test ids, like tests/test_a.py::test_b. entrypoint: the public "
    "behaviour. trigger: the input. expected: the right result. evidence: what says so. "
    "rejected_reading: the other reading. unpinned: details left free.",
    {"nodes": "array"},
    dict.fromkeys(_STATED, "string"),
)
EXAMPLE = {
    "nodes": ["tests/test_pages.py::test_last_page_is_kept"],
    "entrypoint": "pages()",
    "trigger": "11 items, 10 a page",
    "expected": "2 pages",
    "evidence": "the report",
    "rejected_reading": "a partial page is dropped on purpose",
    "unpinned": "none",
}


def submit_tool(qualify: Callable[[Contract], Awaitable[Verdict | str]]) -> Tool:
    """`qualify` gives the verdict on the test writer's work, or the reason for a refusal."""

    async def run(_: WorkArea, arguments: Json) -> ToolResult:
        if not all(isinstance(node, str) for node in arguments["nodes"]):
            raise BadCall(f"nodes must be a list of test ids, such as {EXAMPLE['nodes']}.")
        nodes = tuple(dict.fromkeys(node.strip() for node in arguments["nodes"]))
        return as_result(await qualify(Contract(**{**arguments, "nodes": nodes})))

    return Tool(SCHEMA, run, EXAMPLE)


def as_result(outcome: Verdict | str) -> ToolResult:
    if isinstance(outcome, str):
        return ToolResult(f"Refused. {outcome}", "refused", friction="refused")
    return ToolResult("Accepted.", "accepted", verdict=outcome)
