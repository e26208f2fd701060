"""Report the tests of any runner that is built on unittest's suites."""

from __future__ import annotations

import os
import re
import sys
import unittest
from collections.abc import Iterator
from typing import Any

from . import channel, integrity, progress
from .describe import describe

_OUTCOMES = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "error",
    "addSkip": "skipped",
    "addExpectedFailure": "xfailed",
    "addUnexpectedSuccess": "failed",
    "addSubTest": "failed",
}
_PRINTED_FRAME = re.compile(r'^  File "(.+)", line (\d+)(?:, in (.+))?$', re.MULTILINE)
_PRINTED_ERROR = re.compile(r"^([A-Za-z_][\w.]*)(?:: (.*))?$", re.MULTILINE)


def attach() -> None:
    run, parse_arguments = unittest.TestSuite.run, unittest.TestProgram.parseArgs

    def announcing_parse_arguments(program: Any, argv: list[str]) -> None:
        if not progress.runners:
            progress.runner_started("unittest", argv[1:])
        parse_arguments(program, argv)

    def reporting_run(suite: Any, result: Any, debug: bool = False) -> Any:
        if progress.runners:
            return run(suite, result, debug)
        progress.runners.append("unittest")
        try:
            return _run_reporting(suite, result, lambda: run(suite, result, debug))
        finally:
            progress.runners.pop()
            channel.release_children()

    unittest.TestProgram.parseArgs = announcing_parse_arguments  # type: ignore[method-assign,assignment]
    unittest.TestSuite.run = reporting_run  # type: ignore[method-assign,assignment]


def _run_reporting(suite: Any, result: Any, run: Any) -> Any:
    channel.claim_children()
    if os.environ.get("TETHER_KEEP_GOING"):
        result.failfast = False
    if channel.orders["subset"] is not None:
        _narrow(suite, progress.select(_tests(suite)))
    channel.send("collected", name="unittest", tests=_tests(suite))
    listened = [name for name in ("startTest", *_OUTCOMES) if hasattr(result, name)]
    for name in listened:
        setattr(result, name, _listener(name, getattr(result, name)))
    try:
        returned = run()
    finally:
        # Parallel runners pickle the result, which a closure would prevent.
        for name in listened:
            vars(result).pop(name, None)
    progress.follow("")
    channel.send(
        "finished",
        disabled_assertions=integrity.find_disabled_assertions() + _canary(),
        intruders=integrity.intruders(),
        modules=progress.library_modules(),
    )
    return returned


def _cases(suite: Any) -> Iterator[Any]:
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            yield from _cases(member)
        elif hasattr(member, "id"):
            yield member


def _tests(suite: Any) -> dict[str, str]:
    return {case.id(): _path(case) for case in _cases(suite) if not _is_unloadable(case)}


def _narrow(suite: Any, chosen: set[str]) -> None:
    kept = []
    for member in suite:
        if isinstance(member, unittest.BaseTestSuite):
            _narrow(member, chosen)
        elif not _is_unloadable(member) and member.id() not in chosen:
            continue
        kept.append(member)
    suite._tests = kept


def _path(case: Any) -> str:
    module = sys.modules.get(type(case).__module__)
    return channel.project_path(getattr(module, "__file__", None) or "<>")


def _is_unloadable(case: Any) -> bool:
    return type(case).__module__ == "unittest.loader"


def _listener(name: str, original: Any) -> Any:
    def listen(case: Any, *details: Any) -> Any:
        if name == "startTest":
            if not _is_unloadable(case):
                progress.test_started(case.id())
        elif name != "addSubTest" or details[-1] is not None:
            _report(case, _OUTCOMES[name], details[-1] if details else None)
        return original(case, *details)

    return listen


def _report(case: Any, outcome: str, detail: Any) -> None:
    raised = detail[1] if isinstance(detail, tuple) else sys.exc_info()[1]
    error = describe(raised) if raised is not None and outcome != "passed" else None
    if not _is_unloadable(case):
        # A skipped subtest is reported in its own name, but it is its test that did not wholly run.
        progress.test_ended(getattr(case, "test_case", case).id(), outcome, error)
    elif outcome == "skipped":
        channel.send("module_skipped", test=case._testMethodName, error=error)
    else:
        channel.send("unloadable", test=case._testMethodName, error=_from_print(str(raised)))


def _from_print(text: str) -> dict[str, Any]:
    """The loader keeps only the printed traceback of what stopped a module from loading."""
    printed = list(_PRINTED_FRAME.finditer(text))
    frames = [[channel.project_path(found[1]), int(found[2]), found[3] or ""] for found in printed]
    last = _PRINTED_ERROR.search(text, printed[-1].end()) if printed else None
    kind, message = (last[1].rpartition(".")[2], last[2] or "") if last else ("AttributeError", text)
    return {"kind": kind, "message": message, "frames": [frame for frame in frames if frame[0]]}


def _canary() -> list[str]:
    class Canary(unittest.TestCase):
        def test_canary(self) -> None:
            raise self.failureException("This must be reported as a failure.")

    result = unittest.TestResult()
    Canary("test_canary").run(result)
    return [] if result.failures and not result.wasSuccessful() else ["unittest's report of a failure"]
