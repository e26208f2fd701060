"""Compile a module so that its changed functions report their calls.

The report is made from inside the function. A wrapper would add a frame and replace the function
object, and either can change how a test ends.
"""

from __future__ import annotations

import ast
import builtins

from .watch import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from importlib.machinery import SourceFileLoader
    from types import CodeType
    from typing import Any

    from .plan import ReplayPlan

    Function = ast.FunctionDef | ast.AsyncFunctionDef

# Ending in two underscores keeps the name from being mangled inside a class.
HOOK = "__tether_calls__"
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_SCOPES = (*_FUNCTIONS, ast.Lambda, ast.ClassDef)


def instrumented(plan: ReplayPlan, loader: SourceFileLoader, path: str) -> CodeType:
    source = loader.get_data(loader.path)
    watcher = vars(builtins).setdefault(HOOK, Watcher(plan))
    targets = [target for target in plan.targets if target.path == path]
    watcher.meet(loader, targets)

    tree = ast.parse(source, loader.path)
    by_line = {target.line: target.number for target in targets if not target.rebound}
    for node in ast.walk(tree):
        if isinstance(node, _FUNCTIONS) and first_line(node) in by_line:
            _watch(node, by_line[first_line(node)])
    for target in targets:
        if target.rebound:
            tree.body.append(_statement(f"{HOOK}.stand_in({target.number}, globals())", tree.body[-1]))
    # Through the loader, where the probe adds marks of its own.
    return loader.source_to_code(tree, loader.path)


def first_line(function: Function) -> int:
    """The line that the function's code object gives as its first."""
    return min(node.lineno for node in (function, *function.decorator_list))


def _watch(function: Function, number: int) -> None:
    start = 0 if ast.get_docstring(function) is None else 1
    arguments = f"{number}, {_arguments(function.args)}"
    nodes = list(_own_nodes(function))
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes):
        function.body.insert(start, _statement(f"{HOOK}.generator({arguments})", function))
        return
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            report = _statement(f"{HOOK}.returned()", node).value
            report.args = [node.value]
            node.value = report
    block = _statement(f"with {HOOK}.call({arguments}): pass", function)
    block.body = function.body[start:] or block.body
    function.body[start:] = [block]


def _arguments(signature: ast.arguments) -> str:
    """Source for the list and the dict with which the same call can be made again."""
    positional = [argument.arg for argument in (*signature.posonlyargs, *signature.args)]
    keywords = [f"{argument.arg!r}: {argument.arg}" for argument in signature.kwonlyargs]
    if signature.vararg:
        positional.append(f"*{signature.vararg.arg}")
    if signature.kwarg:
        keywords.append(f"**{signature.kwarg.arg}")
    return f"[{', '.join(positional)}], {{{', '.join(keywords)}}}"


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    for node in ast.iter_child_nodes(parent):
        if not isinstance(node, _SCOPES):
            yield node
            yield from _own_nodes(node)


def _statement(source: str, place: ast.stmt) -> Any:
    """A statement that lies on the first line of `place`, so that no line number is new or moved."""
    statement = ast.parse(source).body[0]
    for node in ast.walk(statement):
        if hasattr(node, "lineno"):
            vars(node).update(lineno=place.lineno, end_lineno=place.lineno, col_offset=0, end_col_offset=0)
    return statement
