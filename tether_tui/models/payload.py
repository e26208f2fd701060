"""Reading a server's JSON, any part of which may be missing or of another type than it should be."""

import json
from typing import Any

from tether_tui.core.chat import Json


def parse_json(data: bytes) -> Any:
    """None if it is not JSON."""
    try:
        return json.loads(data.decode("utf-8-sig", "replace"), strict=False)
    except (ValueError, RecursionError):
        return None


def dig(value: Any, *path: str) -> Any:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(value: Any, *path: str) -> str:
    found = dig(value, *path)
    return found if isinstance(found, str) else ""


def count_at(value: Any, *path: str) -> int | None:
    found = dig(value, *path)
    return found if type(found) is int and 0 <= found < 2**53 else None


def amount_at(value: Any, *path: str) -> float | None:
    found = dig(value, *path)
    return float(found) if type(found) in (int, float) and 0 <= found < 2**53 else None


def flag_at(value: Any, *path: str) -> bool | None:
    found = dig(value, *path)
    return found if isinstance(found, bool) else None


def objects_at(value: Any, *path: str) -> list[Json]:
    found = dig(value, *path)
    return [item for item in found if isinstance(item, dict)] if isinstance(found, list) else []


def encodable(text: str) -> str:
    """JSON can spell half a surrogate pair, which UTF-8 cannot hold. Join the pairs and replace the rest."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encodable_json(value: Json) -> Json:
    text = json.dumps(value, ensure_ascii=False)
    return value if encodable(text) == text else dict(json.loads(encodable(text)))
