"""Documents: rows of blocks, each of which is laid out only when it comes into view."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Protocol

from tether_tui.render.text.lines import Line

Block = Callable[[int], Sequence[Line]]
"""Gives its lines at a width."""

CHUNK = 4000
"""The most characters in one block, which bounds the work of any frame."""


class Document(Protocol):
    def __len__(self) -> int: ...

    def lines(self, index: int, width: int, /) -> Sequence[Line]: ...


class Blocks:
    """A list of blocks. Unless it is `cached`, a block may give other lines each time."""

    def __init__(self, blocks: Iterable[Block] = (), *, cached: bool = True) -> None:
        self._blocks = list(blocks)
        self.lines = lru_cache(256 * cached)(self._lay_out)

    def __len__(self) -> int:
        return len(self._blocks)

    def _lay_out(self, index: int, width: int) -> Sequence[Line]:
        return self._blocks[index](width)


def fixed(*lines: Line) -> Block:
    return lambda _: lines


NOTHING = fixed()


def chunks(text: str) -> Iterator[str]:
    """`text` in pieces that are small enough for a block, split at line ends where it has any."""
    start = 0
    while len(text) - start > CHUNK:
        newline = text.rfind("\n", start, start + CHUNK)
        yield text[start : start + CHUNK if newline < 0 else newline].removesuffix("\r")
        start = start + CHUNK if newline < 0 else newline + 1
    yield text[start:]
