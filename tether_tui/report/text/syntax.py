"""Syntax highlighting. pygments is imported on first use, which is after the first frame."""

from __future__ import annotations

from functools import cache, lru_cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from tether_tui.report.text.lines import Line, Span, source_lines

if TYPE_CHECKING:
    from pygments.lexer import Lexer

# Some lexers take quadratic time on long lines, and nobody reads those for their colours.
_LONGEST_LINE = 500
_LONGEST_TEXT = 12_000

_ROLES = {
    "Comment": "comment",
    "Generic.Deleted": "bad",
    "Generic.Inserted": "good",
    "Keyword": "keyword",
    "Literal.Number": "number",
    "Literal.String": "string",
    "Name.Builtin": "builtin",
    "Name.Class": "function",
    "Name.Decorator": "function",
    "Name.Exception": "builtin",
    "Name.Function": "function",
    "Name.Tag": "function",
    "Operator.Word": "keyword",
}


def language_of(path: str) -> str:
    """The language of a file, or "" if it is unknown."""
    name = PurePosixPath(path)
    return _languages().get(name.name) or _languages().get(f"*{name.suffix.lower()}", "")


@lru_cache(1024)
def highlight(code: str, language: str) -> tuple[Line, ...]:
    """One line for each line of untrusted `code`."""
    sources = source_lines(code)
    lexer = _lexer(language.lower()) if language else None
    if lexer is None or len(code) > _LONGEST_TEXT or max(map(len, sources)) > _LONGEST_LINE:
        return tuple(((source, ""),) for source in sources)
    lines: list[list[Span]] = [[]]
    for _, token, text in lexer.get_tokens_unprocessed("\n".join(sources) + "\n"):
        role = _role(str(token))
        for number, part in enumerate(text.split("\n")):
            if number:
                lines.append([])
            if lines[-1] and lines[-1][-1][1] == role:
                part = lines[-1].pop()[0] + part
            lines[-1].append((part, role))
    if ["".join(text for text, _ in line) for line in lines[:-1]] != sources:
        return highlight(code, "")  # A few lexers drop what they do not understand.
    return tuple(tuple(line) for line in lines[:-1])


@cache
def _languages() -> dict[str, str]:
    """File patterns and their languages. pygments's own search loads plug-ins, which takes many frames."""
    from pygments.lexers import get_all_lexers

    languages: dict[str, str] = {}
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns if aliases else ():
            if pattern not in languages or pattern.removeprefix("*.") in aliases:
                languages[pattern] = aliases[0]
    return languages


@lru_cache(64)
def _lexer(language: str) -> Lexer | None:
    from pygments.lexers import get_all_lexers, get_lexer_by_name

    known = any(language in aliases for _, aliases, _, _ in get_all_lexers(plugins=False))
    return get_lexer_by_name(language) if known else None


@cache
def _role(token: str) -> str:
    name = token.removeprefix("Token.")
    while name and name not in _ROLES:
        name = name.rpartition(".")[0]
    return _ROLES.get(name, "")
