"""Syntax errors that no later version of a language can make valid.

A grammar also rejects syntax that is newer than itself. New syntax adds words and clauses, but it never
leaves a bracket or a string open, or an operator with nothing after it. Only such errors count here.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tree_sitter import Node

from tether_tui.judge.languages.code import Code, first_line, last_line, text_of
from tether_tui.judge.languages.language import SyntaxProblem

_CLOSERS = {"(": ")", "[": "]", "{": "}", "${": "}", "{|": "|}"}
_QUOTES = ('"', "'", "`", "string_start")
# `*`, `/`, `%`, `>`, `!` and `?` are left out, since each can also end something.
_NEEDS_OPERAND = re.compile(r"[-+*/<:!]?=|[=!]==?|&&|\|\||[-+.]|[=-]>")
_NO_OPERAND = re.compile(r"[)\]};,=]|[=!]==?|&&|\|\||")
_NEEDS_NAME = ("const", "let", "var", "def", "func", "fn", "function", "class", "return")
_PROSE_WORDS = 5


def certain_problem(code: Code) -> SyntaxProblem | None:
    problem = code.syntax_problem
    if problem is None or not code.root.has_error:
        return problem
    tokens = list(_tokens(code))
    found = _fence(code) or _open_string(tokens) or _unmatched_bracket(tokens) or _misplaced(code, tokens)
    # A compiler words it better, and knows the errors that only its language has.
    if code.language.compiler:
        line = "".join(code.text.split("\n")[problem.line - 1 : problem.line]).rstrip()
        if found or re.search("indent|expected ':'", problem.message) or line.endswith(tuple("+-*/%=.")):
            return problem
    return found


def _tokens(code: Code) -> Iterator[Node]:
    """In the order of the text. A string with no error in it is one token, and comments are none."""
    pending = [code.root]
    while pending:
        node = pending.pop()
        if node.type in code.language.comments:
            continue
        if node.child_count and (node.has_error or node.type not in code.language.strings):
            pending += reversed(node.children)
        else:
            yield node


def _fence(code: Code) -> SyntaxProblem | None:
    return SyntaxProblem(1, "a Markdown fence is not code") if code.text.lstrip().startswith("```") else None


def _open_string(tokens: Sequence[Node]) -> SyntaxProblem | None:
    for quote in _QUOTES:
        found = [token for token in tokens if token.type in (quote, quote.replace("start", "end"))]
        if len(present := [token for token in found if not token.is_missing]) % 2:
            return SyntaxProblem(first_line(present[0]), "a string is never closed")
    return None


def _unmatched_bracket(tokens: Sequence[Node]) -> SyntaxProblem | None:
    opened: list[Node] = []
    for token in (token for token in tokens if not token.is_missing):
        if token.type in _CLOSERS:
            opened.append(token)
        elif token.type in _CLOSERS.values():
            if not opened:
                return SyntaxProblem(first_line(token), f"`{token.type}` closes nothing")
            if _CLOSERS[opened[-1].type] != token.type:
                break
            opened.pop()
    return SyntaxProblem(first_line(opened[-1]), f"`{opened[-1].type}` is never closed") if opened else None


def _misplaced(code: Code, tokens: Sequence[Node]) -> SyntaxProblem | None:
    """Looks only on the lines that the grammar rejects, since a macro may hold any tokens."""
    rejected = {line for node in _errors(code.root) for line in range(first_line(node), last_line(node) + 2)}
    present = [token for token in tokens if not token.is_missing]
    words = 0
    for token, following in pairwise([*present, None]):
        if token is None or first_line(token) not in rejected:
            continue
        text, after = text_of(token), text_of(following)
        same_line = following is not None and first_line(following) == last_line(token)
        words = words + 1 if same_line and token.type == "identifier" and after.isalpha() else 0
        needs_operand = _NEEDS_OPERAND.fullmatch(text) or (text in _NEEDS_NAME and after == "=")
        if needs_operand and _NO_OPERAND.fullmatch(after):
            return SyntaxProblem(first_line(token), f"something is missing after `{text}`")
        if words >= _PROSE_WORDS:
            return SyntaxProblem(first_line(token), "this is text, not code")
    return None


def _errors(root: Node) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if node.is_error or node.is_missing:
            yield node
        else:
            pending += (child for child in node.children if child.has_error)
