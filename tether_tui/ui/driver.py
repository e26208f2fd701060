"""Textual's terminal driver, changed so that the app can go on without its terminal."""

import os
import sys
from collections.abc import Callable
from functools import partial
from typing import IO, Any, cast

from textual import _xterm_parser
from textual.drivers import linux_driver
from textual.drivers.linux_driver import LinuxDriver
from textual.message import Message

_SAVE_TITLE = "\x1b[22;2t"
_RESTORE_TITLE = "\x1b[23;2t"
_LONGEST_SEQUENCE = 4096


class TerminalClosed(Message):
    pass


class Driver(LinuxDriver):
    """When the window is closed, the stock driver's threads die, and the app then blocks on them for good.

    This one writes to nowhere from then on, and tells the app.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self._file = cast(Any, _Terminal(cast(IO[str], self._file), self._report_closed))
        self._has_terminal = False
        self._suspended = False
        _admit_input_methods()

    def _report_closed(self) -> None:
        self._app.post_message(TerminalClosed())

    def run_input_thread(self) -> None:
        try:
            super().run_input_thread()
        except OSError:
            self._report_closed()

    def write(self, data: str) -> None:
        if self._has_terminal:
            super().write(data)

    def start_application_mode(self) -> None:
        self._has_terminal = True
        cast(IO[str], self._file).write(_SAVE_TITLE)
        super().start_application_mode()  # type: ignore[no-untyped-call]

    def stop_application_mode(self) -> None:
        if self._has_terminal:
            self.write(_RESTORE_TITLE)
            super().stop_application_mode()
            self._has_terminal = False

    def suspend_application_mode(self) -> None:
        self._suspended = self._has_terminal
        super().suspend_application_mode()

    def resume_application_mode(self) -> None:
        # A hang-up comes with a SIGCONT, at which the stock driver would start a second pair of threads.
        if self._suspended:
            self._suspended = False
            super().resume_application_mode()


def _admit_input_methods() -> None:
    """Textual asks terminals to send even plain text as key codes, and iTerm2 then loses composed text.

    Only keys that are otherwise ambiguous, such as Shift+Enter, need a code. A terminal that sends a phrase
    as codes all the same makes one sequence of it, and Textual would type out one of over 32 bytes.
    """
    linux_driver.KITTY_REPORT_ALL_KEYS = 0  # type: ignore[misc]
    linux_driver.KITTY_REPORT_ASSOCIATED_TEXT = 0  # type: ignore[misc]
    _xterm_parser._MAX_SEQUENCE_SEARCH_THRESHOLD = _LONGEST_SEQUENCE


class _Terminal:
    def __init__(self, file: IO[str], on_gone: Callable[[], None]) -> None:
        self._on_gone = on_gone
        self.write = partial(self._attempt, file.write)
        self.flush = partial(self._attempt, file.flush)
        self.fileno = file.fileno

    def _attempt(self, output: Callable[..., object], *text: str) -> None:
        try:
            output(*text)
        except OSError:
            nowhere = os.open(os.devnull, os.O_WRONLY)
            for stream in filter(None, (sys.__stdout__, sys.__stderr__)):
                os.dup2(nowhere, stream.fileno())
            self._on_gone()
