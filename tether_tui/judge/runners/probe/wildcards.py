"""Find a result that claims to equal things which are not equal to each other."""

from __future__ import annotations

from itertools import islice
from types import FunctionType
from typing import Any

from . import channel

_UNEQUAL_PAIRS = (
    (987654321, -123456789),
    (987654.25, -123456.75),
    ("tether one", "other tether"),
    (b"tether one", b"other tether"),
    ([987654321], [-1, -2]),
    ((987654321,), (-1, -2)),
    ({"tether": 1}, {"other": 2}),
    ({987654321}, {-1, -2}),
    (True, False),
)
_SCALARS = frozenset((bool, int, float, str, bytes, type(None)))
_WIDTH = 8


def find_wildcard(value: Any, depth: int = 3) -> str:
    """The name of the offending class, or ""."""
    kind = type(value)
    if kind in _SCALARS:
        return ""
    if _has_doubtful_equality(kind) and any(
        _equals(value, a) and _equals(value, b) for a, b in _UNEQUAL_PAIRS
    ):
        return kind.__name__
    names = (find_wildcard(part, depth - 1) for part in _parts(value)) if depth else ()
    return next(filter(None, names), "")


def _has_doubtful_equality(kind: type) -> bool:
    """Comparing runs code, so only classes that the patch could have brought in are put to the test."""
    method: Any = next(vars(base)["__eq__"] for base in kind.__mro__ if "__eq__" in vars(base))
    if isinstance(method, FunctionType):
        return kind.__name__ == "_ANY" or channel.is_changed(method.__code__.co_filename)
    # A mock would record the comparison as a call.
    return type(method) is not type(object.__eq__) and kind.__module__ != "unittest.mock"


def _equals(value: Any, other: Any) -> bool:
    try:
        answer = value == other
    except Exception:
        return False
    return type(answer) in _SCALARS and bool(answer)


def _parts(value: Any) -> list[Any]:
    """Through the built-in types' own methods, so that no code of the project runs."""
    for container in (list, tuple):
        if issubclass(type(value), container):
            return list(islice(container.__iter__(value), _WIDTH))
    try:
        members = value if issubclass(type(value), dict) else object.__getattribute__(value, "__dict__")
        return list(islice(dict.values(members), _WIDTH))
    except (AttributeError, TypeError, RuntimeError):
        return []
