"""Fields of a reply that only the server understands, and that it wants back with the next request."""

import re

from tether_tui.core.chat import Json

THINKING_FIELDS = ("reasoning_content", "reasoning")
_OF_MESSAGE = re.compile(r"reason|think|thought|signature|extra_content|provider_specific")
_OF_EVERY_CALL = ("index", "id", "type", "function", "name", "arguments")
_STREAMED_TEXT = ("text", "summary", "thinking")


def of_call(delta: Json) -> Json:
    return {key: value for key, value in delta.items() if value and key not in _OF_EVERY_CALL}


class OpaqueFields:
    """Collects them from the deltas of one message, such as OpenRouter's `reasoning_details`."""

    def __init__(self) -> None:
        self._fields: Json = {}

    def add(self, delta: Json) -> None:
        for key, value in delta.items():
            if not value or key in THINKING_FIELDS or not _OF_MESSAGE.search(key):
                continue
            known = self._fields.get(key)
            if isinstance(value, list):
                self._fields[key] = blocks = known if isinstance(known, list) else []
                for block in value:
                    _add_block(blocks, block)
            else:
                both_text = isinstance(known, str) and isinstance(value, str)
                self._fields[key] = known + value if both_text else value

    def fields(self, call_ids: dict[str, str]) -> Json:
        """`call_ids` maps the server's call ids to Tether's, since a block may name its call."""
        for blocks in self._fields.values():
            for block in blocks if isinstance(blocks, list) else ():
                if isinstance(block, dict) and (id := call_ids.get(str(block.get("id")))):
                    block["id"] = id
        return self._fields


def _add_block(blocks: list[object], block: object) -> None:
    """A block of text arrives in pieces, and its signature last. The server checks the whole."""
    last = blocks[-1] if blocks else None
    if not (isinstance(last, dict) and isinstance(block, dict) and _continues(last, block)):
        blocks.append(block)
        return
    for key, value in block.items():
        if key in _STREAMED_TEXT and isinstance(value, str) and isinstance(last.get(key), str):
            last[key] += value
        elif value:
            last[key] = value


def _continues(last: Json, block: Json) -> bool:
    same = all(last.get(key) == block.get(key) for key in ("type", "index"))
    return same and not last.get("signature") and any(key in last for key in _STREAMED_TEXT)
