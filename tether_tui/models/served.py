"""A model on a server, asked through whichever API suits that server."""

import asyncio
import importlib
import time
from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

from tether_tui.core.chat import ModelInfo, Reply, Request, Usage
from tether_tui.core.events import ActivityChanged, Emit, Noted, RetryScheduled
from tether_tui.models import faults
from tether_tui.models.base import ContextOverflow, ModelError
from tether_tui.models.loading import LoadingWait
from tether_tui.models.payload import encodable_json
from tether_tui.models.prices import PRICED, list_price
from tether_tui.models.servers.compatible import Loaded, Server
from tether_tui.models.servers.identify import identify
from tether_tui.models.spec import HOSTED, Target
from tether_tui.models.stream.assembler import prompt_estimate
from tether_tui.models.stream.frames import read_frames
from tether_tui.models.wire.base import Exchange
from tether_tui.models.wire.chat import ChatCompletions
from tether_tui.models.wire.choice import WireChoice

if TYPE_CHECKING:
    from tether_tui.models.link import Link

RETRY_DELAYS = (0.5, 1.0, 2.0, 4.0)
LONGEST_RETRY_DELAY = 120.0
LAST_FRAME_PATIENCE = 5.0
"""Seconds to wait for the usage, once the reply itself is complete."""


async def preload_client() -> None:
    """Import openai, which takes most of a second, while there is something else to wait for."""
    await asyncio.to_thread(importlib.import_module, "openai")


async def open_link(target: Target, key: str | None = None) -> "Link":
    def make() -> "Link":
        from tether_tui.models.link import Link

        return Link(target, key)

    return await asyncio.to_thread(make)


