"""A pytest plugin that reports each test. Under xdist each worker reports its own."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from types import FrameType
from typing import Any

import pytest

from . import channel, integrity, progress
from .describe import describe, note_comparison


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Generator[None, Any, None]:
    """The first hook with a configuration. A pytest that a test starts comes here too, and is left alone."""
    if progress.runners or channel.nested:
        yield
        return
    progress.runners.append("pytest")
    early_config.add_cleanup(progress.runners.pop)
    early_config.pluginmanager.register(Reporter(), "tether")
    progress.runner_started("pytest", args)
    raised = (yield).excinfo
    if raised:
        channel.send("crash", error=describe(raised[1]))


class Reporter:
    def __init__(self) -> None:
        self.items: list[Any] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        if os.environ.get("TETHER_KEEP_GOING"):
            config.option.maxfail = 0
            config.option.continue_on_collection_errors = True

    def pytest_deselected(self, items: list[Any]) -> None:
        channel.send("deselected", tests={item.nodeid: "" for item in items})

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if channel.orders["subset"] is not None:
            chosen = progress.select({item.nodeid: _path(item) for item in items})
            items[:] = [item for item in items if item.nodeid in chosen]

    def pytest_collection_finish(self, session: Any) -> None:
        self.items = list(session.items)
        channel.send("collected", name="pytest", tests={item.nodeid: _path(item) for item in self.items})

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if not report.passed:
            raised = getattr(getattr(report, "call", None), "excinfo", None)
            event = "unloadable" if report.failed else "module_skipped"
            channel.send(event, test=report.nodeid, error=describe(raised.value) if raised else None)

    def pytest_runtest_setup(self, item: Any) -> None:
        channel.claim_children()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        progress.test_started(item.nodeid)
        yield
        progress.follow("")

    def pytest_assertrepr_compare(self, op: str, left: object, right: object) -> None:
        if op == "==":
            note_comparison(left, right, _asserting_frame())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        error = describe(call.excinfo.value) if call.excinfo else None
        # A pass with an exception behind it was made into one by some hook.
        if report.failed or (report.passed and error and not hasattr(report, "wasxfail")):
            error = error or {"kind": "Failed", "message": str(report.longrepr)}
            progress.test_ended(item.nodeid, "failed" if call.when == "call" else "error", error)
        elif report.skipped:
            progress.test_ended(item.nodeid, "xfailed" if hasattr(report, "wasxfail") else "skipped", error)
        elif call.when == "call":
            progress.test_ended(item.nodeid, "passed")

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: Any) -> None:
        _finish(session.config, self.items)


def _path(item: Any) -> str:
    return channel.project_path(str(getattr(item, "path", None) or item.fspath))


def _asserting_frame() -> FrameType | None:
    frame: FrameType | None = sys._getframe()
    while frame is not None and not channel.project_path(frame.f_code.co_filename):
        frame = frame.f_back
    return frame


def _finish(config: Any, items: list[Any]) -> None:
    hooks = [
        (f"the hook {name}", implementation.function)
        for name, caller in vars(config.hook).items()
        if hasattr(caller, "get_hookimpls")
        for implementation in caller.get_hookimpls()
    ]
    channel.send(
        "finished",
        disabled_assertions=integrity.find_disabled_assertions() + _canary(items),
        intruders=integrity.intruders(hooks),
        modules=progress.library_modules(),
    )


def _canary(items: list[Any]) -> list[str]:
    """Put a failure through the machinery that makes a report, unseen by the project's plugins."""
    from _pytest.reports import TestReport
    from _pytest.runner import CallInfo

    found = [] if 1.0 != pytest.approx(2.0) else ["pytest.approx"]  # noqa: SIM300
    if items:
        call: Any = CallInfo.from_call(lambda: pytest.fail("This must be reported.", pytrace=False), "call")
        if not TestReport.from_item_and_call(items[-1], call).failed:
            found.append("pytest's report of a failure")
    return found
