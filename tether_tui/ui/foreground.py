"""Lets a screen give the shell its prompt back while the sessions in its process go on.

A shell waits for the process that it started. So that process only stands in for a child, which does all
the work, and can exit without it. Until then the two act as one: a signal reaches the child, the child's exit
code is the stand-in's, and killing the stand-in kills the child.
"""

import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT, signal.SIGWINCH)
_HUNG_UP = b"h"
_LEFT = b"l"


class Foreground:
    """Making one forks, so do it before any thread starts. Only the child returns."""

    def __init__(self) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        self._link, other_end = socket.socketpair()
        if child := os.fork():
            _stand_in(child, other_end)
        other_end.close()

    def on_hang_up(self, callback: Callable[[], object]) -> None:
        loop = asyncio.get_running_loop()

        def hear() -> None:
            loop.remove_reader(self._link)
            if self._link.recv(1) == _HUNG_UP:
                callback()
            else:
                os.kill(os.getpid(), signal.SIGKILL)

        loop.add_reader(self._link, hear)
        loop.add_signal_handler(signal.SIGHUP, callback)

    def leave(self) -> None:
        """Part from the terminal for good. The stand-in exits with 0."""
        asyncio.get_running_loop().remove_reader(self._link)
        os.setsid()

        with open(os.devnull, "r+b") as nowhere:
            for stream in (0, 1, 2):
                os.dup2(nowhere.fileno(), stream)

        with suppress(OSError):  # After a hang-up it has gone already.
            self._link.send(_LEFT)


def _stand_in(child: int, link: socket.socket) -> NoReturn:
    def forward(number: int, _: object) -> None:
        with suppress(ProcessLookupError):
            os.kill(child, number)

    def hang_up(number: int, _: object) -> None:
        # Terminals expect a program to exit on a hang-up, and some go on to kill one that does not.
        with suppress(OSError):
            link.send(_HUNG_UP)
        os._exit(128 + number)

    for number in _FORWARDED:
        signal.signal(number, forward)
    signal.signal(signal.SIGHUP, hang_up)

    # A session counts as running while any process has its lock open.
    for descriptor in map(int, os.listdir("/dev/fd")):
        if descriptor > 2 and descriptor != link.fileno():
            with suppress(OSError):
                os.close(descriptor)

    if link.recv(1) == _LEFT:
        os._exit(0)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os._exit(code if code >= 0 else 128 - code)
