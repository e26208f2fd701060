"""Calls from `tool_calls` deltas, whose indexes and ids cannot be trusted to keep them apart."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from tether_tui.core.chat import Call, Json
from tether_tui.models.base import mint_id
from tether_tui.models.payload import count_at, dig, encodable, text_at
from tether_tui.models.recovery.forms import CUT_OFF, NOT_JSON, as_arguments, tool_name
from tether_tui.models.recovery.literal import Reader, Unreadable
from tether_tui.models.stream import opaque

_REPEATS = 4


@dataclass
class _PartialCall:
    id: str
    name: str = ""
    parts: list[str] = field(default_factory=list)
    opaque: Json = field(default_factory=dict)
    closed: bool = False
    """Its arguments so far end with their outermost brace."""
    _depth: int = 0
    _in_string: bool = False
    _escaped: bool = False

    def extend(self, text: str) -> None:
        if text:
            self.parts.append(text)
        for character in text:
            if self._escaped:
                self._escaped = False
            elif self._in_string:
                self._escaped, self._in_string = character == "\\", character != '"'
            elif character == '"':
                self._in_string = True
            elif character in "{}":
                self._depth += 1 if character == "{" else -1
                self.closed = self._depth == 0


class NativeCalls:
    def __init__(self, names: Sequence[str]) -> None:
        self.minted_ids: dict[str, str] = {}
        """From the server's id of each call to Tether's. `calls` fills it."""
        self._names = names
        self._partials: list[_PartialCall] = []
        self._by_index: dict[int, _PartialCall] = {}
        self._by_id: dict[str, _PartialCall] = {}

    @property
    def has_whole_call(self) -> bool:
        return any(partial.closed for partial in self._partials)

    @property
    def repeating(self) -> bool:
        """Whether the last few calls are complete, and all the same."""
        last = self._partials[-_REPEATS:]
        if len(last) < _REPEATS or not last[-1].closed:
            return False
        return len({(partial.name, "".join(partial.parts)) for partial in last}) == 1

    def add(self, delta: Json) -> str:
        """Returns the text that it added to some call's arguments."""
        function = delta.get("function", delta)
        index, id, name = count_at(delta, "index"), text_at(delta, "id"), text_at(function, "name")
        arguments = _as_text(dig(function, "arguments"))
        partial = self._continued(index, id, name)
        if partial is None or self._begins_another(partial, id, name, arguments):
            partial = _PartialCall(id)
            self._partials.append(partial)
        if not partial.name or self._completes_name(partial, name):
            partial.name += name
        partial.extend(arguments)
        partial.opaque |= opaque.of_call(delta)
        if index is not None:
            self._by_index[index] = partial
        if id:
            self._by_id[id] = partial
        return arguments

    def calls(self, *, cut_short: bool) -> list[Call]:
        found: list[Call] = []
        for before, partial in zip([None, *self._partials], self._partials, strict=False):
            # Some servers repeat a call's id and name in a last delta that holds nothing else.
            echo = (
                before
                and not partial.parts
                and before.parts
                and (before.id, before.name) == (partial.id, partial.name)
            )
            if not echo and (partial.name or partial.parts):
                first, *others = self._finish(partial, cut_short and partial is self._partials[-1])
                self.minted_ids.setdefault(partial.id, first.id)
                found += [replace(first, opaque=partial.opaque), *others]
        return found

    def _continued(self, index: int | None, id: str, name: str) -> _PartialCall | None:
        last = self._partials[-1] if self._partials else None
        if index is None or index in self._by_index:
            known = last if index is None else self._by_index[index]
            return self._by_id.get(id, known) if known and id != known.id and not name else known
        return None if name or not last or last.closed else last

    def _begins_another(self, partial: _PartialCall, id: str, name: str, arguments: str) -> bool:
        if not name or not partial.name or self._completes_name(partial, name):
            return False
        new_id = bool(id and partial.id and id != partial.id)
        return name != partial.name or partial.closed or (new_id and arguments[:1] in ("", "{"))

    def _completes_name(self, partial: _PartialCall, name: str) -> bool:
        return not partial.parts and any(known.startswith(partial.name + name) for known in self._names)

    def _finish(self, partial: _PartialCall, cut_short: bool) -> list[Call]:
        written = re.sub(r"[^\w.-]", "_", encodable(partial.name[:64]), flags=re.ASCII) or "unnamed"
        name = tool_name(partial.name, self._names) or written
        text = encodable("".join(partial.parts)).strip()
        if not text:
            return [Call(mint_id(), name, problem=CUT_OFF if cut_short else "")]
        try:
            return [Call(mint_id(), name, arguments) for arguments in _objects(text)]
        except Unreadable as error:
            return [Call(mint_id(), name, problem=CUT_OFF if error.cut_off or cut_short else NOT_JSON)]


def _as_text(arguments: Any) -> str:
    if arguments is None or isinstance(arguments, str):
        return arguments or ""
    try:
        return json.dumps(arguments)
    except RecursionError:
        return "too deep"


def _objects(text: str) -> list[Json]:
    """Usually one. Two calls may have been run together, or an empty object sent ahead of the real one."""
    reader = Reader(text)
    found: list[Json] = []
    while not reader.at_end():
        arguments = as_arguments(reader.value())
        if arguments and arguments not in found[-1:]:
            found.append(arguments)
    return found or [{}]
