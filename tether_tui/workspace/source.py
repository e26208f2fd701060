"""A file's bytes as text, in a way that can be turned back into exactly those bytes."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass

_BOMS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_COOKIE = re.compile(rb"^[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
# `str.splitlines` also breaks at form feeds and the like, which Python and editors do not count.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# These turn text into other text, some of them in quadratic time.
_NOT_CHARSETS = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "utf-7")


@dataclass(frozen=True)
class DecodedFile:
    text: str
    """With its own line ends."""
    encoding: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "DecodedFile":
        for bom, encoding in _candidates(data):
            try:
                source = cls(data[len(bom) :].decode(encoding), encoding, bom)
                if source.encode(source.text) == data:
                    return source
            except (ValueError, LookupError):
                continue
        bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        return cls(data[len(bom) :].decode("latin-1"), "latin-1", bom)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)

    @property
    def is_binary(self) -> bool:
        return "\0" in self.text


def _candidates(data: bytes) -> Iterator[tuple[bytes, str]]:
    yield from ((bom, encoding) for bom, encoding in _BOMS if data.startswith(bom))
    for line in data[:400].splitlines()[:2]:
        if cookie := _COOKIE.match(line):
            try:
                name = codecs.lookup(cookie[1].decode()).name
            except LookupError:
                continue
            if name not in _NOT_CHARSETS and not name.startswith(("utf-16", "utf-32")):
                yield b"", name
    yield b"", "utf-8"


def split_lines(text: str) -> list[str]:
    """Each line with its end."""
    return _LINE.findall(text)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
