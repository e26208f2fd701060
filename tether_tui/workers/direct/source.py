"""The parts of source files that the direct strategy can ask to have rewritten."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from tree_sitter import Node

from tether_tui.judge.languages.code import Code, Definition, first_line, last_line, names_in, parse, text_of
from tether_tui.judge.languages.language import Editing

_ABOVE_DEFINITION = re.compile(r"\s*(#(?!!)|@|//|/\*|\*)")
_COMMENT_MARKS = re.compile(r"^\s*(?:(?:#\[|@(?!\w+ )).*|//+!?|/\*+|\*(?!/)) ?|\*/\s*$")


@dataclass(frozen=True)
class CodeFile:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def module(self) -> Code | None:
        """None for a file in no known language, or one that its language's own compiler refuses.

        With no compiler to ask, an error may only be syntax that is newer than the grammar.
        """
        code = parse(self.path, self.text)
        if code is None or code.language.editing is None:
            return None
        return None if code.language.compiler and code.syntax_problem else code

    @property
    def parses(self) -> bool:
        return self.module is not None and not self.module.syntax_problem

    @property
    def editing(self) -> Editing:
        assert self.module and self.module.language.editing
        return self.module.language.editing

    @cached_property
    def units(self) -> list["Function"]:
        found = self.module.functions if self.module else ()
        return [Function(self, each.start, each.end, each) for each in found if not each.node.has_error]

    @cached_property
    def constants(self) -> list[Definition]:
        """Without JavaScript's imports that are written as constants."""
        found = (each for each in self.module.definitions if each.kind == "constant") if self.module else ()
        return [each for each in found if "require(" not in self.lines[each.start - 1]]

    def function_around(self, line: int) -> "Function | None":
        """The named function that holds the line, or else the innermost callback that does."""
        if named := [unit for unit in self.units if unit.start <= line <= unit.end]:
            return named[0]
        for node in reversed(self.module.nodes(*self.module.language.functions) if self.module else ()):
            if (start := first_line(node)) <= line <= (end := last_line(node)):
                return Function(self, start, end, Definition("function", "", "", start, end, node))
        return None

    def statement_at(self, line: int) -> tuple[int, int]:
        """The first and last lines of the innermost statement that holds the start of this line."""
        point = (line - 1, len(indent_of("".join(self.lines[line - 1 : line]))))
        node = self.module.root.descendant_for_point_range(point, point) if self.module else None
        while node and node.parent and not node.parent.type.endswith(("block", "statement_list")):
            node = node.parent
        return (first_line(node), last_line(node)) if node and node.parent else (line, line)

    def start_with_comments(self, line: int) -> int:
        """The first of the comments, decorators and attributes that stand directly above the line."""
        while line > 1 and _ABOVE_DEFINITION.match(self.lines[line - 2]):
            line -= 1
        return line

    def code_of(self, node: Node) -> str:
        """The node's whole lines, moved to the margin."""
        return textwrap.dedent("\n".join(self.lines[first_line(node) - 1 : last_line(node)]))

    def between(self, start: int, end: int | None) -> str:
        """The text between two of tree-sitter's offsets, which count bytes."""
        return self.text.encode(errors="replace")[start:end].decode()


@dataclass(frozen=True)
class Unit:
    """A run of lines: a function, a constant, a short file, or a part of a long file or function."""

    source: CodeFile
    start: int
    end: int
    label: str = field(default="", kw_only=True)

    @property
    def name(self) -> str:
        return self.label or self.source.path

    @property
    def key(self) -> tuple[str, str]:
        """Stays the same when lines move."""
        return self.source.path, self.name

    @property
    def lines(self) -> list[str]:
        return self.source.lines[self.start - 1 : self.end]

    @property
    def first_body_line(self) -> int:
        return self.start

    @property
    def docstring_lines(self) -> range:
        return range(0)

    @property
    def whole_file(self) -> bool:
        return self.end - self.start + 1 == len(self.source.lines)


@dataclass(frozen=True)
class Function(Unit):
    definition: Definition

    @property
    def name(self) -> str:
        return self.definition.full_name

    @property
    def own_name(self) -> str:
        """The name by which it is called, such as `parse` for `exports.parse`."""
        return self.definition.name.rpartition(".")[2]

    @property
    def is_test(self) -> bool:
        """Whether it is under `#[test]` or `#[cfg(test)]`, as Rust's tests are in its source files."""
        node: Node | None = self.definition.node
        while node:
            above = self.source.lines[
                self.source.start_with_comments(first_line(node)) - 1 : first_line(node)
            ]
            if any(re.match(r"\s*#\[(cfg\(test\)|(\w+::)*test\b)", line) for line in above):
                return True
            node = node.parent
        return False

    @property
    def body(self) -> Node:
        return self.definition.node.child_by_field_name("body") or self.definition.node

    @property
    def first_body_line(self) -> int:
        return first_line(self.body)

    @property
    def parameters(self) -> Node | None:
        return self.definition.node.child_by_field_name("parameters")

    @cached_property
    def names(self) -> set[str]:
        """The names that its body mentions."""
        return names_in(self.body)

    @property
    def signature_end(self) -> int:
        """The offset after its signature."""
        before = (node for node in self.definition.node.children if node.end_byte <= self.body.start_byte)
        return max((node.end_byte for node in before if not node.is_extra), default=self.body.start_byte)

    @property
    def signature(self) -> str:
        node = self.definition.node
        return textwrap.dedent(self.source.between(node.start_byte - node.start_point[1], self.signature_end))

    @property
    def code_start(self) -> int:
        """The offset after its signature and its docstring."""
        docstring = None if self.source.editing.braces else docstring_in(self.body)
        return docstring.end_byte if docstring else self.signature_end

    @property
    def docstring_lines(self) -> range:
        docstring = None if self.source.editing.braces else docstring_in(self.body)
        if docstring is None or first_line(docstring) == self.start:
            return range(0)
        return range(first_line(docstring), last_line(docstring) + 1)

    @cached_property
    def doc(self) -> str:
        """Its docstring, or else the comment above it, as prose."""
        if self.source.editing.braces:
            above = self.source.lines[self.source.start_with_comments(self.start) - 1 : self.start - 1]
            return "\n".join(_COMMENT_MARKS.sub("", line) for line in above).strip()
        return inspect.cleandoc(re.sub(r"""^\w*["']+|["']+$""", "", text_of(docstring_in(self.body))))


def statements(body: Node) -> list[Node]:
    inside = [node for node in body.named_children if not node.is_extra]
    return statements(inside[0]) if inside and inside[0].type == "statement_list" else inside


def docstring_in(body: Node) -> Node | None:
    first = next(iter(statements(body)), None)
    is_text = first and first.type == "expression_statement" and first.children[0].type == "string"
    return first if is_text and first and first.child_count == 1 else None


def tokens(node: Node | None, skip: tuple[str, ...] = ()) -> Iterator[str]:
    """The code without its comments, its layout, and nodes of the types in `skip`."""
    pending = [node] if node else []
    while pending:
        node = pending.pop()
        if node.is_extra or node.type in skip:
            continue
        if node.child_count and "string" not in node.type:
            pending += reversed(node.children)
            # Without this, moving a statement into a block above it would look like no change.
            yield from [str(len(statements(node)))] * (node.type == "block")
        else:
            text = text_of(node)
            yield text.replace("'", '"') if node.type == "string" and '"' not in text else text


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
