"""A process that holds one version of the project. It is replaced if a call kills or wedges it."""

from __future__ import annotations

import marshal
import os
import select
import signal
import time

from .subject import Subject

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from .plan import ReplayPlan


class Worker:
    def __init__(self, plan: ReplayPlan, *, old: bool) -> None:
        self._plan = plan
        self._old = old
        self._pid = 0
        self._loaded: list[dict[str, Any]] = []

    def load(self, record: dict[str, Any], deadline: float) -> str:
        """Import a function. Returns what went wrong, if anything."""
        problem = self.ask(deadline, "load", record)
        if problem == "":
            self._loaded.append(record)
        return "it ended or took too long" if problem is None else str(problem)

    def ask(self, deadline: float, method: str, *args: object) -> Any:
        """The result of one of Subject's methods, or None if it fails or is not there by the deadline."""
        if not self._pid:
            self._start()
            if any(self._exchange(deadline, "load", record) != "" for record in self._loaded):
                return None
        return self._exchange(deadline, method, *args)

    def stop(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
            os.close(self._requests)
            self._replies.close()
            self._pid = 0

    def _exchange(self, deadline: float, method: str, *args: object) -> Any:
        try:
            _send(self._requests, (method, args))
            if select.select([self._replies], [], [], max(0, deadline - time.monotonic()))[0]:
                return _receive(self._replies)
        except (OSError, EOFError, ValueError):
            pass
        self.stop()
        return None

    def _start(self) -> None:
        requests, self._requests = os.pipe()
        replies_in, replies = os.pipe()
        self._pid = os.fork()
        if not self._pid:
            try:
                os.close(self._requests)
                _serve(Subject(self._plan, self._old), os.fdopen(requests, "rb"), replies)
            finally:
                os._exit(0)
        os.close(requests)
        os.close(replies)
        self._replies = os.fdopen(replies_in, "rb")


def _serve(subject: Subject, requests: BinaryIO, replies: int) -> None:
    while True:
        method, args = _receive(requests)
        try:
            reply = getattr(subject, method)(*args)
        except Exception:
            reply = None
        _send(replies, reply)


def _send(descriptor: int, message: Any) -> None:
    data = marshal.dumps(message)
    data = len(data).to_bytes(4, "big") + data
    while data:
        data = data[os.write(descriptor, data) :]


def _receive(pipe: BinaryIO) -> Any:
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(4), "big")))
