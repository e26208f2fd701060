"""A Python function as a tool. It runs in the caller's process, outside the sandbox."""

import asyncio
import inspect
import typing
from collections.abc import Callable
from typing import Any

from tether_tui.core.chat import Json
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import OPTIONAL_TOOLS
from tether_tui.core.text import clip_tokens, one_line, printable
from tether_tui.workers.tools.base import JSON_TYPES, Tool, ToolResult, schema
from tether_tui.workers.work_area import WorkArea

WORKDIR = "workdir"
"""A parameter of this name gets the private copy's folder, and is not shown to the model."""
_RESERVED = {*OPTIONAL_TOOLS, "done", "submit"} - {"search"}
"""A function called `search` takes the place of the built-in tool."""


def tool_from(function: Callable[..., Any]) -> Tool:
    """The name, the docstring's first paragraph and the annotated parameters make the schema."""
    name, parameters = function.__name__, inspect.signature(function).parameters
    if name.lower() in _RESERVED or not name.isidentifier():
        raise TetherError(f"A tool cannot be called {name}.", "Give the function another name.")
    hints = typing.get_type_hints(function)
    types = {key: _json_type(name, key, hints.get(key)) for key in parameters if key != WORKDIR}
    required = {
        key: kind for key, kind in types.items() if parameters[key].default is inspect.Parameter.empty
    }
    description = " ".join((inspect.getdoc(function) or "").split("\n\n")[0].split())

    async def run(area: WorkArea, arguments: Json) -> ToolResult:
        if WORKDIR in parameters:
            arguments = arguments | {WORKDIR: area.workspace.tree.root}
        try:
            if inspect.iscoroutinefunction(function):
                output = str(await function(**arguments))
            else:
                output = str(await asyncio.to_thread(function, **arguments))
        except Exception as error:  # The model chose the arguments, so it gets the error.
            problem = f"{type(error).__name__}: {error}"
            return ToolResult(one_line(problem, 500), one_line(problem, 50), friction="command_failed")
        shown = clip_tokens(printable(output), area.result_tokens)
        return ToolResult(shown or "(no output)", one_line(output, 40), output if output != shown else "")

    example = {key: JSON_TYPES[kind]() for key, kind in required.items()}
    return Tool(schema(name, description, required, types), run, example, acts=True)


def _json_type(tool: str, parameter: str, hint: object) -> str:
    for kind, python_type in JSON_TYPES.items():
        if hint == (list[str] if python_type is list else python_type):
            return kind
    raise TetherError(
        f"The parameter {parameter} of the tool {tool} has no type that a model can send.",
        "Annotate it as str, int, float, bool or list[str].",
    )
