"""Collecting what a command prints, in bounded memory."""

import codecs

from tether_tui.sandbox.base import OnOutput

KEPT_BYTES = 512 * 1024
"""Of the head, and again of the tail."""


class Output:
    def __init__(self, listener: OnOutput | None) -> None:
        self.size = 0
        self._listener = listener
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = bytearray()
        self._tail = bytearray()

    def add(self, chunk: bytes) -> None:
        self.size += len(chunk)
        room = KEPT_BYTES - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        del self._tail[:-KEPT_BYTES]
        if self._listener and (text := self._decoder.decode(chunk)):
            self._listener(text)

    def text(self) -> str:
        left_out = self.size - len(self._head) - len(self._tail)
        gap = f"\n[… {left_out:,} bytes left out …]\n".encode() if left_out else b""
        return (self._head + gap + self._tail).decode("utf-8", "replace")
