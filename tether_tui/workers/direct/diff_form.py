"""Holding a small model to a diff of one real line, on the servers that allow it.

Left alone, it mostly writes diffs that do not apply. Allowed several lines, it rambles.
"""

import json
from collections.abc import Sequence

from tether_tui.workers.direct.excerpt import Excerpt

MOST_ADDED = 5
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
    lines = dict.fromkeys(_quoted(excerpt.lines[number].strip()) for number in first_lines)
    rules = [
        # A model ends a hunk with a fence or with a line of context, of which only the spaces get through.
        rf'root ::= {opening}[ \t]{{0,60}} old "\n" new{{1,{MOST_ADDED}}} ("```" | " "{{1,60}})',
        f"old ::= {' | '.join(lines)}",
        r'new ::= "+" [^\n]{0,200} "\n"',
    ]
    return "\n".join(rules)


def is_over(reply: str) -> bool:
    """Whether a begun diff has got to the spaces that end it, which a model writes slowly."""
    last = reply.rpartition("\n")[2]
    return _DIFF in reply and "\n+" in reply and last.isspace()


def _quoted(text: str) -> str:
    """GBNF has the escapes of JSON, except for these two."""
    return json.dumps(text.replace("\f", " ").replace("\b", " "), ensure_ascii=False)
