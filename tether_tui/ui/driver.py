"""Textual's terminal driver, changed so that closing the terminal quits the app."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any, cast

from textual.drivers.linux_driver import LinuxDriver


class Driver(LinuxDriver):
    """When the window is closed, the stock driver's writer thread dies, and the app then blocks on it for
    good, with its session half ended. This one writes to nowhere from then on, and has the app quit."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = cast(Any, _Terminal(cast(IO[str], self._file), self._quit))

    def _quit(self) -> None:
        self._loop.call_soon_threadsafe(self._app.call_later, self._app.action_quit)


class _Terminal:
    def __init__(self, file: IO[str], on_gone: Callable[[], None]) -> None:
        self._on_gone = on_gone
        self.write, self.flush = partial(self._attempt, file.write), partial(self._attempt, file.flush)
        self.fileno = file.fileno

    def _attempt(self, output: Callable[..., object], *text: str) -> None:
        try:
            output(*text)
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
                os.dup2(nowhere, stream.fileno())
            self._on_gone()
