"""Write down the calls that instrumented functions report during the test run."""

from __future__ import annotations

import functools
import gc
import marshal
import os
import sys
from _thread import get_ident
from contextlib import nullcontext
from types import CodeType, FunctionType

from .plan import CALLS, FOLDER, INTERPRETER
from .values import Values

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from importlib.machinery import SourceFileLoader
    from types import FrameType
    from typing import Any

    from .plan import ReplayPlan, Target

MOST_RECORDED = 300
# One test that loops must leave room for the others.
MOST_FROM_ONE_LINE = 25
# Of the calls that are passed over, the input is noted, so that it is not taken for an untested one.
MOST_NAMED = 1000
# After this many calls a function gets its own code back, so a hot one does not slow the suite.
MOST_WATCHED = 20_000
RUNNER_VARIABLES = ("PYTEST_", "_PYTEST_", "TOX_", "NOSE_")
_COROUTINE = 0x80


class Call:
    """A call in progress. It is written down when it ends, with its outcome."""

    def __init__(self, watcher: Watcher, frame: FrameType, record: dict[str, Any], arguments: Any) -> None:
        self.watcher = watcher
        self.frame = frame
        self.record = record
        self.arguments = arguments
        self.result: object = None

    def __enter__(self) -> None:
        self.watcher.open[self.frame] = self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        del self.watcher.open[self.frame]
        self.watcher.quietly(self._finish, error)

    def _finish(self, error: BaseException | None) -> None:
        self.record["outcome"] = self.watcher.values.outcome(self.result, error, self.arguments)
        self.watcher.write(self.record)


class Watcher:
    def __init__(self, plan: ReplayPlan) -> None:
        self.plan = plan
        self.values = Values(plan.root)
        self.open: dict[FrameType, Call] = {}
        self._loaders: dict[int, SourceFileLoader] = {}
        self._watched = [0] * len(plan.targets)
        self._recorded = [0] * len(plan.targets)
        self._by_line: dict[tuple[object, ...], int] = {}
        self._busy: set[int] = set()

    def meet(self, loader: SourceFileLoader, targets: list[Target]) -> None:
        for target in targets:
            self._loaders[target.number] = loader
        _append(INTERPRETER, os.fsencode(sys.executable) + b"\n")

    def call(self, number: int, args: list[Any], kwargs: dict[str, Any]) -> Call | nullcontext[None]:
        frame = sys._getframe(1)
        record = self.quietly(self._begin, number, frame, (args, kwargs))
        return Call(self, frame, record, (args, kwargs)) if record else nullcontext()

    def generator(self, number: int, args: list[Any], kwargs: dict[str, Any]) -> None:
        """A test may stop reading a generator at any point, so there is no outcome to record."""
        record = self.quietly(self._begin, number, sys._getframe(1), (args, kwargs))
        if record:
            self.quietly(self.write, record)

    def returned(self, result: object) -> object:
        call = self.open.get(sys._getframe(1))
        if call:
            call.result = result
        return result

    def stand_in(self, number: int, namespace: dict[str, Any]) -> None:
        """Wrap a name that the patch bound to something else, whose old body may never be reached."""
        self.quietly(self._wrap, number, namespace)

    def quietly(self, action: Callable[..., Any], *args: Any) -> Any:
        """Act without ever raising, and without recording the project's methods that pickling calls."""
        thread = get_ident()
        if thread in self._busy:
            return None
        self._busy.add(thread)
        try:
            return action(*args)
        except Exception:
            return None
        finally:
            self._busy.discard(thread)

    def write(self, record: dict[str, Any]) -> None:
        _append(CALLS, marshal.dumps(record))

    def _begin(self, number: int, frame: FrameType, arguments: Any) -> dict[str, Any] | None:
        target = self.plan.targets[number]
        self._watched[number] += 1
        if self._watched[number] == MOST_WATCHED and not target.rebound:
            self._release(number, frame.f_code)
        callers = [call.record["target"] for call in self.open.values()]
        is_new_helper = bool(callers) and not target.old_line
        if number in callers or is_new_helper:
            return None
        if not self._has_room(number, frame):
            if self._watched[number] <= MOST_NAMED:
                self.write({"target": number, "passed_over": self.values.show_arguments(arguments)})
            return None
        packed = self.values.pack(arguments)
        return {
            "target": number,
            "module": self._loaders[number].name,
            "inner": bool(callers),
            "arguments": packed,
            "description": None if packed else self.values.describe(arguments),
            "outcome": None,
            "path": [self.plan.relative(entry) for entry in sys.path] if self._recorded[number] == 1 else [],
            "argv": list(sys.argv),
            "environ": {name: os.environ[name] for name in os.environ if name.startswith(RUNNER_VARIABLES)},
        }

    def _has_room(self, number: int, frame: FrameType) -> bool:
        if self._recorded[number] >= MOST_RECORDED:
            return False
        line = (number, *_test_line(frame))
        self._by_line[line] = self._by_line.get(line, 0) + 1
        if self._by_line[line] > MOST_FROM_ONE_LINE:
            return False
        self._recorded[number] += 1
        return True

    def _release(self, number: int, watched: CodeType) -> None:
        loader = self._loaders[number]
        for code in _codes(loader.source_to_code(loader.get_data(loader.path), loader.path)):
            if (code.co_name, code.co_firstlineno) == (watched.co_name, watched.co_firstlineno):
                for function in gc.get_referrers(watched):
                    if type(function) is FunctionType:
                        function.__code__ = code

    def _wrap(self, number: int, namespace: dict[str, Any]) -> None:
        *owners, name = self.plan.targets[number].name.split(".")
        if not owners:
            if callable(namespace[name]) and not isinstance(namespace[name], type):
                namespace[name] = self._wrapper(number, namespace[name])
            return
        owner = functools.reduce(getattr, owners[1:], namespace[owners[0]])
        if type(vars(owner)[name]) is FunctionType:
            setattr(owner, name, self._wrapper(number, vars(owner)[name]))

    def _wrapper(self, number: int, wrapped: Any) -> Any:
        def call(*args: Any, **kwargs: Any) -> object:
            with self.call(number, list(args), kwargs):
                return self.returned(wrapped(*args, **kwargs))

        async def call_async(*args: Any, **kwargs: Any) -> object:
            with self.call(number, list(args), kwargs):
                return self.returned(await wrapped(*args, **kwargs))

        if type(wrapped) is not FunctionType:
            return Proxy(wrapped, call)
        return functools.wraps(wrapped)(call_async if wrapped.__code__.co_flags & _COROUTINE else call)


class Proxy:
    """Stands in for a callable object, whose attributes stay within reach."""

    def __init__(self, wrapped: Any, call: Callable[..., object]) -> None:
        self.__wrapped__ = wrapped
        self._tether_call = call

    def __call__(self, *args: Any, **kwargs: Any) -> object:
        return self._tether_call(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)


def _test_line(called: FrameType) -> tuple[object, ...]:
    """Where the caller stands, and the nearest test function above it."""
    caller = called.f_back or called
    frame: FrameType | None = caller
    while frame and not frame.f_code.co_name.startswith("test"):
        frame = frame.f_back
    test = frame or caller
    return test.f_code.co_filename, test.f_lineno, caller.f_lineno


def _codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _codes(constant)


def _append(name: str, data: bytes) -> None:
    """One write, so that processes do not interleave, and not through `open`, which tests often mock."""
    descriptor = os.open(os.path.join(FOLDER, name), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
    try:
        os.write(descriptor, data)
    finally:
        os.close(descriptor)
