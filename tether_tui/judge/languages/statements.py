"""Statements: the lines that each one takes up, and which of them do nothing when they run."""

from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.judge.languages.code import Code, first_line, last_line, walk

_BLOCKS = frozenset({"module", "program", "source_file", "block", "statement_block", "statement_list"})
_NOT_STATEMENTS = frozenset({"case_clause", "statement_list", "line_continuation"})
_DECLARATIONS = frozenset({"global_statement", "nonlocal_statement", "future_import_statement"})
_CONSTANTS = frozenset({"string", "concatenated_string", "ellipsis", "integer", "none"})


def statement_starts(code: Code, lines: set[int]) -> dict[int, int]:
    """Each line that can run, of the statements on `lines`, with the line on which its statement starts."""
    starts: dict[int, int] = {}
    for node in nodes_on(code.root, lines):
        if node.type != "except_clause" and not (is_statement(node) and _runs(node)):
            continue
        inner = next((each for each in walk(node) if each != node and is_statement(each)), None)
        if node.type == "except_clause":
            if inner and _runs(inner):
                starts |= dict.fromkeys(range(first_line(node), first_line(inner)), first_line(inner))
        else:
            start, end = first_line(node), first_line(inner) if inner else last_line(node) + 1
            starts |= dict.fromkeys(range(start, max(end, start + 1)), start)
    return starts


def nodes_on(root: Node, lines: set[int]) -> Iterator[Node]:
    """Each piece of code with a part on these lines. Comments and docstrings are not code."""
    pending = [root]
    while pending:
        node = pending.pop()
        if not lines.isdisjoint(lines_of(node)) and (
            node.is_error or not (node.is_extra or is_docstring(node))
        ):
            yield node
            pending += reversed(node.named_children)


def lines_of(node: Node) -> range:
    return range(first_line(node), last_line(node) + 1)


def is_statement(node: Node) -> bool:
    if (
        node.type == "decorated_definition"
        or node.type in _NOT_STATEMENTS
        or node.is_extra
        or not node.parent
    ):
        return False
    is_decorated = node.parent.type == "decorated_definition" and node.type != "decorator"
    return node.parent.type in _BLOCKS or node.type == "elif_clause" or is_decorated


def is_docstring(node: Node) -> bool:
    """Also any other constant that is a statement by itself."""
    return node.type == "expression_statement" and node.named_children[0].type in _CONSTANTS


def _runs(node: Node) -> bool:
    return node.type not in _DECLARATIONS and not is_docstring(node)
