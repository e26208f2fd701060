"""Blocking work, kept off the event loop without letting cancellation tear it."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


async def uncancelled(work: Awaitable[T]) -> T:
    """Cancellation takes effect only when `work` is over."""
    task, cancelled = asyncio.ensure_future(work), False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    if cancelled:
        task.exception()
        raise asyncio.CancelledError
    return task.result()


async def to_the_end(work: Callable[[], T]) -> T:
    """For short work on files, which nothing else may see half done."""
    return await uncancelled(asyncio.to_thread(work))


async def abandonable(work: Callable[[], T]) -> T:
    """For long work that is safe to leave half done. Neither cancellation nor exit waits for it."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)
