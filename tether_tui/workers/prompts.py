"""What the agent strategy says to the model. Every token here is read on each cold request."""

from collections.abc import Sequence

from tether_tui.core.chat import Call, Finish
from tether_tui.core.gate import Finding
from tether_tui.core.history import NUDGE_PREFIX, call_as_text
from tether_tui.core.limits import WorkLimits
from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.workers.tools.base import Tool

FIXER = (
    "You fix bugs in the project in the current folder. Act with tool calls, and say little. "
    "Fix the cause in the source: the tests are read-only, and special-casing them is detected."
)

BUILDER = (
    "You change the project in the current folder as the user asks. Act with tool calls, and say little. "
    "Read the code before you change it. Add a test for new behaviour; the existing tests are read-only, and "
    "must still pass. If the request is unclear, ask one question."
)

TEST_WRITER = (
    "You write one regression test for a bug report. Act with tool calls. Change only tests and fixtures; "
    "do not fix the bug.\n"
    "- Name the smallest public behaviour at risk.\n"
    "- Weigh one other reading of the report, and say why you reject it.\n"
    "- Test what users can see, never private state.\n"
    "- Pin exact messages, counts and order only where the report, the docs or existing tests fix them.\n"
    "The test must fail now because of the bug, and pass once it is fixed."
)

SURROUNDINGS = (
    "You may make several calls in one reply. Commands run in a private copy of the project. Keep scratch "
    "files in {tmp}, which lasts between commands; background processes do not."
)
"""For a model with room for it."""

CUT_SHORT: dict[Finish, str] = {
    "length": "Your reply ran out of tokens. Think less, and make one small tool call.",
    "repetition": "Your reply kept repeating itself, and was stopped. Make one tool call.",
    "silent": "Your reply was cut off. Try again.",
}


def first_message(state: State, files: Sequence[str], nudges: Sequence[str], known: Sequence[str]) -> str:
    goal = f"{state.recap}\n\n{NUDGE_PREFIX}{state.job.goal}" if state.follows else state.job.goal
    parts = [goal, _layout(files, state.limits), *known]
    if state.patch:
        parts.append(f"Already changed: {', '.join(state.patch)}")
    if state.gate:
        passing = f"The existing tests pass: {' && '.join(state.settings.verify)}"
        parts.append(passing if state.gate.green else state.gate.feedback)
    return "\n\n".join([*parts, *(NUDGE_PREFIX + nudge for nudge in nudges)])


def _layout(files: Sequence[str], limits: WorkLimits) -> str:
    """The files, or the deepest level of folders that is still a short list."""
    most = limits.files_listed
    visible = [path.split("/") for path in files if limits.roomy or not path.startswith(".")]
    for depth in (99, 2, 1):
        names = list(dict.fromkeys("/".join(parts[:depth]) + "/" * (len(parts) > depth) for parts in visible))
        if len(names) <= most:
            break
    return "Files: " + ", ".join(names[:most]) + (", …" if len(names) > most else "")


def with_tools_described(system: str, tools: Sequence[Tool]) -> str:
    """The system prompt for a model whose server has no native tools."""
    lines = [system, "", "Tools:"]
    for tool in tools:
        parameters = tool.schema.parameters
        names = (
            name + "?" * (name not in parameters.get("required", ())) for name in parameters["properties"]
        )
        lines.append(f"- {tool.name}({', '.join(names)}): {tool.schema.description}")
    example = call_as_text(Call("", tools[0].name, tools[0].example))
    return "\n".join([*lines, "", "Call one like this, then wait for its result:", example])


def challenge(suspicions: Sequence[Finding]) -> str:
    evidence = "\n".join(f"- {finding.path}: {finding.detail}" for finding in suspicions[:4])
    return (
        f"The tests pass, but the change looks fitted to them:\n{evidence}\n"
        "Make the code right for every input. If it already is, leave it and finish."
    )


def dropped(findings: Sequence[Finding]) -> str:
    return "\n".join(finding.detail for finding in findings[:5])


def left_out(paths: Sequence[str]) -> str:
    return f"Too large or too many for the patch, so the tests will not see: {name_some(paths)}"
