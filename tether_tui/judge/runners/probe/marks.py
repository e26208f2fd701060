"""The changes to a module's syntax tree that `rewrite` makes."""

from __future__ import annotations

import ast
from typing import Any


def is_markable(node: ast.AST) -> bool:
    """Docstrings and `__future__` imports must stay first, and declarations do not run."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.ImportFrom):
        return node.module != "__future__"
    return isinstance(node, ast.stmt) and not isinstance(node, (ast.Global, ast.Nonlocal))


def mark_source(source: Any, filename: str, path: str, waiting: set[tuple[str, int]]) -> ast.AST:
    """`waiting` holds the statements not yet reached; results still to be examined join it, negated."""
    tree = source if isinstance(source, ast.AST) else ast.parse(source, filename)
    changed = {line for where, line in waiting if where == path}
    for node in list(ast.walk(tree)):
        if isinstance(node, (ast.Return, ast.Yield)) and node.value:
            waiting.add((path, -node.lineno))
            node.value = _examined(node.value, path, node.lineno)
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            if isinstance(block, list):
                block[:] = [new for old in block for new in _with_mark(old, path, changed)]
    return tree


def _with_mark(statement: Any, path: str, changed: set[int]) -> list[Any]:
    if not is_markable(statement) or statement.lineno not in changed:
        return [statement]
    key = f"{path!r}, {statement.lineno}"
    line = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return [_parsed(f"if ({key}) in __tether__.waiting: __tether__.reach({key})", line), statement]


def _examined(value: ast.expr, path: str, line: int) -> Any:
    code = f"__tether__.result({path!r}, {line}, 0) if {path, -line} in __tether__.waiting else 0"
    choice = _parsed(code, line).value
    choice.body.args[2] = choice.orelse = value
    return choice


def mark_assertions(source: bytes, filename: str) -> ast.AST:
    tree = ast.parse(source, filename)
    for node in ast.walk(tree):
        if isinstance(node, ast.Assert) and isinstance(node.test, ast.Compare):
            test = node.test
            if len(test.ops) == 1 and isinstance(test.ops[0], ast.Eq):
                call = _parsed("__tether__.equal()", node.lineno).value
                call.args = [test.left, test.comparators[0]]
                node.test = call
    return tree


def _parsed(code: str, line: int) -> Any:
    statement = ast.parse(code).body[0]
    for node in ast.walk(statement):
        if "lineno" in node._attributes:
            vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return statement
