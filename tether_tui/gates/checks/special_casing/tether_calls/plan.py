"""What the harness asks for, and the files beside this package through which the two sides talk."""

from __future__ import annotations

import marshal
import os
from importlib.machinery import SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    Compiler = Callable[[SourceFileLoader, str], CodeType | None]

PLAN = "plan.marshal"
CALLS = "calls.marshal"
INTERPRETER = "interpreter.txt"
REPORT = "report.json"

FOLDER = os.path.dirname(os.path.abspath(__file__))


class Target:
    """A function whose calls are wanted."""

    def __init__(self, number: int, path: str, name: str, line: int, old_line: int, rebound: bool) -> None:
        self.number = number
        self.path = path
        self.name = name
        self.line = line
        self.old_line = old_line
        self.rebound = rebound


class ReplayPlan:
    def __init__(self) -> None:
        with open(os.path.join(FOLDER, PLAN), "rb") as file:
            self.options: dict[str, Any] = marshal.load(file)
        self.root: str = os.path.realpath(self.options["root"])
        self.targets = [Target(number, *fields) for number, fields in enumerate(self.options["targets"])]

    def relative(self, filename: str) -> str:
        """A file's path in the project. One that lies outside stays absolute."""
        real = os.path.realpath(filename)
        return os.path.relpath(real, self.root) if (real + os.sep).startswith(self.root + os.sep) else real

    def intercept(self, paths: set[str], compile_module: Compiler) -> None:
        """Have `compile_module(loader, path)` supply the code of these files when imported."""
        basenames = {os.path.basename(path) for path in paths}
        usual = SourceFileLoader.get_code

        def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
            code = None
            if os.path.basename(loader.path) in basenames:
                path = self.relative(loader.path)
                if path in paths:
                    code = compile_module(loader, path)
            return code or usual(loader, fullname)

        SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]
