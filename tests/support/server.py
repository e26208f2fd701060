"""An OpenAI-compatible server on loopback that follows a script.

    with ScriptedServer([says("Hello"), calls("bash", command="ls"), Status(500, "oops")]) as server:
        ...  # server.url, server.requests

Each chat completion takes the next line: a `Reply`, one of the raw answers below, or a function from
the request's body to either. Every other path answers 404 unless `routes` names it.
"""

import json
import select
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from tether_tui.core.chat import Reply
from tether_tui.core.text import estimate_tokens
from tether_tui.models.scripted import calls, says, words

__all__ = ["NO_TOOLS", "ScriptedServer", "Status", "Stream", "calls", "delta", "finish", "hang", "says"]


@dataclass(frozen=True)
class Status:
    """A whole response. `body` is sent as JSON, unless it is text or bytes."""

    code: int
    body: Any = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Stream:
    """Server-sent events: a dict is one event, bytes go as they are, and a `threading.Event` is waited for.

    `end` is "done" for `[DONE]`, "close" for a clean end without it, "drop" for a broken connection,
    or "hang" for silence until the client leaves.
    """

    chunks: Iterable = ()
    end: str = "done"


NO_TOOLS = Status(400, {"error": {"message": "registry.ollama.ai/library/m:latest does not support tools"}})


def delta(**fields):
    return {"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": fields}]}


def finish(reason="stop"):
    return {
        "object": "chat.completion.chunk",
        "choices": [{"index": 0, "delta": {}, "finish_reason": reason}],
    }


def hang(text=""):
    """Send `text`, then nothing more."""
    return Stream([delta(content=word) for word in words(text)], end="hang")


def _as_stream(reply, body):
    chunks = [delta(reasoning=word) for word in words(reply.thinking)]
    chunks += [delta(content=word) for word in words(reply.text)]
    for index, call in enumerate(reply.calls):
        chunks.append(delta(tool_calls=[{"index": index, "id": call.id, "function": {"name": call.name}}]))
        for word in words(json.dumps(call.arguments)):
            chunks.append(delta(tool_calls=[{"index": index, "function": {"arguments": word}}]))
    usage = {
        "prompt_tokens": reply.usage.prompt or estimate_tokens(json.dumps(body)),
        "completion_tokens": reply.usage.completion or len(chunks),
    }
    reason = "length" if reply.finish == "length" else "tool_calls" if reply.calls else "stop"
    return Stream([*chunks, finish(reason), {"choices": [], "usage": usage}])


class ScriptedServer:
    """`routes` maps a path to its JSON, a raw answer, or a function from the request's body to either.

    `window` is short for the route by which llama.cpp tells its window.
    """

    def __init__(self, script=(), *, routes=None, window=None, prefix="/v1", api="/chat/completions"):
        self.api = api
        self.prefix = prefix
        self.routes = dict(routes or {})
        if window:
            self.routes["/props"] = {"default_generation_settings": {"n_ctx": window}}
        self.requests = []
        """The bodies of the chat completions."""
        self.seen = []
        """The path and headers of every request, probes included."""
        self.asked = threading.Event()
        self.client_left = threading.Event()
        """Set when a client closes the connection in the middle of a stream."""
        self.closing = threading.Event()
        self._script = iter(script)
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.root = f"http://127.0.0.1:{self._http.server_port}"
        self.url = self.root + prefix

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def answer(self, path, body):
        if path == self.prefix + self.api:
            with self._lock:
                self.requests.append(body)
                line = next(self._script, Status(400, {"error": {"message": "The script has run out."}}))
            self.asked.set()
        else:
            line = self.routes.get(path, Status(404, "404 page not found"))
        if callable(line):
            line = line(body)
        if isinstance(line, Reply):
            return _as_stream(line, body)
        return line if isinstance(line, Status | Stream) else Status(200, line)


class _Server(ThreadingHTTPServer):
    request_queue_size = 64

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        owner = self.server.owner
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        owner.seen.append((path, {name.lower(): value for name, value in self.headers.items()}))
        answer = owner.answer(path, json.loads(data) if data else None)
        try:
            self._send_stream(answer) if isinstance(answer, Stream) else self._send_status(answer)
        except ConnectionError:
            owner.client_left.set()

    do_POST = do_HEAD = do_GET

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def _send_status(self, status):
        body = status.body if isinstance(status.body, str | bytes) else json.dumps(status.body)
        data = body if isinstance(body, bytes) else body.encode()
        self._begin(
            status.code, {"Content-Type": "application/json", "Content-Length": len(data), **status.headers}
        )
        if self.command != "HEAD":
            self.wfile.write(data)

    def _send_stream(self, stream):
        self._begin(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for chunk in stream.chunks:
            if isinstance(chunk, threading.Event):
                self._wait_for(chunk)
            elif chunk:
                self._write(chunk if isinstance(chunk, bytes) else f"data: {json.dumps(chunk)}\n\n".encode())
        if stream.end == "hang":
            self._wait_for(threading.Event())
        if stream.end == "done":
            self._write(b"data: [DONE]\n\n")
        if stream.end != "drop":
            self._write(b"")

    def _write(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _wait_for(self, event):
        while not event.is_set():
            readable = select.select([self.connection], [], [], 0.01)[0]
            if self.server.owner.closing.is_set() or (readable and not self.connection.recv(1)):
                raise ConnectionResetError

    def log_message(self, *args):
        pass
