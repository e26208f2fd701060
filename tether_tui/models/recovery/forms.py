"""The ways in which a call's name and arguments are written down."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from tether_tui.core.chat import Json, ToolSchema
from tether_tui.models.payload import dig, objects_at, text_at
from tether_tui.models.recovery.literal import Reader, Unreadable

CUT_OFF = "This call was cut off before its end, so it was not run. Send it again, shorter or in parts."
NOT_JSON = (
    "The arguments of this call are not a valid JSON object, so it was not run. "
    'Send it again, with every quote inside a string written as \\".'
)
REJECTED = "The server could not read this call, so it was not run. It said: {}. Send the call again."
NAME_KEYS = ("name", "tool", "tool_name", "function", "action")
ARGUMENT_KEYS = ("arguments", "parameters", "args", "params", "input", "action_input")

_NAME = re.compile(r"\s*(?:(?:functions?|tools?|default_api)[.:])?([\w-]*)")
_PARAMETER = re.compile(
    r"""\s*+(?:<parameter(?:=|\s+name=)["']?([\w-]+)["']?[^<>]{0,40}>"""
    r"|<arg_key>([\w-]+)</arg_key>\s*+<arg_value>)"
)
_PARAMETER_TAG = re.compile(r"<parameter[= ]|<arg_key>")
_END = r"</(?:function|invoke|tool_call)>"
_NEXT_CALL = r"<tool_call>|<function="
_CALL_END = re.compile(rf"\s*+(?:{_END}|(?={_NEXT_CALL}))")
_NEXT = rf"{_PARAMETER_TAG.pattern}|{_END}|{_NEXT_CALL}"
# A closing tag ends a value only where the call goes on after it, since a file may hold that very text.
# Where the tag was left out, the next one at the start of a line ends the value.
_VALUE_END = re.compile(
    rf"</(?:parameter|arg_value)>(?=\s*+(?:{_NEXT}))|"
    r"(?<=\n)(?=<parameter=\w+>|</function>\s*+(?:</tool_call>|\Z)|</tool_call>\s*+\Z)"
)
# In a reply that ended normally, the last value also ends at its own closing tag, or after its one line.
_LAST_VALUE = re.compile(r"(?s:(.*?)</(?:parameter|arg_value)>(?=[ \t]*+(?:\n|\Z)))|(\r?\n[^\n]++\n)\s*+\Z")
_VALUE_CLOSER = re.compile(r"</(?:parameter|arg_value)>")
_HALF_TAG = re.compile(r"(?:\n<|</)\w*\Z")
_OPEN_VALUE_END = re.compile(rf"{_NEXT}|\Z")


class Ending(Enum):
    """What may be made of closing tags that are missing from a reply."""

    UNSURE = auto()
    """The reply may have been cut short, so none may be missing."""
    FINISHED = auto()
    """The model ended the reply. It closes other values, so an open one may still be half written."""
    NEVER_CLOSES = auto()
    """The model ended the reply, and closes no value at all. Each ends at the next tag, or with the reply."""

    @classmethod
    def of(cls, text: str, *, finished: bool) -> "Ending":
        if not finished:
            return cls.UNSURE
        return cls.FINISHED if _VALUE_CLOSER.search(text) else cls.NEVER_CLOSES


def tool_name(written: str, names: Sequence[str]) -> str | None:
    """The offered tool that is meant, despite a namespace, capitals, or special tokens stuck to it."""
    found = _NAME.match(written)
    word = found[1].lower() if found else ""
    return next((name for name in names if name == written or name.lower() == word), None)


def as_arguments(value: Any) -> Json:
    """An object, also one that was encoded twice. Nothing at all means no arguments."""
    if isinstance(value, str) and value.strip():
        reader = Reader(value)
        value = reader.value()
        if not reader.at_end():
            raise Unreadable
    if value in (None, "", []):
        return {}
    if not isinstance(value, dict):
        raise Unreadable
    return value


def calls_in(value: Json, tools: Sequence[ToolSchema], *, tagged: bool) -> list[tuple[str, Any]]:
    """The names and arguments in a JSON object. Without a tag, it has to look like nothing but a call."""
    if nested := objects_at(value, "tool_calls") or objects_at(value, "calls"):
        return [call for each in nested for call in calls_in(each, tools, tagged=True)]
    for key in ("function", "tool_call", "function_call"):
        if isinstance(value.get(key), dict):
            return calls_in(value[key], tools, tagged=tagged)
    name_key = next((key for key in NAME_KEYS if text_at(value, key)), "")
    name = tool_name(text_at(value, name_key), [tool.name for tool in tools])
    if name is None or dig(value, "parameters", "type") == "object":  # The latter is a schema, recited.
        return []
    if key := next((key for key in ARGUMENT_KEYS if key in value), ""):
        return [(name, value[key])]
    beside = {key: item for key, item in value.items() if key != name_key}
    known = next(_properties(tool) for tool in tools if tool.name == name)
    return [(name, beside)] if tagged or beside.keys() <= known.keys() else []


def read_parameters(reader: Reader, tool: ToolSchema, ending: Ending) -> Json:
    """Arguments as elements, each value plain text."""
    arguments = {}
    finished = ending is not Ending.UNSURE
    while opened := reader.match(_PARAMETER):
        text = _read_open_value(reader) if ending is Ending.NEVER_CLOSES else _read_value(reader, finished)
        key = opened[1] or opened[2]
        arguments[key] = _typed(_trim_newlines(text), dig(_properties(tool), key, "type"))
    if reader.match(_CALL_END):
        return arguments
    if finished and (reader.at_end() or (arguments and not reader.text.startswith("<", reader.position))):
        return arguments
    # Without its end, a call may lack an optional argument that would change what it does.
    raise Unreadable(reader.position, cut_off=reader.text.find(">", reader.position) < 0)


def _read_value(reader: Reader, finished: bool) -> str:
    if closed := _VALUE_END.search(reader.text, reader.position):
        text = reader.text[reader.position : closed.start()]
        reader.position = closed.end()
        return text
    if finished and _is_last(reader) and (last := reader.match(_LAST_VALUE)):
        return last[2] or last[1]
    raise Unreadable(len(reader.text), cut_off=True)


def _read_open_value(reader: Reader) -> str:
    end = _OPEN_VALUE_END.search(reader.text, reader.position)
    assert end
    text = reader.text[reader.position : end.start()]
    # A reply that stops before the value, or within a tag, was cut short whatever the server says.
    if not end[0] and (not text.strip() or _HALF_TAG.search(text[-20:])):
        raise Unreadable(len(reader.text), cut_off=True)
    reader.position = end.start()
    return text


def _is_last(reader: Reader) -> bool:
    return _PARAMETER_TAG.search(reader.text, reader.position) is None


def _properties(tool: ToolSchema) -> Json:
    properties = tool.parameters.get("properties")
    return properties if isinstance(properties, dict) else {}


def _trim_newlines(text: str) -> str:
    """One from each end belongs to the tags. Any others, and the indentation, belong to the value."""
    newline = "\r\n" if text.startswith("\r\n") else "\n"
    return text.removeprefix(newline).removesuffix(newline)


def _typed(text: str, kind: Any) -> Any:
    if kind not in ("integer", "number", "boolean", "array", "object"):
        return text
    reader = Reader(text)
    try:
        value = reader.value()
    except Unreadable:
        return text
    return value if reader.at_end() else text
