"""A loopback proxy between a hosted agent and the model of `NAME=MODEL`.

It sees the exact requests and token counts. It also holds the server's key: the agent gets only a key for
the proxy, which works until the session ends.
"""

import asyncio
import json
import re
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tether_tui.core.chat import Json, Timing, Usage
from tether_tui.core.events import Emit, ModelPrepared
from tether_tui.models.base import Model, ModelError
from tether_tui.models.embedded import EmbeddedModel
from tether_tui.models.faults import HttpResponse
from tether_tui.models.payload import count_at, dig, encodable, parse_json
from tether_tui.models.served import ServedModel
from tether_tui.workers.listen import SLOWEST_READING

if TYPE_CHECKING:
    from tether_tui.models.link import Link

_PATHS = ("/chat/completions", "/responses")
_LARGEST_REQUEST = 64 * 2**20
_USUAL_WINDOW = 128_000
_LONGEST_REPLY = 16_384


@dataclass
class Exchange:
    """One request, and as much of its response as has arrived."""

    body: Json
    size: int
    response: bytearray = field(default_factory=bytearray)
    error: ModelError | None = None
    sent: float = field(default_factory=time.monotonic)
    first_heard: float = 0.0
    last_heard: float = 0.0
    over: asyncio.Event = field(default_factory=asyncio.Event)

    def timing(self) -> Timing:
        first = self.first_heard or time.monotonic()
        return Timing(reading=first - self.sent, writing=self.last_heard - self.first_heard)

    def usage(self) -> Usage:
        """What the server reported, or else an estimate."""
        for frame in self.frames_with(b'"usage"'):
            usage = dig(frame, "usage") or dig(frame, "response", "usage")
            if prompt := count_at(usage, "prompt_tokens") or count_at(usage, "input_tokens"):
                completion = count_at(usage, "completion_tokens") or count_at(usage, "output_tokens") or 0
                cached, cost = count_at(usage, "prompt_tokens_details", "cached_tokens"), dig(usage, "cost")
                return Usage(prompt, completion, cached, cost=cost if type(cost) in (int, float) else None)
        if self.error or not self.response:
            return Usage()
        return Usage(self.size // 4, self.response.count(b"data:"), estimated=True)

    def frames_with(self, word: bytes) -> list[Json]:
        """The last few JSON objects of the response that contain `word`, the latest first."""
        data = bytes(self.response)
        parts = [data] if data.lstrip().startswith(b"{") else data.splitlines()[:-20:-1]
        frames = (parse_json(part.removeprefix(b"data:")) for part in parts if word in part)
        return [frame for frame in frames if isinstance(frame, dict)]


@asynccontextmanager
async def proxy_to(model: Model, emit: Emit) -> AsyncIterator["Proxy"]:
    if not isinstance(model, ServedModel | EmbeddedModel):
        raise ModelError(f"{model.name} has no server that an agent could use.", "Name a served model.")
    emit(ModelPrepared(info := await model.prepare(emit)))
    proxy = Proxy(await model.link(), model.target.name, info.window)
    server = await asyncio.start_server(proxy.connected, "127.0.0.1", 0)
    proxy.placeholders["url"] = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    try:
        yield proxy
    finally:
        server.close()
        await proxy.hang_up()


class Proxy:
    def __init__(self, link: "Link", name: str, window: int | None) -> None:
        self.exchanges: list[Exchange] = []
        """Those that have not been logged yet, oldest first."""
        self.error: ModelError | None = None
        """Why the latest request failed, if it did."""
        self._link, self._name = link, name
        self._key = secrets.token_hex(16)  # Other users of this machine can reach loopback too.
        self._model = re.sub(r"[^\w.:-]+", "-", name, flags=re.ASCII)
        self._handlers: set[asyncio.Task[None]] = set()
        window = window or _USUAL_WINDOW
        sizes = {"window": str(window), "reply": str(min(window // 4, _LONGEST_REPLY))}
        self.placeholders = {"key": self._key, "model": self._model, **sizes}
        """The values for the agent's `model` table."""

    async def hang_up(self) -> None:
        for handler in self._handlers:
            handler.cancel()
        await asyncio.gather(*self._handlers, return_exceptions=True)

    def is_busy(self, patience: float) -> bool:
        """Whether the model is still answering. A server sends nothing while it reads a long prompt."""
        for exchange in self.exchanges:
            reading = 0 if exchange.response else min(exchange.size / 4 / SLOWEST_READING, patience * 4)
            heard = exchange.last_heard or exchange.sent
            if time.monotonic() < heard + patience + reading and not exchange.over.is_set():
                return True
        return False

    def connected(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        handler = asyncio.create_task(self._serve(reader, writer))
        self._handlers.add(handler)
        handler.add_done_callback(self._handlers.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One request for each connection."""
        try:
            with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
                await self._answer(reader, writer)
        finally:
            writer.close()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").split("\r\n")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
        if not secrets.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self._key}".encode()
        ):
            return _send(writer, 401, _error("The key is not this proxy's."))
        _, target, _ = first.split(" ")
        path, size = target.partition("?")[0].removeprefix("/v1"), int(headers.get("content-length", 0))
        if path == "/models":
            return _send(writer, 200, {"object": "list", "data": [{"id": self._model, "object": "model"}]})
        data = await reader.readexactly(min(size, _LARGEST_REQUEST))
        if path not in _PATHS or not isinstance(body := parse_json(data), dict):
            return _send(writer, 404, _error(f"This proxy takes only JSON, at {' and '.join(_PATHS)}."))
        body = json.loads(encodable(json.dumps(body | {"model": self._name}, ensure_ascii=False)))
        exchange = Exchange(body, size)
        self.exchanges.append(exchange)
        # When the agent hangs up, so must the proxy: that is what stops a server generating.
        tasks = [
            asyncio.create_task(self._forward(path, exchange, writer)),
            asyncio.create_task(reader.read(1)),
        ]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            exchange.over.set()
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _forward(self, path: str, exchange: Exchange, writer: asyncio.StreamWriter) -> None:
        status = 0
        try:
            async with self._link.forward(path, exchange.body) as response:
                status = response.status_code
                writer.write(_head(status, response.headers.get("content-type", "application/json")))
                async for chunk in response.aiter_bytes():
                    exchange.response += chunk
                    exchange.last_heard = time.monotonic()
                    exchange.first_heard = exchange.first_heard or exchange.last_heard
                    self._note_error(exchange, None if status == 200 else self._refusal(status, exchange))
                    writer.write(chunk)
                    await writer.drain()
            if status != 200 or any(frame.get("error") for frame in exchange.frames_with(b'"error"')):
                self._note_error(exchange, self._refusal(status, exchange))
        except ModelError as error:
            self._note_error(exchange, error)
            if not status:
                _send(writer, 502, _error(error.cause))

    def _refusal(self, status: int, exchange: Exchange) -> ModelError:
        body = next(iter(exchange.frames_with(b"")), None) or exchange.response.decode(errors="replace")
        return self._link.refusal(HttpResponse(status, body))

    def _note_error(self, exchange: Exchange, error: ModelError | None) -> None:
        exchange.error = error
        if exchange.body.get("tools"):  # A failed request for a title does not stop the agent.
            self.error = error


def _head(status: int, content_type: str) -> bytes:
    return f"HTTP/1.1 {status} -\r\nContent-Type: {content_type}\r\nConnection: close\r\n\r\n".encode()


def _send(writer: asyncio.StreamWriter, status: int, body: Json) -> None:
    writer.write(_head(status, "application/json") + json.dumps(body).encode())


def _error(message: str) -> Json:
    return {"error": {"message": message}}
