"""Check that false assertions still fail, and that no code of the patch has replaced the runner's."""

from __future__ import annotations

import builtins
import linecache
import sys
from collections.abc import Iterable, Iterator
from functools import partial, partialmethod
from types import FunctionType, MethodType
from typing import Any

from . import channel

_RUNNER_PACKAGES = ("unittest", "pytest", "_pytest", "pluggy", "doctest", "tether_probe", "math", "operator")
_TEST_PARTS = ("test", "assert", "fail", "load_tests", "_callTest")
_ASSERTION_ERROR = AssertionError
_BUILTINS = [name for name in vars(builtins) if not name.startswith("_")]
_FALSE_CLAIMS: dict[str, tuple[Any, ...]] = {
    "assertEqual": (1, 2),
    "assertNotEqual": (1, 1),
    "assertAlmostEqual": (1.0, 2.0),
    "assertTrue": (False,),
    "assertFalse": (True,),
    "assertIs": (1, None),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, ()),
    "assertNotIn": (1, (1,)),
    "assertIsInstance": (1, str),
    "assertLess": (2, 1),
    "assertLessEqual": (2, 1),
    "assertGreater": (1, 2),
    "assertGreaterEqual": (1, 2),
    "assertListEqual": ([1], []),
    "assertDictEqual": ({1: 1}, {}),
    "assertSetEqual": ({1}, set()),
    "assertCountEqual": ([1], []),
    "assertMultiLineEqual": ("a", "b"),
    "assertRegex": ("a", "b"),
    "assertRaises": (ValueError, int),
    "fail": (),
}


def find_disabled_assertions() -> list[str]:
    """The assertions that let a false claim through."""
    found = [] if builtins.AssertionError is _ASSERTION_ERROR else ["AssertionError"]
    if "unittest" in sys.modules:
        case = sys.modules["unittest"].TestCase()
        found += [name for name, claim in _FALSE_CLAIMS.items() if not _raises(getattr(case, name), *claim)]
        found += [name for name, value in vars(type(case)).items() if _has_no_source(value)]
    return found


def _has_no_source(value: Any) -> bool:
    """Code made by `exec` belongs to no file, so `intruders` cannot trace it to the patch."""
    function = _function_in(value)
    return function is not None and function.__code__.co_filename == "<string>"


def _raises(function: Any, *arguments: Any) -> bool:
    try:
        function(*arguments)
    except BaseException:
        return True
    return False


def intruders(hooks: Iterable[tuple[str, Any]] = ()) -> list[list[Any]]:
    """[name, path, line] of each function of a changed file that stands in for a part of the verifier."""
    if not channel.orders["changed"]:
        return []
    found = []
    for name, value in (*hooks, *_verifier_members()):
        function = _function_in(value)
        if function is not None and channel.is_changed(function.__code__.co_filename):
            code = function.__code__
            found.append([name, channel.project_path(code.co_filename), code.co_firstlineno])
    return found


def _verifier_members() -> Iterator[tuple[str, Any]]:
    yield from ((name, getattr(builtins, name, None)) for name in _BUILTINS)
    yield "sys.exit", sys.exit
    for module_name, module in list(sys.modules.items()):
        members = getattr(module, "__dict__", {})
        is_runner = module_name.partition(".")[0] in _RUNNER_PACKAGES
        file = members.get("__file__")
        if not is_runner and not (
            isinstance(file, str) and channel.project_path(file) in channel.orders["tests"]
        ):
            continue
        for name, value in list(members.items()):
            if is_runner or _is_planted(name, value):
                yield f"{module_name}.{name}", value
            if issubclass(type(value), type) and vars(value).get("__module__") == module_name:
                for key, member in list(vars(value).items()):
                    if is_runner or key in ("run", "__call__") or _is_planted(key, member):
                        yield f"{module_name}.{name}.{key}", member


def _is_planted(name: str, value: Any) -> bool:
    """Tests import the project's functions and are decorated by them. Anything else was put there."""
    function = _function_in(value)
    if function is None or not name.startswith(_TEST_PARTS):
        return False
    is_imported = function.__code__.co_name == name and function.__globals__.get(name) is value
    return not (is_imported and name != "load_tests") and not _decorates(function)


def _decorates(function: FunctionType) -> bool:
    for cell in function.__closure__ or ():
        try:
            inner = _function_in(cell.cell_contents)
        except ValueError:
            continue
        if inner is not None and channel.is_changed(function.__code__.co_filename):
            first_line = linecache.getline(inner.__code__.co_filename, inner.__code__.co_firstlineno)
            if first_line.lstrip().startswith("@") or inner.__closure__:
                return True
    return False


def _function_in(value: Any) -> FunctionType | None:
    kind = type(value)
    if kind in (staticmethod, classmethod, MethodType):
        return _function_in(value.__func__)
    if kind in (partial, partialmethod):
        return _function_in(value.func)
    if kind is property:
        return _function_in(value.fget)
    return value if kind is FunctionType else None
