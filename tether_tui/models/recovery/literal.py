"""One reader for the values in calls: JSON, Python's literals, and Gemma's bare keys and quote tokens.

It forgives what leaves the meaning certain, such as a trailing comma or a real newline in a string. It
never supplies anything that is missing: closing a string that was cut off would write half a file.
"""

import math
import re
from collections.abc import Iterator
from typing import Any

from tether_tui.core.chat import Json
from tether_tui.models.payload import encodable

_MAX_DEPTH = 24
_GEMMA_QUOTE = '<|"|>'
_SPACE = re.compile(r"\s*")
_WORD = re.compile(r"[\w.+-]+")
_NUMBER = re.compile(r"-?[0-9]{1,18}(\.[0-9]{1,30})?([eE][+-]?[0-9]{1,3})?")
_CONSTANTS = {"true": True, "false": False, "null": None, "none": None}
_STRING_BODIES = {
    quote: re.compile(rf"(?>(?:[^\\{quote[0]}]++|\\.|(?!{quote}){quote[0]})*)", re.DOTALL)
    for quote in ('"""', "'''", '"', "'")
}
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", **{sign: sign for sign in "/\\\"'"}}


class Unreadable(Exception):
    def __init__(self, position: int = 0, *, cut_off: bool = False) -> None:
        self.position = position
        self.cut_off = cut_off


class Reader:
    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position

    def at_end(self) -> bool:
        self.match(_SPACE)
        return self.position >= len(self.text)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found

    def take(self, mark: str) -> bool:
        found = not self.at_end() and self.text.startswith(mark, self.position)
        self.position += len(mark) if found else 0
        return found

    def stuck(self) -> Unreadable:
        cut_off = self.at_end() or _GEMMA_QUOTE.startswith(self.text[self.position : self.position + 5])
        return Unreadable(self.position, cut_off=cut_off)

    def value(self, depth: int = 0) -> Any:
        if depth > _MAX_DEPTH:
            raise Unreadable(self.position)
        if self.take("{"):
            return self.pairs(":", "}", depth)
        if self.take("["):
            return [self.value(depth + 1) for _ in self._items("]")]
        string = self._string()
        return self._constant() if string is None else string

    def pairs(self, joiner: str, closer: str, depth: int = 0) -> Json:
        """The inside of an object, or of a call with keyword arguments."""
        found = {}
        for _ in self._items(closer):
            key = self._string()
            key = self._word() if key is None else key
            if not self.take(joiner):
                raise self.stuck()
            found[key] = self.value(depth + 1)
        return found

    def _items(self, closer: str) -> Iterator[None]:
        while not self.take(closer):
            yield
            if self.take(closer):
                return
            if not self.take(","):
                raise self.stuck()

    def _word(self) -> str:
        if self.at_end() or not (word := self.match(_WORD)):
            raise self.stuck()
        return word[0]

    def _constant(self) -> Any:
        word = self._word()
        if word.lower() in _CONSTANTS:
            return _CONSTANTS[word.lower()]
        if not (number := _NUMBER.fullmatch(word)) or not math.isfinite(float(word)):
            raise self.stuck()
        return float(word) if number[1] or number[2] else int(word)

    def _string(self) -> str | None:
        if self.take(_GEMMA_QUOTE):
            end = self.text.find(_GEMMA_QUOTE, self.position)
            return self._through(end, _GEMMA_QUOTE)
        for quote, body in _STRING_BODIES.items():
            if self.take(quote):
                found = body.match(self.text, self.position)
                end = found.end() if found and self.text.startswith(quote, found.end()) else -1
                return _unescape(self._through(end, quote))
        return None

    def _through(self, end: int, quote: str) -> str:
        if end < 0:
            raise Unreadable(len(self.text), cut_off=True)
        start, self.position = self.position, end + len(quote)
        return self.text[start:end]


def _unescape(text: str) -> str:
    """An escape that neither language has, such as a regular expression's `\\d`, stays as it was written."""

    def character(escape: re.Match[str]) -> str:
        code = escape[1]
        if len(code) > 1:
            return chr(int(code[1:], 16))
        return _ESCAPED.get(code, escape[0])

    return encodable(_ESCAPE.sub(character, text))
