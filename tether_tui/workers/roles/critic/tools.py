"""The critic's own tools. Each takes a whole file of tests, so one call both writes and runs it."""

from typing import TYPE_CHECKING, get_args

from tether_tui.core.chat import Json
from tether_tui.core.critic import Basis
from tether_tui.core.files import File
from tether_tui.core.text import clip_tokens, one_line
from tether_tui.workers.tools.base import PATH_ALIASES, BadCall, Tool, ToolResult, schema
from tether_tui.workers.tools.paths import resolve
from tether_tui.workers.tools.submit import as_result
from tether_tui.workers.work_area import WorkArea

if TYPE_CHECKING:
    from tether_tui.workers.roles.critic.role import Inquiry

_TRY = schema(
    "try_tests",
    "Write a new file of tests, and run it on both the old and the patched code. content: the whole file.",
    {"content": "string"},
    {"path": "string"},
)
_SUBMIT = schema(
    "submit",
    "Hand in a counterexample, and finish. content: the whole file, in which every failing test is one that "
    "you stand by. required_by: goal, docs or old_code. reason: one or two sentences for the user, on what "
    "is wrong and which words of the goal or docs, or which old behaviour, require otherwise.",
    {"content": "string", "required_by": "string", "reason": "string"},
    {"path": "string"},
)
_ALIASES = PATH_ALIASES | dict.fromkeys(("code", "source", "text", "test"), "content")
_EXAMPLE = "from pages import pages\n\ndef test_last_page_is_kept():\n    assert pages(11, 10) == 2\n"


def critic_tools(inquiry: "Inquiry") -> list[Tool]:
    async def write(area: WorkArea, arguments: Json) -> str:
        path = resolve(area, arguments.get("path") or inquiry.path)
        problem = inquiry.hearing.why_not_a_test_file(path)
        if problem or path in inquiry.taken:
            raise BadCall(f"{problem or f'{path} is taken.'} Use {inquiry.path}.")
        await area.put({**area.changes, path: File(arguments["content"].encode(errors="replace"))})
        return path

    async def try_tests(area: WorkArea, arguments: Json) -> ToolResult:
        results = await inquiry.try_tests(await write(area, arguments), arguments["content"])
        return ToolResult(clip_tokens(results, area.result_tokens), one_line(results.split("\n")[0], 70))

    async def submit(area: WorkArea, arguments: Json) -> ToolResult:
        required_by = arguments["required_by"].strip().lower().removeprefix("the ").replace(" ", "_")
        if required_by not in get_args(Basis):
            raise BadCall(f"required_by must be one of: {', '.join(get_args(Basis))}.")
        if not arguments["reason"].strip():
            raise BadCall("reason must say what requires the behaviour.")

        path = await write(area, arguments)
        return as_result(await inquiry.submit(path, arguments["content"], required_by, arguments["reason"]))

    submission = {"content": _EXAMPLE, "required_by": "goal", "reason": "The goal says that no item is lost."}
    return [
        Tool(_TRY, try_tests, {"content": _EXAMPLE}, aliases=_ALIASES),
        Tool(_SUBMIT, submit, submission, aliases=_ALIASES),
    ]
