"""Replies in the server's own form. Signed or encrypted reasoning is accepted back only in that form."""

import hashlib
import json

from msgspec.structs import replace

from tether_tui.core.chat import Json, Message, Original, Reply, Request
from tether_tui.models.payload import encodable_json

_REASONING = ("thinking", "redacted_thinking", "reasoning")


def fingerprint(*values: object) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]


def with_original(reply: Reply, parts: list[Json], bound_to: str, minted_ids: dict[str, str]) -> Reply:
    """Keep `parts` if they say what `reply` says. They do not if a call was mended, dropped or recovered."""
    # A summary of the reasoning is for the person. No other API should be sent it.
    reply = replace(reply, thinking_field="")

    call_ids = {ours: theirs for theirs, ours in minted_ids.items()}
    same_calls = call_ids.keys() == {call.id for call in reply.calls if not call.problem}
    # Both APIs refuse reasoning that nothing follows.
    if not (same_calls and parts) or parts[-1].get("type") in _REASONING:
        return reply
    return replace(reply, original=Original(bound_to, tuple(map(encodable_json, parts)), call_ids))


class Originals:
    """Decides which of them go back. A turn whose original does not is sent as its text and calls."""

    def __init__(self) -> None:
        self._refused: list[Original] = []

    def of(self, message: Message, bound_to: str) -> Original | None:
        original = message.original
        if original and original.bound_to == bound_to and original not in self._refused:
            return original
        return None

    def give_up(self, request: Request) -> str | None:
        """The server cannot read the request's reasoning, as after a change of account."""
        sent = [message.original for message in request.messages if message.original]
        new = [original for original in sent if original not in self._refused]
        if not new:
            return None
        self._refused += new
        return "The server refuses the model's earlier reasoning, so the session goes on without it."
