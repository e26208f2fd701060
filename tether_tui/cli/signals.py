"""Running a coroutine from a command, so that a signal ends it in good order."""

import asyncio
import atexit
import signal
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


def run_until_signalled(
    work: Coroutine[Any, Any, T], *, last: bool = False, outlives_terminal: bool = False
) -> T | None:
    """Ctrl-C, SIGTERM and a closed terminal all cancel `work`, and give None.

    Work that `outlives_terminal` goes on when the terminal is closed.
    `last` is for work whose result is the exit code. A signal that comes after it is then ignored.
    """

    async def supervise() -> T | None:
        task = asyncio.create_task(work)
        for number in _SIGNALS:
            # A signal that is ignored, as under nohup, stays ignored.
            if signal.getsignal(number) is not signal.SIG_IGN:
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        if outlives_terminal:
            # Unlike an ignored signal, a handler is not passed on to the tests that the gate runs.
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, lambda: None)
        await asyncio.wait([task])
        for number in _SIGNALS if last and not (task.cancelled() or task.exception()) else ():
            asyncio.get_running_loop().remove_signal_handler(number)
            signal.signal(number, lambda *_: None)
            # Python drops its handlers before it has finished exiting.
            atexit.register(signal.signal, number, signal.SIG_IGN)
        return None if task.cancelled() else task.result()

    return asyncio.run(supervise())
