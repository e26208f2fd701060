"""What a tool is."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

import msgspec

from tether_tui.core.chat import Json, ToolSchema
from tether_tui.core.events import Friction
from tether_tui.core.files import FileDiff
from tether_tui.core.outcome import Verdict
from tether_tui.workers.work_area import WorkArea

JSON_TYPES: dict[str, Any] = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list}


@dataclass(frozen=True)
class ToolResult:
    text: str
    """What the model is told."""
    summary: str = ""
    output: str = ""
    friction: Friction = ""
    verdict: Verdict | None = None
    """Set when the call ends the model's work."""


class BadCall(Exception):
    """The call cannot run as written. The message is worded for the model."""


@dataclass(frozen=True)
class Tool:
    schema: ToolSchema
    run: Callable[[WorkArea, Json], Awaitable[ToolResult]]
    example: Json
    acts: bool = False
    """It may change files, so it needs approval in approval mode."""
    preview: Callable[[WorkArea, Json], tuple[FileDiff, ...]] | None = None
    aliases: Mapping[str, str] | None = None
    """Names that models learnt from other harnesses, and the argument that each one means."""
    find_problem: Callable[[Json], str] | None = None
    """Given all the arguments, unknown ones too: what is wrong with them, or nothing."""

    @property
    def name(self) -> str:
        return self.schema.name

    def named(self, arguments: Json) -> Json:
        """The arguments that have a value, under their right names."""
        aliases = self.aliases or {}
        return {aliases.get(key.lower(), key): value for key, value in arguments.items() if value is not None}

    def validate(self, arguments: Json) -> Json:
        """The arguments under their right names and types, or `BadCall` with an example."""
        properties, named = self.schema.parameters["properties"], self.named(arguments)
        if missing := [key for key in self.schema.parameters.get("required", ()) if key not in named]:
            raise self._bad(f"{self.name} needs {' and '.join(missing)}.")
        if self.find_problem and (problem := self.find_problem(named)):
            raise self._bad(problem)
        return {
            key: self._typed(key, named[key], spec["type"])
            for key, spec in properties.items()
            if key in named
        }

    def _typed(self, key: str, value: Any, kind: str) -> Any:
        """Calls recovered from text hold every value as a string."""
        try:
            if kind == "array" and isinstance(value, str):
                return json.loads(value) if value.lstrip().startswith("[") else [value]
            if kind == "string" and isinstance(value, int | float) and not isinstance(value, bool):
                return str(value)
            if kind == "boolean" and isinstance(value, str):
                value = value.strip().lower()
            return msgspec.convert(value, JSON_TYPES[kind], strict=False)
        except (ValueError, msgspec.ValidationError):
            raise self._bad(f"{key} must be of type {kind}.") from None

    def _bad(self, problem: str) -> BadCall:
        return BadCall(f"{problem} For example: {json.dumps(self.example)}")


def schema(
    name: str, description: str, required: Mapping[str, str], optional: Mapping[str, str]
) -> ToolSchema:
    """Arguments are given as name to JSON type. They have no descriptions, to save tokens."""
    properties: Json = {key: {"type": kind} for key, kind in {**required, **optional}.items()}
    for spec in properties.values():
        if spec["type"] == "array":
            spec["items"] = {"type": "string"}
    parameters: Json = {"type": "object", "properties": properties}
    return ToolSchema(name, description, parameters | ({"required": list(required)} if required else {}))


PATH_ALIASES = dict.fromkeys(("file", "file_path", "filepath", "filename"), "path")
