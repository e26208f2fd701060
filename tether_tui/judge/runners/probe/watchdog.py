"""Write down the stack shortly before the time limit, so that a hang can say where it was."""

from __future__ import annotations

import faulthandler
import os
from time import time

from . import channel

_descriptors: list[int] = []


def start() -> None:
    _descriptors.append(os.open(os.path.join(channel.FOLDER, "stacks.txt"), os.O_WRONLY | os.O_APPEND))
    # A forked child would wait at its exit for the timer's thread, which it does not have.
    os.register_at_fork(before=faulthandler.cancel_dump_traceback_later, after_in_parent=arm)
    arm()


def arm() -> None:
    """Safe to repeat, and pytest needs that: it cancels the timer after each failure."""
    remaining = channel.orders["deadline"] - time()
    if _descriptors and remaining > 0:
        faulthandler.dump_traceback_later(remaining, file=_descriptors[0])
