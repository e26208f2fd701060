"""Start the probe when the interpreter starts."""

from __future__ import annotations

import atexit
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import TracebackType
from typing import Any

from . import channel, own_code, rewrite, watchdog


def start() -> None:
    channel.read_orders()
    if not channel.nested:
        script = _script()
        channel.send("process", script=script)
        if script in channel.orders["tests"]:
            atexit.register(_report_script_end)
        watchdog.start()
        _report_crashes()
    sys.meta_path.insert(0, _RunnerFinder())
    sys.meta_path.insert(0, own_code.Finder())
    rewrite.install()
    if channel.orders["line_coverage"] and not channel.nested:
        from . import tracer

        tracer.start()


def _script() -> str:
    """The project's file that this process runs, or "-c" for code on the command line."""
    name = sys.argv[0]
    if name == "-m":
        # Only Python 3.10 and later tell the module's name this early.
        name = getattr(sys, "orig_argv", sys.argv)[-len(sys.argv)].replace(".", "/") + ".py"
    return name if name == "-c" else channel.project_path(name) if os.path.isfile(name) else ""


def _report_script_end() -> None:
    """A plain script has no runner to report for it."""
    from . import progress

    modules = progress.library_modules()
    from .integrity import intruders

    channel.send("script_ended", modules=modules, imports=progress.import_folders(), intruders=intruders())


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
        elif module.__name__ == "tox" and not channel.nested:
            from . import on_tox

            on_tox.attach()
        elif not channel.nested:
            from . import on_unittest

            on_unittest.attach()


class _RunnerFinder:
    """Attaches to a runner when it is imported, so that other Python processes pay nothing for it."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in ("unittest", "_pytest.config", "tox"):
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec is None or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = _RunnerLoader(name, spec.loader.path)
        return spec
