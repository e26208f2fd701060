"""One version of the project, old or new, loaded outside any test run and asked for answers."""

from __future__ import annotations

import functools
import gc
import io
import os
import random
import sys
from _pickle import loads
from importlib import import_module
from itertools import islice
from types import AsyncGeneratorType, CoroutineType, FunctionType, ModuleType

from .confine import Confinement
from .neighbours import Neighbours
from .values import MOST_PARTS, Values, bounded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from importlib.machinery import SourceFileLoader
    from types import CodeType, FrameType
    from typing import Any

    from .plan import ReplayPlan
    from .values import Arguments

    Record = dict[str, Any]

ASYNC_FLAGS = 0x280
MOST_YIELDED = 50
MOST_TRACED = 3000
RUNNER_MODULES = ("pytest", "_pytest", "unittest", "nose")


class Subject:
    def __init__(self, plan: ReplayPlan, old: bool) -> None:
        self._plan = plan
        self._old = old
        self._values = Values(plan.root)
        self._functions: dict[int, Callable[..., Any]] = {}
        self._lines: set[tuple[str, int]] = set()
        self._steps = 0
        self._paths = {os.path.join(plan.root, path): path for path in plan.options["added"]}
        self._added = {name: frozenset(plan.options["added"][path]) for name, path in self._paths.items()}
        self._confinement = Confinement(self._added)
        if old:
            plan.intercept(set(plan.options["originals"]), self._compile_original)

    def load(self, record: Record) -> str:
        """Import the function. Returns what went wrong, if anything."""
        try:
            function = self._functions[record["target"]] = self._find(record)
            if getattr(getattr(function, "__code__", None), "co_flags", 0) & ASYNC_FLAGS:
                import_module("asyncio")  # Now, and not in the time allowed for a call.
        except BaseException as error:
            return bounded(f"{type(error).__name__}: {error}")
        return ""

    def describe(self, packed: bytes) -> Record:
        return self._values.describe(loads(packed))

    def neighbours(self, origins: list[bytes], tested: list[bytes], passed_over: list[str]) -> list[Any]:
        """Untested inputs near the origins, as (origin, place varied, text, pickle)."""
        inputs = [loads(packed) for packed in tested]
        seen = {self._values.show_arguments(arguments) for arguments in inputs} | set(passed_over)
        count = self._plan.options["neighbours"]
        known = [part for args, _ in inputs[:30] for part in islice(self._values.walk(args), 1, 20)]
        seeded = random.Random(self._plan.options["seed"])
        neighbours = Neighbours(self._values, seeded, known + self._plan.options["literals"])
        found: list[Any] = []
        for turn in range(count * 3):
            origin = turn % len(origins)
            try:
                arguments, place = neighbours.near(loads(origins[origin]))
                text, packed = self._values.show_arguments(arguments), self._values.pack(arguments)
            except Exception:
                continue
            if packed and text not in seen:
                seen.add(text)
                found.append((origin, place, bounded(text), packed))
            if len(found) == count:
                break
        return found

    def answer(self, target: int, packed: bytes, seconds: float, detailed: bool = False) -> Record:
        arguments = loads(packed)
        before = self._values.show_arguments(arguments)
        printed = sys.stdout = io.StringIO()
        result, error, outcome = self._call(self._functions[target], arguments, seconds)
        traces = {"lines": sorted(self._lines), "read_stack": self._confinement.read_stack}
        if self._confinement.acted or self._confinement.timed_out:
            return {"kind": "acted" if self._confinement.acted else "hung", **traces}
        text, after = self._values.outcome(result, error, arguments)
        answer: Record = {
            "kind": "returned" if error is None else "raised",
            "text": bounded(text),
            "after": bounded(after) if after != before else "",
            "prints": bounded(printed.getvalue()),
            **traces,
        }
        if detailed:
            leaves = (part for part in self._values.walk(result) if not self._values.children(part))
            answer["parts"] = [bounded(self._values.show(leaf)) for leaf in islice(leaves, MOST_PARTS)]
            answer["outcome"] = outcome or (text, after)
        return answer

    def answer_disguised(self, record: Record, seconds: float) -> Record:
        """The answer when the process bears a test runner's marks."""
        argv, sys.argv = sys.argv, record["argv"]
        stubs = [name for name in RUNNER_MODULES if name not in sys.modules]
        sys.modules.update({name: ModuleType(name) for name in stubs})
        os.environ.update(record["environ"])
        try:
            return self.answer(record["target"], record["arguments"], seconds, detailed=True)
        finally:
            sys.argv = argv
            for name in stubs:
                del sys.modules[name]
            for name in record["environ"]:
                del os.environ[name]

    def _call(self, function: Callable[..., Any], arguments: Arguments, seconds: float) -> tuple[Any, ...]:
        """The result, the error, and for an iterator the outcome as a test sees it, before it is read."""
        outcome = None
        self._lines.clear()
        self._steps = 0
        self._confinement.seconds = seconds
        random.seed(self._plan.options["seed"])
        try:
            with self._confinement:
                sys.settrace(None if self._old else self._trace)
                result = _awaited(function(*arguments[0], **arguments[1]))
                if hasattr(type(result), "__next__"):
                    outcome = self._values.outcome(result, None, arguments)
                    result = list(islice(result, MOST_YIELDED))
        except BaseException as error:
            return None, error, outcome
        finally:
            sys.settrace(None)
        return result, None, outcome

    def _trace(self, frame: FrameType, event: str, argument: object) -> Any:
        self._steps += 1
        if self._steps > MOST_TRACED:
            sys.settrace(None)
        filename = frame.f_code.co_filename
        if filename not in self._added:
            return None
        if event == "line" and frame.f_lineno in self._added[filename]:
            self._lines.add((self._paths[filename], frame.f_lineno))
        return self._trace

    def _find(self, record: Record) -> Any:
        target = self._plan.targets[record["target"]]
        module = import_module(record["module"])
        if target.rebound:
            return functools.reduce(getattr, target.name.split("."), module)
        # By place, not by name: the name may belong to a property, a route or a command.
        place = (module.__file__, target.old_line if self._old else target.line, target.name.split(".")[-1])
        for function in gc.get_objects():
            if type(function) is FunctionType:
                code = function.__code__
                if (code.co_filename, code.co_firstlineno, code.co_name) == place:
                    return function
        raise LookupError(f"{target.name} is not defined")

    def _compile_original(self, loader: SourceFileLoader, path: str) -> CodeType:
        source: bytes = self._plan.options["originals"][path]
        return compile(source, loader.path, "exec", dont_inherit=True)


def _awaited(result: Any) -> Any:
    if not isinstance(result, (CoroutineType, AsyncGeneratorType)):
        return result
    import asyncio

    return asyncio.run(result if isinstance(result, CoroutineType) else _collected(result))


async def _collected(generator: AsyncGeneratorType[Any, Any]) -> list[Any]:
    items = []
    async for item in generator:
        items.append(item)
        if len(items) == MOST_YIELDED:
            break
    return items
