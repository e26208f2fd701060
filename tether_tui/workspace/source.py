"""The one decoder for users' source files. Its text can be turned back into exactly the same bytes."""

import codecs
import re
from contextlib import suppress
from dataclasses import dataclass

from tether_tui.core.files import File

_BOMS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be"))
_COOKIE = re.compile(rb"^[ \t\f]*#.*?coding[:=][ \t]*([-\w.]+)")
# `str.splitlines` also breaks at form feeds and the like, which Python and editors do not count.
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
# A coding comment cannot name these. Some are not character sets, and take quadratic time.
_UNUSABLE = ("punycode", "idna", "unicode-escape", "raw-unicode-escape", "utf-7", "utf-16", "utf-32")


@dataclass(frozen=True)
class DecodedFile:
    text: str
    """With its own line ends."""
    encoding: str = "utf-8"
    bom: bytes = b""

    @classmethod
    def of(cls, data: bytes) -> "DecodedFile":
        """Tries the byte order mark, a coding comment, UTF-8, and last Latin-1, which fits any bytes."""
        marked = [(bom, encoding) for bom, encoding in _BOMS if data.startswith(bom)]
        declared = [
            (b"", m[1].decode()) for line in data[:400].splitlines()[:2] if (m := _COOKIE.match(line))
        ]
        for bom, name in (*marked, *declared, (b"", "utf-8")):
            with suppress(ValueError, LookupError):
                encoding = codecs.lookup(name).name
                if bom or not encoding.startswith(_UNUSABLE):
                    source = cls(data[len(bom) :].decode(encoding), encoding, bom)
                    if source.encode(source.text) == data:
                        return source
        bom = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
        return cls(data[len(bom) :].decode("latin-1"), "latin-1", bom)

    def encode(self, text: str) -> bytes:
        return self.bom + text.encode(self.encoding)


def is_binary(data: bytes, *, allow_utf16: bool = True) -> bool:
    """Whether it holds a NUL character. Code that works on lines of bytes cannot allow UTF-16."""
    return b"\0" in data and not (allow_utf16 and "\0" not in DecodedFile.of(data).text)


def decode(data: bytes) -> str:
    """The text, whatever its encoding, with `\\n` line ends."""
    return with_newlines(DecodedFile.of(data).text)


def text_of(file: File | None) -> str:
    """Empty for anything that is not a text file."""
    return "" if file is None or file.kind == "symlink" or is_binary(file.data) else decode(file.data)


def split_lines(text: str) -> list[str]:
    """Each line with its end."""
    return _LINE.findall(text)


def with_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
