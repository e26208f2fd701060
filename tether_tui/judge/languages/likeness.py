"""Whether two pieces of code say the same, whatever their layout, quotes and comments."""

import re

from tree_sitter import Node

from tether_tui.judge.languages.code import text_of
from tether_tui.judge.languages.statements import is_docstring

_LAYOUT = frozenset({"(", ")", "{", "}", ",", ";"})
_ROWS = frozenset({"list", "tuple", "dictionary", "array", "literal_value", "array_expression"})
_BODIES = frozenset({"block", "statement_block", "statement_list"})
_QUOTES = re.compile(r"""^u(?=["'])|\\?["']""")


def tokens(*nodes: Node) -> tuple[str, ...]:
    found, pending = [], list(reversed(nodes))
    while pending:
        node = pending.pop()
        if node.is_extra or node.type in _LAYOUT or is_docstring(node):
            continue
        if _is_string(node):
            found.append('"' + _QUOTES.sub("", text_of(node)))
        elif node.child_count:
            pending += reversed(node.children)
        else:
            found.append(text_of(node))
    return tuple(found)


def extends(old: Node, new: Node) -> bool:
    """Whether `new` is `old` with only more rows in its tables, or more statements at the end of a block."""
    if tokens(old) == tokens(new):
        return True
    if old.type != new.type or not old.child_count or _is_string(old):
        return False
    olds, news = ([part for part in node.children if tokens(part)] for node in (old, new))
    rows = map(tokens, news)
    if old.type in _ROWS and all(tokens(row) in rows for row in olds):
        return True
    news = news[: len(olds)] if old.type in _BODIES else news
    return len(olds) == len(news) and all(map(extends, olds, news))


def _is_string(node: Node) -> bool:
    return node.type.endswith(("string", "string_literal"))
