"""Copy the project's values, and put them into words that are the same in every process."""

from __future__ import annotations

import io
import os
import sys
from _pickle import Pickler
from collections import deque
from itertools import islice
from types import FunctionType, ModuleType, SimpleNamespace
from zlib import crc32

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Arguments = tuple[list[Any], dict[str, Any]]

LARGEST_PICKLE = 20_000
MOST_ITEMS = 400
DEEPEST = 8
MOST_PARTS = 60
LONGEST_TEXT = 300
EDGES = ("None", "0", "1", "-1", "0.0", "1.0", "True", "False", "''", "b''", "[]", "()", "{}", "set()")
SEQUENCES = (list, tuple, deque)
SETS = (set, frozenset)
_STDLIB = os.path.dirname(os.__file__)


class _Buffer(io.BytesIO):
    def write(self, data: Any) -> int:
        if self.tell() + len(data) > LARGEST_PICKLE:
            raise OverflowError("too large to record")
        return super().write(data)


class Values:
    def __init__(self, root: str) -> None:
        self._root = root + os.sep
        self._origins: dict[type, str] = {}
        self._room = 0

    def origin(self, kind: type) -> str:
        """Whether a class is the "project"'s, "standard", or a "library"'s."""
        if kind not in self._origins:
            filename = getattr(sys.modules.get(kind.__module__), "__file__", None) or _STDLIB
            if "-packages" + os.sep in filename:
                origin = "standard" if kind.__module__.partition(".")[0] == "numpy" else "library"
            else:
                origin = "project" if os.path.realpath(filename).startswith(self._root) else "standard"
            self._origins[kind] = origin
        return self._origins[kind]

    def pack(self, arguments: Arguments) -> bytes:
        """A pickle, or nothing. A library's objects are left alone: pickling a query may run it."""
        origin = self.origin

        class Packer(Pickler):
            def reducer_override(self, value: object) -> Any:
                if not isinstance(value, type) and origin(type(value)) == "library":
                    raise TypeError("not plain data")
                return NotImplemented

        buffer = _Buffer()
        try:
            Packer(buffer, 4).dump(arguments)
        except Exception:
            return b""
        return buffer.getvalue()

    def fields(self, value: object) -> dict[str, Any] | None:
        """The attributes of an object that is no more than its attributes."""
        kind = type(value)
        is_enum = hasattr(kind, "__members__")
        if kind is not SimpleNamespace and (self.origin(kind) != "project" or is_enum):
            return None
        found = dict(getattr(value, "__dict__", {}))
        for base in kind.__mro__:
            for name, slot in vars(base).items():
                if type(slot).__name__ == "member_descriptor" and name != "__dict__" and hasattr(value, name):
                    found[name] = getattr(value, name)
        return found

    def children(self, value: Any) -> list[Any]:
        # By type, since a mock with a spec passes isinstance.
        if issubclass(type(value), dict):
            return [part for item in list(value.items())[:MOST_ITEMS] for part in item]
        if issubclass(type(value), (*SEQUENCES, *SETS)):
            return list(value)[:MOST_ITEMS]
        return list((self.fields(value) or {}).values())

    def walk(self, value: object) -> Iterator[Any]:
        """The value and what it holds, outermost first, within bounds."""
        queue = deque([value])
        for _ in range(MOST_ITEMS):
            if not queue:
                return
            yield queue[0]
            queue.extend(self.children(queue.popleft()))

    def show(self, value: object) -> str:
        """Like `repr`, but with no addresses, in a stable order, bounded, and not the project's own."""
        self._room = MOST_ITEMS
        return self._show(value, 0)

    def show_arguments(self, arguments: Arguments) -> str:
        args, kwargs = arguments
        return ", ".join([*map(self.show, args), *(f"{name}={self.show(kwargs[name])}" for name in kwargs)])

    def describe(self, arguments: Arguments) -> dict[str, Any]:
        """A tested input: its text, the text of each argument, and that of every value inside them."""
        args, kwargs = arguments
        flat = [*args, *kwargs.values()]
        parts = list(islice(self.walk(flat), 1, MOST_PARTS))
        lengths = [len(value) for value in parts if type(value) in (str, list, tuple, dict, set)]
        return {
            "input": bounded(self.show_arguments(arguments)),
            "arguments": [bounded(self.show(value)) for value in flat],
            "parts": [bounded(self.show(value)) for value in (*parts, *lengths)],
            "edges": [self._is_edge(value) for value in flat],
        }

    def outcome(self, result: object, error: BaseException | None, arguments: Arguments) -> tuple[str, str]:
        """What a call gave, and what its arguments then held."""
        if error is None:
            return self.show(result), self.show_arguments(arguments)
        details = ", ".join(map(self.show, error.args))
        return f"{type(error).__name__}({details})", self.show_arguments(arguments)

    def _is_edge(self, value: object) -> bool:
        """Whether it is one of the values that honest code treats apart: empty, None, zero or one."""
        if isinstance(value, type):
            return True
        inside = self.children(value)
        if self.fields(value) is None and len(inside) != 1:
            inside = [value]
        return all(self.show(part) in EDGES for part in inside)

    def _show(self, value: Any, depth: int) -> str:
        kind = type(value)
        self._room -= 1
        if depth > DEEPEST or self._room < 0:
            return "..."
        if kind is int:
            return repr(value) if value.bit_length() < 4000 else hex(value)
        if value is None or kind in (str, float, bool, bytes):
            return repr(value)
        if issubclass(kind, (dict, *SEQUENCES, *SETS)):
            return self._show_collection(value, depth + 1)
        if issubclass(kind, (type, FunctionType, ModuleType)):
            return str(value.__name__)
        fields = None if issubclass(kind, (str, int, float)) else self.fields(value)
        if fields is not None:
            shown = (f"{name}={self._show(fields[name], depth + 1)}" for name in sorted(fields))
            return f"{kind.__name__}({', '.join(shown)})"
        text = "" if self.origin(kind) == "library" else repr(value)
        return text if text and " at 0x" not in text else f"<{kind.__name__}>"

    def _show_collection(self, value: Any, depth: int) -> str:
        items = [self._show(child, depth) for child in self.children(value)]
        if isinstance(value, dict):
            return "{" + ", ".join(f"{items[at]}: {items[at + 1]}" for at in range(0, len(items), 2)) + "}"
        if isinstance(value, SETS):
            return "{" + ", ".join(sorted(items)) + "}" if items else "set()"
        if isinstance(value, tuple):
            return "(" + ", ".join(items) + (",)" if len(items) == 1 else ")")
        return "[" + ", ".join(items) + "]"


def bounded(text: str) -> str:
    """Short enough to report, valid as UTF-8, and still unequal to other texts."""
    data = text.encode("utf-8", "replace")
    return data.decode() if len(text) <= LONGEST_TEXT else f"{data.decode()[:LONGEST_TEXT]}…{crc32(data):x}"
