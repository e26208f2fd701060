"""Documents: rows of blocks, each of which is laid out only when it comes into view."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Generic, Protocol, TypeVar

from tether_tui.report.text.lines import Line

Block = Callable[[int], Sequence[Line]]
"""Gives its lines at a width."""

CHUNK = 4000
"""The most characters in one block, which bounds the work of any frame."""


class Document(Protocol):
    def __len__(self) -> int: ...

    def lines(self, index: int, width: int, /) -> Sequence[Line]: ...


D = TypeVar("D", bound=Document)


class Blocks:
    """A list of blocks. Unless it is `cached`, a block may give other lines each time."""

    def __init__(self, blocks: Iterable[Block] = (), *, cached: bool = True) -> None:
        self._blocks = list(blocks)
        self.lines = lru_cache(256 * cached)(self._lay_out)

    def __len__(self) -> int:
        return len(self._blocks)

    def _lay_out(self, index: int, width: int) -> Sequence[Line]:
        return self._blocks[index](width)


class Chain(Generic[D]):
    """Documents one after another. Only the last may grow."""

    def __init__(self, parts: Sequence[D]) -> None:
        self._parts = parts
        self.starts = [0, *accumulate(map(len, parts[:-1]))]

    def __len__(self) -> int:
        return self.starts[-1] + len(self._parts[-1])

    def locate(self, index: int) -> tuple[D, int]:
        part = bisect_right(self.starts, index) - 1
        return self._parts[part], index - self.starts[part]

    def lines(self, index: int, width: int) -> Sequence[Line]:
        part, own = self.locate(index)
        return part.lines(own, width)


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
