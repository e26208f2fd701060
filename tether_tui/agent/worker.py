"""Whoever does the work, and the loop that has it take turns until there is a verdict."""

from typing import Protocol

from tether_tui.agent.session import LiveSession
from tether_tui.core.outcome import Verdict


class Worker(Protocol):
    """Each method gives the verdict that ends the work, or None to go on.

    A worker changes the private copy, and asks its `Policy` for the verdict. What it is told, by the person
    or by the harness, it reads from the log.
    """

    async def start(self) -> Verdict | None: ...

    async def step(self) -> Verdict | None:
        """Take one turn. It is cancelled when the person interrupts."""

    async def check_for_stall(self) -> Verdict | None: ...

    async def out_of_steps(self) -> Verdict | None: ...


async def drive(session: LiveSession, worker: Worker) -> Verdict:
    verdict = await worker.start()
    while verdict is None:
        if session.out_of_steps:
            verdict = await worker.out_of_steps()
            continue
        await session.before_step()
        verdict = await session.steering.interruptible(worker.step()) or await worker.check_for_stall()
    return verdict
