"""Helpers for text that came from a model, a test or a file, none of which is trusted."""

import re
from collections.abc import Sequence

# Each branch stops at the next escape byte, which keeps the search linear on hostile input.
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|[ -/]*[0-~])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DENSE = re.compile(r"[A-Za-z]{1,6}|[!-/:-@\[-`{-~]{1,3}|\n|\S")
_IMPORT = re.compile(r"\b(?:import|from|require|include|mod|use)\b")


def printable(text: str) -> str:
    """`text` with nothing that a terminal would act on. Newlines and tabs stay."""
    text = _ESCAPES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str, limit: int = 80) -> str:
    """A printable single line of at most `limit` characters."""
    return exact_line(" ".join(printable(text.lstrip()[: limit * 8]).split()), limit)


def exact_line(text: str, limit: int) -> str:
    """As `one_line`, but the spaces within each line stay. In a value, they may be what is wrong."""
    lines = printable(text.lstrip()[: limit * 8]).split("\n")
    line = " ".join(filter(None, map(str.strip, lines)))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """The head and the tail of `text`, about `limit` characters in all, with the gap marked."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[len(text) - half :]}"


def estimate_tokens(text: str) -> int:
    """A count on the high side. Code runs at three to four bytes a token, but each digit can be one."""
    return max((len(text.encode("utf-8", "replace")) + 2) // 3, len(_DENSE.findall(text)))


def clip_tokens(text: str, tokens: int) -> str:
    """`clip`, with the limit in tokens."""
    limit = tokens * 3
    while estimate_tokens(clipped := clip(text, limit)) > tokens and limit > 40:
        limit = limit * 3 // 4
    return clipped


def file_names_in(text: str) -> set[str]:
    """Every word that may name a file, without its folders or the full stop after it."""
    return set(re.findall(r"[\w.-]*\w", text))


def import_lines(text: str) -> str:
    """Every line that may bring in another file, in any language. Some will be prose."""
    return "\n".join(filter(_IMPORT.search, text.split("\n")))


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def and_more(count: int) -> str:
    """The end of a list that leaves out `count` items."""
    return f"and {count:,} more"


def name_some(names: Sequence[str], shown: int = 3) -> str:
    """The first few names on one line, and the number of the others."""
    named = ", ".join(one_line(name, 100) for name in names[:shown])
    return f"{named} {and_more(len(names) - shown)}" if len(names) > shown else named


def dollars(cost: float) -> str:
    """Small amounts get more digits, so that a cheap session does not show as free."""
    digits = 2 if cost >= 0.995 or not cost else 3 if cost >= 0.01 else 4
    return f"${cost and max(cost, 0.0001):,.{digits}f}"
