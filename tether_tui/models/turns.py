"""Models that share a server which cannot hold them all take turns.

A turn is not one request. Swapping at every step would reload the model and lose its prompt cache each
time, so a model keeps its turn until it is closed, or has asked for nothing for a while.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager

from msgspec.structs import replace

from tether_tui.core.chat import ModelInfo, Reply, Request
from tether_tui.core.events import ActivityChanged, Emit
from tether_tui.models.base import Model, ModelError
from tether_tui.models.embedded import EmbeddedModel
from tether_tui.models.served import ServedModel

IDLE_SECONDS = 20.0


async def share_servers(models: Sequence[Model]) -> list[Model]:
    """The same models, in the same order, with those that must take turns wrapped in `TakingTurns`."""
    groups: dict[str, list[Model]] = defaultdict(list)
    for model in models:
        if isinstance(model, ServedModel):
            groups[model.target.address.replace("//localhost", "//127.0.0.1")].append(model)
        elif isinstance(model, EmbeddedModel):
            groups["embedded"].append(model)
    locks: dict[Model, asyncio.Lock] = {}
    for group in groups.values():
        if len(group) > 1 and not await _fit_together(group):
            locks |= dict.fromkeys(group, asyncio.Lock())
    return [TakingTurns(model, locks[model]) if model in locks else model for model in models]


async def _fit_together(group: list[Model]) -> bool:
    served = [model for model in group if isinstance(model, ServedModel)]
    if not served:
        return False  # Each embedded server takes every core.
    try:
        server = await served[0].server()
        return await server.holds_together([model.target.name for model in served])
    except ModelError:
        return True  # Each session will report the trouble for itself.


class TakingTurns:
    def __init__(self, model: Model, turn: asyncio.Lock) -> None:
        self.name = model.name
        self._model = model
        self._turn = turn
        self._mine = False
        self._idle: asyncio.TimerHandle | None = None
        self._queued = 0.0

    async def prepare(self, emit: Emit) -> ModelInfo:
        async with self._in_turn(emit):
            return await self._model.prepare(emit)

    async def reply(self, request: Request, emit: Emit) -> Reply:
        async with self._in_turn(emit):
            reply = await self._model.reply(request, emit)
        queued, self._queued = self._queued, 0.0
        return replace(reply, timing=replace(reply.timing, queued=queued))

    async def close(self) -> None:
        try:
            await self._model.close()
        finally:
            self._end_turn()

    @asynccontextmanager
    async def _in_turn(self, emit: Emit) -> AsyncIterator[None]:
        if self._idle:
            self._idle.cancel()
        if not self._mine:
            await self._queue(emit)
        try:
            yield
        finally:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end_turn)

    async def _queue(self, emit: Emit) -> None:
        if self._turn.locked():
            emit(ActivityChanged("queued"))
        started = time.monotonic()
        await self._turn.acquire()
        self._mine = True
        self._queued += time.monotonic() - started

    def _end_turn(self) -> None:
        if self._mine:
            self._mine = False
            self._turn.release()
