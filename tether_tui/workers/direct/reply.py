"""Finding the code in a reply, and noticing when it is over."""

import re
import textwrap

from tether_tui.workers.direct.source import CodeFile, statements

_FENCE = re.compile(r"^[ \t]*```.*$", re.MULTILINE)
_CODE_START = re.compile(
    r"(async|def|class|import|from|export|function|const|package|func|use|pub|fn|impl) |@|#\["
)
# After the function, at the margin: the examples and explanations on which small models spend their time.
_AFTERTHOUGHT = re.compile(
    r"^(?:print\(|console\.log\(|assert |if __name__|(?:def|func|fn) (?:[Tt]est|check|main)"
    r"|#\[(?:cfg\()?test|(?:describe|it|test)\(|(?:#|//) *(?:[Tt]est|[Ee]xample))",
    re.MULTILINE,
)
MOST_TRIMS = 30


def code_blocks(reply: str) -> list[str]:
    """The fenced blocks, an unclosed last one included; or else the whole reply."""
    pieces = _FENCE.split(reply)
    blocks = [piece.strip("\n") for piece in pieces[1::2] if piece.strip()]
    return blocks or [pieces[0].strip("\n")]


def code_in(block: str, path: str, wrapper: str) -> CodeFile | None:
    """As much of the block as parses in the language of `path`, without the prose around it."""
    lines = textwrap.dedent(block).split("\n")
    code_like = (i for i, line in enumerate(lines) if _CODE_START.match(line))
    for start in dict.fromkeys((0, next(code_like, 0))):
        margins = [i for i in range(start + 1, len(lines)) if lines[i][:1].strip()]
        for end in [len(lines), *reversed(margins[-MOST_TRIMS:])]:
            code = CodeFile(path, wrapper % "\n".join(lines[start:end]) + "\n")
            if code.module and code.parses and statements(code.module.root):
                return code
    return None


def find_definition(reply: str, function: str) -> int:
    """Where the reply begins to define the function, or -1."""
    name = re.escape(function)
    after_keyword = rf"\b(?:def|fn|function\*?|const|let|var|func(?: \(.*?\))?) {name}\b"
    as_method = rf"^[ \t]*(?:\w+[ .])*{name} *[(<:=].*\{{$"
    found = re.search(f"{after_keyword}|{as_method}", reply, re.MULTILINE)
    return found.start() if found else -1


def is_over(reply: str, function: str | None) -> bool:
    """Whether the code is complete and the model has gone on to something else."""
    start = find_definition(reply, function) if function else reply.find("```") + 3
    if start < (0 if function else 3):
        return False
    closing = _FENCE.search(reply, start)
    if closing and reply[closing.end() :].strip():
        return True
    return bool(function and _AFTERTHOUGHT.search(reply, start + 1))