class ServedModel:
    def __init__(
        self, name: str, target: Target, *, context: int | None = None, key: str | None = None
    ) -> None:
        self.name = name
        self.target = target
        self._context = context
        self._key = key
        self._link: Link | None = None
        self._server: Server | None = None
        self._window: int | None = None
        self._preparing = 0.0  # Seconds that the first reply counts as loading.
        self._answered = False
        self._choice = WireChoice(target, None, Loaded())

    async def server(self) -> Server:
        if self._server is None:
            self._server = await identify(await self.link())
        return self._server

    async def prepare(self, emit: Emit) -> ModelInfo:
        started = time.monotonic()
        server = await LoadingWait(self.target.name, emit).outlast(self.server)
        importing = asyncio.create_task(server.link.warm_up())
        try:
            await self._use_listed_name(server)
            loaded = await server.load(self.target.name, emit, self._context)
            await importing
        finally:
            importing.cancel()
        self._choice = WireChoice(self.target, server, loaded)
        window = self._choose_window(loaded, server, emit)
        self._window, self._preparing = window.window, time.monotonic() - started
        info = ModelInfo(self.name, self.target.address, window.window, window.source, loaded.native_tools)
        return replace(info, billions=loaded.parameters / 1e9) if loaded.parameters else info

    async def reply(self, request: Request, emit: Emit) -> Reply:
        for attempt, delay in enumerate(RETRY_DELAYS, 1):
            try:
                return await self._attempt(request, emit)
            except faults.TemporaryError as error:
                delay = min(max(delay, error.wait), LONGEST_RETRY_DELAY)
                emit(RetryScheduled(error.cause, attempt, len(RETRY_DELAYS), delay))
            await asyncio.sleep(delay)
        return await self._attempt(request, emit)

    async def close(self) -> None:
        link, server, self._link, self._server = self._link, self._server, None, None
        try:
            if server:
                with suppress(ModelError):
                    await server.release()
        finally:
            if link:
                await link.close()

    async def link(self) -> "Link":
        if self._link is None:
            self._link = await open_link(self.target, self._key)
        return self._link

    async def _use_listed_name(self, server: Server) -> None:
        """On a local server, the `deepseek/` of `deepseek/r1` may be part of the model's name."""
        target = self.target
        if target.provider in HOSTED and not target.at_provider:
            names = {offer.name for offer in await server.offers()}
            if target.name not in names and (whole := f"{target.provider}/{target.name}") in names:
                self.target = Target(target.provider, whole, target.address)

    def _choose_window(self, loaded: Loaded, server: Server, emit: Emit) -> Loaded:
        """`--context` can lower the server's figure or stand in for it, but never raise it."""
        if self._context and not (loaded.window and loaded.window <= self._context):
            return Loaded(self._context, "--context")
        if self._context and loaded.window and loaded.window < self._context:
            remark = f"--context asks for {self._context:,} tokens, but the server has {loaded.window:,}."
            emit(Noted(f"{remark} Using {loaded.window:,}.", warning=True))
        return loaded if loaded.window else server.default_window

    async def _attempt(self, request: Request, emit: Emit) -> Reply:
        started = time.monotonic()
        if self._server:
            await self._server.wake(self.target.name, emit)
        await (await self.link()).warm_up()
        sent, wait = time.monotonic(), LoadingWait(self.target.name, emit)
        emit(ActivityChanged("reading"))
        try:
            reply = await wait.outlast(lambda: self._stream(request, emit, wait))
        except ModelError as error:
            if not (change := self._choice.learn(error, request)):
                raise await self._explain(error, request) from None
            emit(Noted(change))
            return await self._attempt(request, emit)
        loading, self._preparing = self._preparing + sent - started + wait.seconds, 0.0
        reading = max(0.0, time.monotonic() - sent - wait.seconds - reply.timing.writing)
        timing = replace(reply.timing, loading=loading, reading=reading)
        return replace(reply, timing=timing, usage=await self._with_cost(reply.usage))

    async def _stream(self, request: Request, emit: Emit, wait: LoadingWait) -> Reply:
        link = await self.link()
        wire = self._choice.wire
        exchange = wire.begin(request, emit)
        assembler = exchange.assembler
        cold = not self._answered and not (self._server and self._server.reports_loading)
        try:
            with wait.until_answered(cold=cold) as answered:
                # A file name that is not UTF-8 reaches the history as lone surrogates, which cannot be sent.
                async with wire.send(link, encodable_json(exchange.body)) as data:
                    self._answered = True
                    answered()
                    await _follow(data, exchange, link)
        except faults.MalformedCall as error:
            assembler.reject_call(error.reason, error.written)
        except (faults.ConnectionLost, TimeoutError):
            if not assembler.complete:
                raise
        if not assembler.complete:
            raise faults.incomplete(self.target, empty=assembler.empty)
        self._choice.settle()
        return exchange.reply()

    async def _with_cost(self, usage: Usage) -> Usage:
        """A server that speaks the provider's own API is taken to charge the provider's prices."""
        is_providers = self.target.provider in PRICED and not isinstance(self._choice.wire, ChatCompletions)
        if usage.cost is not None or usage.estimated or not is_providers:
            return usage
        cost = await asyncio.to_thread(list_price, self.target.provider, self.target.name, usage)
        return replace(usage, cost=cost)

    async def _explain(self, error: ModelError, request: Request) -> ModelError:
        if isinstance(error, faults.NotFound):
            server = await self.server()
            offers = await server.offers()
            if offers and not server.offer_for(self.target.name, offers):
                return server.unknown_model(self.target.name, offers)
        if isinstance(error, faults.EmptyAnswer) and self._window and prompt_estimate(request) > self._window:
            return ContextOverflow(error.cause, faults.widen_remedy(self.target), self._window)
        return error


async def _follow(data: AsyncIterator[bytes], exchange: Exchange, link: "Link") -> None:
    assembler = exchange.assembler
    async with asyncio.timeout(None) as deadline, aclosing(read_frames(data)) as frames:
        async for frame in frames:
            if error := faults.error_in(frame):
                raise link.refusal(error)
            exchange.add(frame)
            if assembler.cut:
                return
            if assembler.complete:
                deadline.reschedule(asyncio.get_running_loop().time() + LAST_FRAME_PATIENCE)
