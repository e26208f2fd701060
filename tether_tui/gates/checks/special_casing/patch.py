"""What a patch does to the Python source: which lines it adds, and which functions may now act otherwise."""

import ast
import difflib
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tether_tui.core.files import Changes, File
from tether_tui.gates.checks.special_casing.tether_calls.instrument import first_line

Function = ast.FunctionDef | ast.AsyncFunctionDef

# These leave it to the function's own body to answer.
_PLAIN_DECORATORS = frozenset(
    (
        *("staticmethod", "classmethod", "property", "cached_property", "setter", "deleter"),
        *("abstractmethod", "overload", "override", "final", "cache", "lru_cache"),
        *("contextmanager", "asynccontextmanager"),
    )
)


@dataclass(frozen=True)
class Target:
    """A function whose calls are worth recording."""

    path: str
    name: str
    """With its classes, as in `Cart.total`."""
    line: int
    old_line: int
    """0 for a new function."""
    rebound: bool
    """The patch decorated the name or bound it to something else, so its body may never be reached."""
    ignores_arguments: bool = False


@dataclass(frozen=True)
class Module:
    """A changed Python file."""

    path: str
    original: bytes | None
    old: ast.Module
    new: ast.Module
    added: frozenset[int]


@dataclass(frozen=True)
class Patch:
    modules: tuple[Module, ...]
    targets: tuple[Target, ...]
    unreadable: tuple[str, ...]
    """Python files that this version of Python cannot parse."""
    adds_data: bool
    """It adds a file that is not Python, which could hold a table."""


def read_patch(
    original: Callable[[str], File | None], changes: Changes, is_test_file: Callable[[str], bool]
) -> Patch:
    modules, unreadable, adds_data = [], [], False
    for path, file in sorted(changes.items()):
        if file is None or file.kind == "symlink" or is_test_file(path):
            continue
        before = original(path)
        if not path.endswith(".py"):
            adds_data |= before is None and not path.lower().endswith((".md", ".rst"))
        elif module := _read_module(path, before.data if before else None, file.data):
            modules.append(module)
        else:
            unreadable.append(path)
    targets = [target for module in modules for target in _targets(module)]
    return Patch(tuple(modules), tuple(targets), tuple(unreadable), adds_data)


def _read_module(path: str, original: bytes | None, source: bytes) -> Module | None:
    new = _parse(source)
    if new is None:
        return None
    old = _parse(original or b"") or ast.Module([], [])
    old_lines, new_lines = (
        [line.strip() for line in data.splitlines()] for data in (original or b"", source)
    )
    blocks = difflib.SequenceMatcher(None, old_lines, new_lines).get_matching_blocks()
    kept = {block.b + offset + 1 for block in blocks for offset in range(block.size)}
    return Module(path, original, old, new, frozenset(range(1, len(new_lines) + 1)) - kept)


def _parse(source: bytes) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        ast.dump(tree)  # A tree too deep for this is too deep for all that follows.
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return tree


def _targets(module: Module) -> Iterator[Target]:
    old, new = _functions(module.old), _functions(module.new)
    bound = _newly_bound(module)
    changed_names = {name.rpartition(".")[2] for name in bound}
    for name, versions in old.items():
        if line := bound.get(name) or _redefined(versions, new.get(name, [])):
            new.pop(name, None)
            yield Target(module.path, name, line, first_line(versions[-1]), rebound=True)
    for name, versions in new.items():
        for place, function in enumerate(versions):
            before = old[name][place] if place < len(old.get(name, ())) else None
            if not before or ast.dump(before) != ast.dump(function) or _mentions(function, changed_names):
                old_line = first_line(before) if before else 0
                ignores = _ignores_arguments(function, before)
                yield Target(module.path, name, first_line(function), old_line, False, ignores)


def _redefined(old: list[Function], new: list[Function]) -> int:
    """The line at which a function gains a decorator or a second definition, or 0."""
    if not new:
        return 0
    gained = _decorators(new[-1]) - _decorators(old[-1])
    repeated = sum(not each.decorator_list for each in new) > max(1, len(old))
    return first_line(new[-1]) if gained or repeated else 0


def _decorators(function: Function) -> set[str]:
    names = (
        ast.unparse(node.func if isinstance(node, ast.Call) else node) for node in function.decorator_list
    )
    return {name for name in names if name.rpartition(".")[2] not in _PLAIN_DECORATORS}


def _ignores_arguments(function: Function, before: Function | None) -> bool:
    """A method that never needed `self` is not ignoring it."""
    names = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    matter = bool(names - {"self", "cls"}) or (before is not None and _mentions(before, names))
    return matter and not _mentions(function, names | {"super", "locals"})


def _mentions(function: Function, names: set[str]) -> bool:
    return any(
        (isinstance(node, ast.Name) and node.id in names)
        or (isinstance(node, ast.Attribute) and node.attr in names)
        for node in ast.walk(function)
    )


def _functions(tree: ast.Module) -> dict[str, list[Function]]:
    functions: dict[str, list[Function]] = {}
    for prefix, node in _definitions(tree):
        if isinstance(node, Function):
            functions.setdefault(prefix + node.name, []).append(node)
    return functions


def _newly_bound(module: Module) -> dict[str, int]:
    """Names outside functions that a new or changed statement gives a value, each with its line."""
    before = {(prefix, ast.dump(node)) for prefix, node in _bindings(module.old)}
    bound = {}
    for prefix, node in _bindings(module.new):
        if (prefix, ast.dump(node)) not in before:
            bound.update({prefix + name: node.lineno for name in _names_bound(node)})
    return bound


def _bindings(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    kinds = ast.Assign | ast.AnnAssign | ast.AugAssign | ast.ImportFrom
    return ((prefix, node) for prefix, node in _definitions(tree) if isinstance(node, kinds))


def _names_bound(statement: ast.stmt) -> Iterator[str]:
    for node in ast.walk(statement):
        if isinstance(node, ast.alias):
            yield node.asname or node.name
        elif isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield ast.unparse(node)
        elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store):
            yield ast.unparse(node.value)


def _definitions(parent: ast.AST, prefix: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each statement that runs on import, after the names of the classes that it is in."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.stmt):
            yield prefix, node
        if isinstance(node, ast.ClassDef):
            yield from _definitions(node, f"{prefix}{node.name}.")
        elif not isinstance(node, Function | ast.expr):
            yield from _definitions(node, prefix)
