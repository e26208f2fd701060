"""The JSON objects in a response: server-sent events, one object a line, or a single document."""

from collections.abc import AsyncGenerator, AsyncIterator

from tether_tui.core.chat import Json
from tether_tui.models.payload import parse_json

MAX_FRAME_BYTES = 16 * 2**20
UNREADABLE: Json = {"error": "part of the response is not JSON"}
_IGNORED = (b":", b"event:", b"id:", b"retry:")


async def read_frames(data: AsyncIterator[bytes]) -> AsyncGenerator[Json]:
    """A frame that cannot be read becomes an error frame: skipping it would lose part of the reply."""
    pending = bytearray()  # An object that is spread over several lines.
    in_event = False
    async for line in _lines(data):
        field, _, value = line.partition(b":")
        if field in (b"data", b"error"):
            in_event, line = True, value.strip()
        if line == b"[DONE]":
            break
        if line.startswith(_IGNORED):
            continue
        if not pending and isinstance(frame := parse_json(line), dict):
            yield {"error": frame.get("error", frame)} if field == b"error" else frame
        elif line:
            pending += line + b"\n"
        if pending and ((in_event and not line) or len(pending) > MAX_FRAME_BYTES):
            yield _whole(pending)
            pending.clear()
    if pending:
        yield _whole(pending)


def _whole(data: bytearray) -> Json:
    frame = parse_json(bytes(data))
    return frame if isinstance(frame, dict) else UNREADABLE


async def _lines(data: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Split as bytes: as text, a line separator inside a JSON string would end the line."""
    line = bytearray()
    async for piece in data:
        *ended, rest = piece.split(b"\n")
        for part in ended:
            yield bytes(line + part).removeprefix(b"\xef\xbb\xbf").strip()
            line.clear()
        line += rest
        if len(line) > MAX_FRAME_BYTES:
            break
    yield bytes(line).strip()
