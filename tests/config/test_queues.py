import asyncio
import subprocess
import sys

from tether_tui.config.queues import Ticket, is_full, turn


async def test_turns_come_in_order_and_never_more_than_the_limit_at_once():
    inside, order, most = set(), [], 0

    async def visit(number):
        nonlocal most
        async with turn("q", 2):
            inside.add(number)
            order.append(number)
            most = max(most, len(inside))
            await asyncio.sleep(0.01)
            inside.remove(number)

    await asyncio.gather(*map(visit, range(6)))

    assert (order, most) == ([0, 1, 2, 3, 4, 5], 2)
    assert not is_full("q", 1)


async def test_a_killed_holder_holds_up_nobody():
    code = "from tether_tui.config.queues import Ticket; t = Ticket('q', 'a-b'); print(flush=True); input()"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        told = []

        def kill(ahead):
            told.append(ahead)
            holder.kill()

        ticket = Ticket("q")
        await asyncio.wait_for(ticket.wait(1, kill), 30)
        ticket.close()

    assert told == [["a-b"]]
