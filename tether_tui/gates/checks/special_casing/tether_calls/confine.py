"""Keep a replayed call from acting on the world, and within its time.

The tests may have mocked what a function deletes or sends, and a neighbour of one path is another
path. The sandbox is the real barrier; this one also holds where the sandbox does not isolate.
"""

from __future__ import annotations

import os
import signal
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_READING = ("os.listdir", "os.scandir", "os.walk", "os.fwalk", "os.getxattr", "os.listxattr", "os.putenv")
_ACTING = ("os.", "shutil.", "socket.", "subprocess.", "ctypes.", "tempfile.", "signal.", "webbrowser.")
_STACK_READERS = ("inspect", "traceback")


class OutOfTime(BaseException):
    pass


class Refused(BaseException):
    pass


class Confinement:
    """Enter it around each call. Afterwards it tells what the call tried to do."""

    def __init__(self, added: dict[str, frozenset[int]]) -> None:
        self.added = added
        self.seconds = 0.0
        self.acted = self.timed_out = self.read_stack = False
        self._active = False
        sys.addaudithook(self._audit)
        signal.signal(signal.SIGPROF, self._interrupt)
        time.sleep = lambda seconds: None

    def __enter__(self) -> None:
        self.acted = self.timed_out = self.read_stack = False
        self._active = True
        # Processor time, so that a busy machine gives the same answers. It repeats, to pass a bare `except`.
        signal.setitimer(signal.ITIMER_PROF, self.seconds, 0.005)

    def __exit__(self, *_: object) -> None:
        self._active = False
        signal.setitimer(signal.ITIMER_PROF, 0)

    def _interrupt(self, number: int, frame: FrameType | None) -> None:
        if self._active:
            self.timed_out = True
            raise OutOfTime

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if not self._active:
            return
        if event == "sys._getframe":
            self._note_stack_reader()
        elif _acts(event, args):
            self.acted = True
            raise Refused

    def _note_stack_reader(self) -> None:
        """Logging reads the stack too, so it counts only when an added line asks for it."""
        self._active = False
        frame = sys._getframe(2)
        while frame.f_back and frame.f_globals.get("__name__") in _STACK_READERS:
            frame = frame.f_back
        self.read_stack |= frame.f_lineno in self.added.get(frame.f_code.co_filename, ())
        self._active = True


def _acts(event: str, args: tuple[Any, ...]) -> bool:
    if event == "open":
        return bool(args[2] & _WRITING)
    if event == "sqlite3.connect":
        return bool(args[0] != ":memory:")
    if event == "socket.__new__":
        return False  # An event loop makes a pair of its own. Connecting or binding is refused.
    return event.startswith(_ACTING) and event not in _READING
