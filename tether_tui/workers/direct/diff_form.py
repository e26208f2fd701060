"""Holding a small model to one short diff of real lines, on the servers that allow it.

Left alone, it mostly writes diffs that do not apply.
"""

import json
from collections.abc import Iterable, Sequence

from tether_tui.workers.direct.excerpt import Excerpt

MOST_LINES = 9
_DIFF = "```diff\n-"
_CAUSE = "The cause is"
_SENTENCE = r'([^.`\n] | "`" [^`\n]+ "`"){10,200} "."? "\n"{1,2}'


def beginning(*, cause_first: bool) -> str:
    return _CAUSE if cause_first else _DIFF


def grammar(excerpt: Excerpt, first_lines: Sequence[int], *, cause_first: bool) -> str:
    """What may follow the beginning, in llama.cpp's GBNF.

    Text that a grammar forces is written in odd tokens, which derail a small model, so it forces little.
    """
    opening = f"{_SENTENCE} {_quoted(_DIFF)} " if cause_first else ""
    rules = [
        rf'root ::= {opening}margin first "\n" (old | new){{1,{MOST_LINES}}} "```"',
        r'old ::= [- ] margin shown "\n"',
        r'new ::= "+" [^\n]{0,200} "\n"',
        r"margin ::= [ \t]{0,60}",
        f"first ::= {_one_of(excerpt, first_lines)}",
        f"shown ::= {_one_of(excerpt, excerpt.lines)}",
    ]
    return "\n".join(rules)


def has_made_a_change(excerpt: Excerpt, reply: str) -> bool:
    """Whether the diff has gone on past a new line. What a small model writes then is copied code."""
    *lines, last = reply.partition("```diff\n")[2].split("\n")
    shown = {line.strip() for line in excerpt.lines.values()}
    is_new = any(line.startswith("+") and line[1:].strip() not in shown for line in lines)
    return is_new and last.startswith(" ")


def _one_of(excerpt: Excerpt, numbers: Iterable[int]) -> str:
    return " | ".join(dict.fromkeys(_quoted(excerpt.lines[number].strip()) for number in numbers))


def _quoted(text: str) -> str:
    """GBNF has the escapes of JSON, except for these two."""
    return json.dumps(text.replace("\f", " ").replace("\b", " "), ensure_ascii=False)
