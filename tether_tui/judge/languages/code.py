"""A parsed source file: its definitions, literals, comments, imports and syntax errors."""

import codecs
import pkgutil
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from typing import Literal

import tree_sitter
from tree_sitter import Node

from tether_tui.judge.languages.language import Language, SyntaxProblem
from tether_tui.judge.languages.table import language_of

_STRING = re.compile(r"""(\w*)#*("{3}|'{3}|["'`])(.*)\2#*""", re.S)
_ESCAPE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|U000[0-9a-fA-F]{5}|x[0-9a-fA-F]{2}|[\\'"abfnrtv0])""")
_NUMBER_TYPE = re.compile(r"(?:[iu](?:8|16|32|64|128|size)|n)$")
_NAME_FIELDS = ("name", "left", "key", "property")


@dataclass(frozen=True)
class Definition:
    kind: Literal["function", "class", "constant"]
    name: str
    owner: str
    """The class or receiver type that it belongs to, if any."""
    start: int
    end: int
    """The first and last lines, counted from 1."""
    node: Node = field(compare=False, repr=False)

    @property
    def full_name(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


@dataclass(frozen=True)
class Value:
    """A string or number literal. A sign is not part of a number."""

    value: str | float
    line: int
    node: Node = field(compare=False, repr=False)


class Code:
    """Broken code parses too: the parts that the grammar understands are still found."""

    def __init__(self, language: Language, text: str) -> None:
        self.language, self.text = language, text
        self.root = tree_sitter.Parser(_grammar(language)).parse(text.encode(errors="replace")).root_node

    def nodes(self, *types: str) -> list[Node]:
        """The nodes of these types, in the order of the text."""
        return [node for node in self._nodes if node.type in types]

    @cached_property
    def definitions(self) -> list[Definition]:
        """What has a name, and is not inside a named function. An inner function is part of the outer one."""
        language, found = self.language, []
        pending = [(self.root, "")]
        while pending:
            node, owner = pending.pop()
            span = first_line(node), last_line(node), node
            if node.type in language.functions and (name := _name(node) or _name(node.parent)):
                receiver = node.child_by_field_name("receiver")
                found.append(Definition("function", name, _type_name(receiver) or owner, *span))
                continue
            if node.type in language.classes:
                name = _name(node) or _type_name(node.child_by_field_name("type"))
                found.append(Definition("class", name, owner, *span))
                owner = name
            elif node.type in language.constants and self._holds_data(node):
                found.append(Definition("constant", _name(node), owner, *span))
            pending += [(child, owner) for child in reversed(node.named_children)]
        return found

    @property
    def functions(self) -> list[Definition]:
        return [definition for definition in self.definitions if definition.kind == "function"]

    def function_at(self, line: int) -> Definition | None:
        return next((found for found in self.functions if found.start <= line <= found.end), None)

    @cached_property
    def literals(self) -> list[Value]:
        strings = self.language.strings
        nodes = self.nodes(*strings, *self.language.numbers)
        return [
            Value((string_value if n.type in strings else number_value)(text_of(n)), first_line(n), n)
            for n in nodes
        ]

    @property
    def comments(self) -> list[Node]:
        return self.nodes(*self.language.comments)

    @cached_property
    def imports(self) -> list[str]:
        """The imported modules, as the file spells them."""
        query = tree_sitter.Query(_grammar(self.language), self.language.imports)
        nodes = tree_sitter.QueryCursor(query).captures(self.root).get("module", [])
        return [string_value(text_of(node)) for node in sorted(nodes, key=lambda node: node.start_byte)]

    @cached_property
    def syntax_problem(self) -> SyntaxProblem | None:
        found = None
        if self.root.has_error:
            node = self.root
            while inner := next((child for child in node.children if child.has_error), None):
                node = inner
            message = f"`{node.type}` is missing" if node.is_missing else "invalid syntax"
            found = SyntaxProblem(first_line(node), message)
        return self.language.compiler(self.text, found) if self.language.compiler else found

    @cached_property
    def _nodes(self) -> list[Node]:
        return list(walk(self.root))

    def _holds_data(self, node: Node) -> bool:
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        return value is not None and value.type not in (*self.language.functions, *self.language.classes)


@lru_cache(maxsize=64)
def parse(path: str, text: str) -> Code | None:
    """None if the file is in no known language."""
    language = language_of(path)
    return Code(language, text) if language else None


def walk(node: Node) -> Iterator[Node]:
    """The node and every named node inside it, in the order of the text."""
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def names_in(node: Node) -> set[str]:
    """Every variable, attribute and type that the code mentions."""
    return {
        text_of(inner) for inner in walk(node) if inner.type.endswith("identifier") and not inner.child_count
    }


def text_of(node: Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def first_line(node: Node) -> int:
    return node.start_point[0] + 1


def last_line(node: Node) -> int:
    return node.end_point[0] + 1


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(language.grammar)())


def _name(node: Node | None) -> str:
    return text_of(next(filter(None, map(node.child_by_field_name, _NAME_FIELDS)), None)) if node else ""


def _type_name(node: Node | None) -> str:
    return text_of(next((n for n in walk(node) if n.type == "type_identifier"), None)) if node else ""


def string_value(text: str) -> str:
    if not (match := _STRING.fullmatch(text)):
        return text
    if "r" in match[1].lower():
        return match[3]
    return _ESCAPE.sub(lambda escape: codecs.decode(escape[0], "unicode_escape"), match[3])


def number_value(text: str) -> float | str:
    digits = _NUMBER_TYPE.sub("", text).replace("_", "")
    for read in (lambda: int(digits, 0), lambda: float(digits.removesuffix("f32").removesuffix("f64"))):
        try:
            return read()
        except ValueError:
            continue
    return text
