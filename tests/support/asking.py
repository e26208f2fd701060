"""One request to a model, for the tests of the client."""

import socket
from contextlib import asynccontextmanager

from tests.support.server import ScriptedServer, Stream, delta, finish
from tether_tui.core.chat import Message, Request, Sampling, ToolSchema
from tether_tui.core.events import TextStreamed
from tether_tui.models.connect import connect


def _tool(name, **properties):
    return ToolSchema(name, "", {"properties": {key: {"type": kind} for key, kind in properties.items()}})


TOOLS = (
    _tool("bash", command="string"),
    _tool("read", path="string", start="integer"),
    _tool("edit", path="string", new="string", old="string"),
    _tool("test"),
    _tool("done", summary="string", give_up="boolean"),
)


def request(prompt="Fix it.", tools=TOOLS, native=True, **sampling):
    return Request((Message("user", prompt),), Sampling(0.2, 0.9, **sampling), tools, native)


def content(*pieces, reason="stop"):
    return Stream([*(delta(content=piece) for piece in pieces), finish(reason)])


@asynccontextmanager
async def opened(spec, **options):
    model = connect(spec, **options)
    try:
        yield model
    finally:
        await model.close()


async def ask(*script, asked=None, events=None, routes=None):
    """The reply that the client makes of a server that follows `script`."""
    events = [] if events is None else events
    with ScriptedServer(script, routes=routes) as server:
        async with opened("m", base_url=server.url) as model:
            if routes:
                await model.prepare(events.append)
            return await model.reply(asked or request(), events.append)


async def prepare(server, spec="m", events=None, **options):
    async with opened(spec, base_url=server.url, **options) as model:
        return await model.prepare(([] if events is None else events).append)


def called(reply):
    return [(call.name, call.arguments) for call in reply.calls]


def streamed(events, thinking=False):
    return "".join(e.text for e in events if isinstance(e, TextStreamed) and e.thinking == thinking)


def closed_port():
    """A loopback port that was free a moment ago."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]
