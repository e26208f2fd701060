"""The Markdown that models write, drawn a line at a time.

A full parser would read the whole reply again for each token, and would hide what it takes for HTML or
a link, which in a debugger is often the very thing to see. Here only the marks of emphasis and code go.
"""

import re
from functools import lru_cache

from tether_tui.report.text.lines import Line, Span, hang, source_lines, underlay
from tether_tui.report.text.syntax import highlight

_FENCE = re.compile(r"\s{0,8}(`{3,}|~{3,})\s*([\w+#-]*)[^`]*")
_HEADING = re.compile(r"#{1,6} +(.*)")
_ITEM = re.compile(r"( {0,12})([-*+]|\d{1,3}[.)]) +(.*)")
_INLINE = re.compile(
    r"`(?P<code>[^`]{1,200})`"
    r"|(?<![\w*])\*\*(?P<bold>[^*\s][^*]{0,200})(?<!\s)\*\*(?![\w*])"
    r"|(?<![\w*)])\*(?P<italic>[^*\s][^*]{0,200})(?<![\s(])\*(?![\w*(])"
)
_CODE_RULE: Line = (("▏ ", "faint"),)


def markdown(text: str, width: int) -> list[Line]:
    rows: list[Line] = []
    fence, language = "", ""
    code: list[str] = []
    for source in source_lines(text.strip("\n").rstrip()):
        if fence and source.strip().startswith(fence):
            rows += _code("\n".join(code), language, width)
            fence, code = "", []
        elif fence:
            code.append(source)
        elif opening := _FENCE.fullmatch(source[:200]):
            fence, language = opening.groups()
        else:
            rows += _paragraph(source, width)
    # A fence that is still open is coloured line by line, so that only its last line is new work.
    return rows + [row for source in code for row in _code(source, language, width)]


@lru_cache(1024)
def _code(code: str, language: str, width: int) -> tuple[Line, ...]:
    lines = highlight(code, language)
    return tuple(row for line in lines for row in hang(_CODE_RULE, line, width))


@lru_cache(1024)
def _paragraph(source: str, width: int) -> tuple[Line, ...]:
    lead: Line
    if heading := _HEADING.fullmatch(source):
        lead, line = (), underlay(_inline(heading[1]), "heading")
    elif item := _ITEM.fullmatch(source):
        bullet = item[2] if item[2][0].isdigit() else "•"
        lead, line = ((f"{item[1]}{bullet} ", "accent"),), _inline(item[3])
    elif source.startswith("> "):
        lead, line = _CODE_RULE, underlay(_inline(source[2:]), "muted")
    else:
        lead, line = (), _inline(source)
    return tuple(hang(lead, line, width))


def _inline(source: str) -> Line:
    spans: list[Span] = []
    position = 0
    for match in _INLINE.finditer(source):
        role = str(match.lastgroup)
        spans += [(source[position : match.start()], ""), (match[role], role)]
        position = match.end()
    return (*spans, (source[position:], ""))
