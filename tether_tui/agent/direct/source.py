"""The parts of source files that the direct strategy can ask to have rewritten."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from tether_tui.languages.code import Code, Definition, first_line, last_line, names_in, parse, text_of
from tether_tui.languages.editing import EDITING, Editing


@dataclass(frozen=True)
class CodeFile:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def module(self) -> Code | None:
        """None for a file that does not parse, or is in no known language."""
        code = parse(self.path, self.text)
        return code if code and code.language.name in EDITING and not code.syntax_problem else None

    @property
    def editing(self) -> Editing:
        assert self.module
        return EDITING[self.module.language.name]

    @cached_property
    def units(self) -> list["Function"]:
        found = self.module.functions if self.module else ()
        return [Function(self, each.start, each.end, each) for each in found]

    @cached_property
    def constants(self) -> list[Definition]:
        return [each for each in self.module.definitions if each.kind == "constant"] if self.module else []

    def code_of(self, node: Node) -> str:
        """The node's whole lines, moved to the margin."""
        return textwrap.dedent("\n".join(self.lines[first_line(node) - 1 : last_line(node)]))

    def between(self, start: int, end: int | None) -> str:
        """The text between two of tree-sitter's offsets, which count bytes."""
        return self.text.encode(errors="replace")[start:end].decode()


@dataclass(frozen=True)
class Unit:
    """A run of lines: a function, a short file, or the part of a long one around a failure."""

    source: CodeFile
    start: int
    end: int

    @property
    def name(self) -> str:
        return self.source.path

    @property
    def key(self) -> tuple[str, str]:
        """Stays the same when lines move."""
        return self.source.path, self.name

    @property
    def lines(self) -> list[str]:
        return self.source.lines[self.start - 1 : self.end]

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
    def body(self) -> Node:
        return self.definition.node.child_by_field_name("body") or self.definition.node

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
        docstring = docstring_in(self.body)
        return docstring.end_byte if docstring else self.signature_end

    @cached_property
    def doc(self) -> str:
        """Its docstring as prose."""
        return inspect.cleandoc(re.sub(r"""^\w*["']+|["']+$""", "", text_of(docstring_in(self.body))))


def statements(body: Node) -> list[Node]:
    return [node for node in body.named_children if not node.is_extra]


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
            yield text_of(node).replace("'", '"')


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]
