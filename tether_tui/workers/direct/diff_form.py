"""Holding a small model to a diff that really changes one real line, on the servers that allow it.

Left alone, it mostly writes diffs that do not apply, or that give a line back as it was.
"""

import json
import re
from collections.abc import Collection, Mapping, Sequence

from tether_tui.workers.direct.excerpt import Excerpt
from tether_tui.workers.direct.source import indent_of

MOST_ADDED = 5
LONGEST_LINE = 160
SPARE_MARGIN = 9
_DIFF = "```diff\n-"
_CAUSE = "The cause is"
_SENTENCE = r'([^.`\n] | "`" [^`\n]+ "`"){10,200} "."? "\n"{1,2}'
_COMMENT = re.compile(r"\s+(#|//)( [^\"']*)?$")
_OPENS = (":", "{", "(", "[")
_COMMON_RULES = (
    rf'rest ::= ([^ \n] | " "+ [^ #\n]){{0,{LONGEST_LINE}}}',
    r'extension ::= ("." [a-z_] | "[" | " " ("and" | "or" | "if" | "&&" | "||" | [-+*]) " ") rest',
    r'eol ::= (" "+ "#")? "\n"',  # A comment is slow to write, and would be dropped.
    rf'more ::= (eol "+" margin [^ \t#\n] rest){{0,{MOST_ADDED - 1}}}',
    # A model ends a hunk with a fence or with a line of context, of which only the spaces get through.
    r'end ::= eol? "```" | eol " "{1,24}',
)


def beginning(*, cause_first: bool) -> str:
    return _CAUSE if cause_first else _DIFF


def grammar(excerpt: Excerpt, tried: Mapping[int, Sequence[str]], *, cause_first: bool) -> str:
    """What may follow the beginning, in llama.cpp's GBNF.

    `tried` has the lines that may be changed, each with what earlier replies put in its place.
    Text that a grammar forces is written in odd tokens, which derail a small model, so it forces little.
    """
    opening = f"{_SENTENCE} {_quoted(_DIFF)} " if cause_first else ""
    changes = [_change_of(excerpt.lines[number].strip(), earlier) for number, earlier in tried.items()]
    root = f"root ::= {opening}margin ({' | '.join(dict.fromkeys(changes))}) end"
    # A model that may not write the line that it wants goes on with spaces, for as long as it is let.
    deepest = max((len(indent_of(line)) for line in excerpt.lines.values()), default=0)
    margin = rf"margin ::= [ \t]{{0,{deepest + SPARE_MARGIN}}}"
    return "\n".join([root, margin, *_COMMON_RULES])


def _change_of(line: str, earlier: Sequence[str]) -> str:
    """A line that opens a block or a bracket gives way to one line of its kind, since the rest follows it."""
    known = [_COMMENT.sub("", each.strip()) for each in (line, *earlier)]
    opens = known[0].endswith(_OPENS)
    first_word = re.match(r"\W*\w+ ", known[0])
    keyword = first_word[0] if opens and first_word else ""

    texts = {each.removeprefix(keyword).rstrip(":{([,; ") for each in known if len(each) <= LONGEST_LINE}
    new_line = f"{_quoted(keyword)} {_other_than(texts, may_end=False)}"
    return rf'{_quoted(line)} "\n+" margin {new_line}' + ("" if opens else " more")


def _other_than(texts: Collection[str], *, may_end: bool = True) -> str:
    """The rest of a line that is none of `texts`. Where one of them ends, only code may go on."""
    firsts = "".join(sorted({text[:1] for text in texts}))
    ways = [
        f"{_quoted(first)} {_other_than({text[1:] for text in texts if text.startswith(first)})}"
        for first in firsts
    ]

    if "" in texts and may_end:
        ways.append("extension")
    else:
        space = '" "? ' if may_end and " " not in firsts else ""
        ways.append(f"{space}{_none_of(firsts)} rest")
        if may_end:
            ways.append('""')
    return f"({' | '.join(ways)})"


def _none_of(characters: str) -> str:
    """Nor a space, a comment or the end of the line."""
    escaped = re.sub(r"[\x00-\x1f\\\[\]^-]", lambda found: f"\\x{ord(found[0]):02x}", characters)
    return rf"[^{escaped} #\t\n]"


def _quoted(text: str) -> str:
    """GBNF has the escapes of JSON, except for these two."""
    return json.dumps(text.replace("\f", " ").replace("\b", " "), ensure_ascii=False)
