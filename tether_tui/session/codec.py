"""Values as single lines of JSON, and back."""

import json
from typing import Any, Generic, TypeVar

import msgspec

Value = TypeVar("Value")

# msgspec refuses a lone surrogate, which is what a file name that is not UTF-8 or half of a model's emoji
# becomes in Python. The standard library writes and reads it as an escape, so it takes those few lines.


def encode_line(value: object) -> bytes:
    try:
        return msgspec.json.encode(value) + b"\n"
    except UnicodeEncodeError:
        return json.dumps(msgspec.to_builtins(value), separators=(",", ":")).encode() + b"\n"


class LineDecoder(Generic[Value]):
    def __init__(self, shape: Any) -> None:
        self._shape = shape
        self._decoder: msgspec.json.Decoder[Value] = msgspec.json.Decoder(shape)

    def decode(self, line: bytes) -> Value:
        """Raises `msgspec.ValidationError` for JSON of another shape, and `ValueError` for anything else."""
        try:
            return self._decoder.decode(line)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, RecursionError):
            pass
        try:
            value: Value = msgspec.convert(json.loads(line, parse_constant=lambda _: 0.0), self._shape)
        except RecursionError:
            raise ValueError("nested too deeply") from None
        return value
