"""The parts of source files that the direct strategy can ask to have rewritten."""

import ast
import textwrap
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

Function = ast.FunctionDef | ast.AsyncFunctionDef


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def names_in(node: ast.AST) -> set[str]:
    """Every name and attribute that the code mentions."""
    found = (child for child in ast.walk(node) if isinstance(child, ast.Name | ast.Attribute))
    return {child.id if isinstance(child, ast.Name) else child.attr for child in found}


def first_line(node: ast.stmt) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def functions_in(
    body: list[ast.stmt], owner: ast.ClassDef | None = None
) -> Iterator[tuple[Function, ast.ClassDef | None]]:
    """Functions and methods, with their class. A nested function is part of the one around it."""
    for node in body:
        if isinstance(node, Function):
            yield node, owner
        elif isinstance(node, ast.ClassDef):
            yield from functions_in(node.body, node)
        elif isinstance(node, ast.If | ast.Try):
            yield from functions_in([*node.body, *node.orelse], owner)


@dataclass(frozen=True)
class CodeFile:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def module(self) -> ast.Module | None:
        """None for a file that is not Python, or does not parse."""
        return parse(self.text) if self.path.endswith(".py") else None

    @cached_property
    def units(self) -> list["Unit"]:
        found = functions_in(self.module.body) if self.module else ()
        return [Unit(self, node.lineno, last_line(node), node, owner) for node, owner in found]

    @cached_property
    def constants(self) -> list[ast.stmt]:
        """Assignments outside every function."""
        body = self.module.body if self.module else []
        body = [*body, *(child for node in body if isinstance(node, ast.ClassDef) for child in node.body)]
        return [node for node in body if isinstance(node, ast.Assign | ast.AnnAssign) and node.value]

    def code_of(self, node: ast.stmt) -> str:
        return textwrap.dedent("\n".join(self.lines[first_line(node) - 1 : last_line(node)]))


@dataclass(frozen=True)
class Unit:
    """A function, or else a run of lines: a short file, or the part of a long one around a failure."""

    source: CodeFile
    start: int
    end: int
    function: Function | None = None
    owner: ast.ClassDef | None = None

    @property
    def name(self) -> str:
        if self.function is None:
            return self.source.path
        return f"{self.owner.name}.{self.function.name}" if self.owner else self.function.name

    @property
    def key(self) -> tuple[str, str]:
        """Stays the same when lines move."""
        return self.source.path, self.name

    @property
    def lines(self) -> list[str]:
        return self.source.lines[self.start - 1 : self.end]

    @property
    def whole_file(self) -> bool:
        return self.function is None and self.end - self.start + 1 == len(self.source.lines)
