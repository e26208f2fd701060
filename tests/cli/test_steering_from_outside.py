"""`nudge` and `abort`, from a process of their own."""

import asyncio

from tests.support.cli import tether
from tests.support.sessions import fixed, opening, save
from tether_tui.core.steering import Abort, Nudge
from tether_tui.session.control import receive
from tether_tui.session.journal import Journal


async def test_a_nudge_and_an_abort_reach_the_session_and_abort_waits_for_its_end():
    async with Journal(save(opening())) as journal:
        inbox = receive(journal.id)
        assert tether("nudge", "last", "Look at", "[the] $rate", "--now").returncode == 0
        assert await anext(inbox) == Nudge("Look at [the] $rate", now=True)
        aborting = asyncio.create_task(asyncio.to_thread(tether, "abort", "k3"))
        assert await anext(inbox) == Abort()
        assert not aborting.done()
    assert (await aborting).stdout == "Session k3v9x2 has ended.\n"


def test_an_empty_nudge_or_one_for_an_ended_session_is_refused():
    id = save(fixed())
    for text, reason in ((" ", "is empty"), ("Hello", "is not running")):
        done = tether("nudge", id, text)
        assert done.returncode == 2 and reason in done.stderr
