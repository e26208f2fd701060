"""Whoever does the work, and the loop that has it take turns until there is a verdict."""

import math
from typing import Protocol

from tether_tui.core.outcome import Verdict
from tether_tui.core.text import plural
from tether_tui.workers.session import LiveSession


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


class NoProgress(Exception):
    """The worker is getting nowhere, and another one is ready to try."""


async def drive(session: LiveSession, worker: Worker, patience: int | None = None) -> Verdict:
    """With `patience`, raise `NoProgress` after that many steps with no gain, or at a stall warning."""
    fewest, gained_at = _failing(session), session.state.step
    verdict = await worker.start()
    while verdict is None:
        state = session.state
        if _failing(session) < fewest or state.green or state.nudges:
            fewest, gained_at = min(fewest, _failing(session)), state.step
        elif patience and (state.warning or state.step - gained_at >= patience):
            raise NoProgress(f"no more tests pass after {plural(state.step - gained_at, 'step')}")
        if session.out_of_steps:
            verdict = await worker.out_of_steps()
            continue
        await session.before_step()
        verdict = await session.steering.interruptible(worker.step()) or await worker.check_for_stall()
    return verdict


def _failing(session: LiveSession) -> float:
    """If the tests do not even load, any run of them is progress."""
    gate = session.state.gate
    return len(gate.failing) if gate and gate.total else math.inf
