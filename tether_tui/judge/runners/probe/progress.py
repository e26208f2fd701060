"""What the two runners' adapters have in common."""

from __future__ import annotations

import sys
from typing import Any

from . import channel, rewrite, watchdog
from .names import names_test

runners: list[str] = []
"""Those at work in this process, outermost first. Only the outermost reports."""


def runner_started(name: str, arguments: list[str]) -> None:
    channel.send(
        "runner",
        name=name,
        arguments=[str(word) for word in arguments],
        python=sys.executable,
        imports=import_folders(),
    )


def select(tests: dict[str, str]) -> set[str]:
    """Those of `tests` (each with its file) that this run is to be limited to."""
    subset = channel.orders["subset"]
    ids, files = set(subset["tests"]), set(subset["files"])
    chosen = {
        test
        for test, path in tests.items()
        if test in ids or path in files or any(names_test(node, test, path) for node in subset["nodes"])
    }
    channel.send("left_out", tests={test: path for test, path in tests.items() if test not in chosen})
    return chosen


def follow(test: str) -> None:
    for marks in rewrite.installed:
        marks.enter(test)
    if channel.orders["line_coverage"]:
        from . import tracer

        tracer.enter(test)


def test_started(test: str) -> None:
    channel.send("started", test=test)
    follow(test)


def test_ended(test: str, outcome: str, error: Any = None) -> None:
    channel.send("outcome", test=test, outcome=outcome, error=error)
    if outcome != "passed":
        watchdog.arm()


def import_folders() -> list[str]:
    """The project's folders on `sys.path`, but for its root."""
    return list(filter(None, (channel.project_path(entry or ".") for entry in sys.path)))


def library_modules() -> list[str]:
    """The top-level modules in use that are not the project's: a new file of such a name would shadow one."""
    modules = [(name, module) for name, module in list(sys.modules.items()) if "." not in name]
    files = ((name, getattr(module, "__dict__", {}).get("__file__")) for name, module in modules)
    return [name for name, file in files if isinstance(file, str) and not channel.project_path(file)]
