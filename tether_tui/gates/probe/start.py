"""Set the probe going, at the interpreter's start."""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import TracebackType
from typing import Any

from . import channel, rewrite, watchdog


def start() -> None:
    channel.read_orders()
    if not channel.nested:
        channel.send("process", script=channel.project_path(sys.argv[0]) if sys.argv[0] else "")
        watchdog.start()
        _report_crashes()
    sys.meta_path.insert(0, _RunnerFinder())
    rewrite.install()
    if channel.orders["footprints"] and not channel.nested:
        from . import tracer

        tracer.start()
    if os.environ.get("TETHER_CALLS"):
        __import__("tether_calls.record").record.start()


def _report_crashes() -> None:
    """An error that ends the process: a plain script's assertion, or a runner that could not load a test."""
    show = sys.excepthook

    def report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        from .describe import describe

        channel.send("crash", error=describe(error))
        show(kind, error, trace)

    sys.excepthook = report


class _RunnerLoader(SourceFileLoader):
    def exec_module(self, module: Any) -> None:
        super().exec_module(module)
        if module.__name__ == "_pytest.config":
            module.default_plugins += ("tether_probe.on_pytest",)
        elif not channel.nested:
            from . import on_unittest

            on_unittest.attach()


class _RunnerFinder:
    """Attaches to a runner when it is imported, so that other Python processes pay nothing for it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in ("unittest", "_pytest.config"):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = _RunnerLoader(name, spec.loader.path)
        return spec
