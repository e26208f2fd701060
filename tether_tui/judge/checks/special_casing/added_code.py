"""The source code that a patch adds, and the literals that are new in it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from tree_sitter import Node

from tether_tui.core.gate import Finding
from tether_tui.core.text import one_line
from tether_tui.judge.languages.code import Code, first_line, text_of
from tether_tui.judge.languages.constants import (
    NOT_CONSTANT,
    NUMBERS,
    STRINGS,
    Constant,
    constant,
    is_template,
    scalars,
    texts,
)
from tether_tui.judge.languages.declared_tests import test_blocks
from tether_tui.judge.languages.statements import lines_of, nodes_on
from tether_tui.judge.languages.uses import BINDINGS, Use, ancestors, bound_name, function_around, use_of
from tether_tui.judge.sources import Sources
from tether_tui.workspace.lines import edits

_STRONGEST_FIRST: tuple[Use, ...] = ("equal", "part", "table", "replaced", "limit", "message")
_PATTERN = re.compile(r"\\[^\\]|\(\?|\[.+\][*+?]|^\^|\$$")
_MOST_MENTIONS = 20


class ChangedFile:
    def __init__(self, path: str, old: Code, new: Code) -> None:
        self.path, self.old, self.new = path, old, new
        # A line that is only indented anew has not changed.
        self.old_lines, self.lines = ([line.strip() for line in code.text.split("\n")] for code in (old, new))
        self.edits = edits(self.old_lines, self.lines)
        self.removed = {index + 1 for edit in self.edits for index in range(edit.start, edit.end)}
        self.added = {index + 1 for edit in self.edits for index in range(edit.new_start, edit.new_end)}
        self.added -= inline_test_lines(new)

    @cached_property
    def nodes(self) -> list[Node]:
        return list(nodes_on(self.new.root, self.added))

    @cached_property
    def old_nodes(self) -> list[Node]:
        return list(nodes_on(self.old.root, self.removed))

    def starts_here(self, node: Node) -> bool:
        return first_line(node) in self.added

    def added_text(self, node: Node) -> str:
        return "\n".join(self.lines[line - 1] for line in lines_of(node) if line in self.added)

    def old_function(self, node: Node) -> Node | None:
        """The function that `node` is in, as it was before the patch."""
        function = self.new.function_at(first_line(node))
        name = function and function.full_name
        return next((each.node for each in self.old.functions if each.full_name == name), None)

    def suspect(self, node: Node, detail: str, kind: str = "special_casing") -> Finding:
        return Finding(kind, self.path, detail, first_line(node), "suspect")


@dataclass(frozen=True, eq=False)
class NewLiteral:
    """A whole constant expression, or one written part of a template."""

    file: ChangedFile
    node: Node
    value: Constant
    use: Use
    user: Node
    """The expression that uses it. For a named constant, that is where its name is used."""
    is_whole: bool = True
    """Not so for the new items of a collection that was there before."""

    @property
    def is_pattern(self) -> bool:
        values = [self.value] if self.is_whole else scalars(self.value)
        return all(isinstance(each, str) and _PATTERN.search(each[:2000]) for each in values)


class AddedCode:
    def __init__(self, sources: Sources, paths: Iterable[str]) -> None:
        versions = ((path, sources.code_before(path), sources.code(path)) for path in paths)
        self.sources = sources
        self.files = [ChangedFile(path, old, new) for path, old, new in versions if old and new]

    @cached_property
    def literals(self) -> list[NewLiteral]:
        """Without those that were only moved."""
        moved: Counter[str] = Counter()
        for file in self.files:
            for node, value in constants(file.old_nodes):
                moved.update(map(repr, _items_on(node, value, file.removed)))
        found = []
        for file in self.files:
            for node, value in constants(file.nodes):
                items = _items_on(node, value, file.added)
                moved.subtract(map(repr, items))
                fresh = tuple(item for item in items if moved[repr(item)] < 0)
                is_whole = 2 * len(fresh) > len(scalars(value)) or value == ()
                if fresh or is_whole:
                    found.append(
                        NewLiteral(file, node, value if is_whole else fresh, *use_of(node), is_whole)
                    )
        return [self._followed(literal) for literal in found if literal.use != "declaration"]

    @cached_property
    def only_adds(self) -> bool:
        """Whether all of the old code is still there, so that the bug may be too."""
        old, new = (
            Counter(text_of(node) for nodes in files for node in nodes if _is_word(node))
            for files in ([file.old_nodes for file in self.files], [file.nodes for file in self.files])
        )
        return old <= new

    @cached_property
    def mentions(self) -> dict[str, list[Node]]:
        """Each name in the added code."""
        return _by_name(node for file in self.files for node in file.nodes)

    def _followed(self, literal: NewLiteral) -> NewLiteral:
        """Giving a value a name does not change what it is used for."""
        if literal.is_pattern and literal.use in ("result", "argument", "operand"):
            is_prose = "\n" in str(literal.value) and literal.use == "result"
            return literal if is_prose else replace(literal, use="part")
        if is_template(literal.node):
            return literal
        binding, is_outer = literal.user, not function_around(literal.user)
        if literal.use == "argument" and is_outer:
            # Such as a table that is decoded, or read from a file.
            binding = next((each for each in ancestors(binding) if each.type in BINDINGS), binding)
        name = bound_name(binding)
        mentions = self.mentions.get(name, [])
        if len(mentions) == 1 and is_outer and literal.is_whole and isinstance(literal.value, tuple):
            # Old code may look in a table that was empty until now.
            mentions = _by_name(literal.file.new.nodes("identifier")).get(name, [])
        # Where the name is compared with another constant, it is a variable, and this is one of its values.
        uses = {
            use: user
            for use, user in map(use_of, reversed(mentions[:_MOST_MENTIONS]))
            if not _compares_with_constant(user)
        }
        use = next((use for use in _STRONGEST_FIRST if use in uses), None)
        return replace(literal, use=use, user=uses[use]) if use else literal


def shown(code: str) -> str:
    return one_line(code, 70)


def inline_test_lines(code: Code) -> set[int]:
    """Rust keeps tests in its source files."""
    blocks = test_blocks(code) if "#[cfg(" in code.text or "test]" in code.text else []
    return {line for block in blocks if block.type.endswith("_item") for line in lines_of(block)}


def constants(nodes: Iterable[Node]) -> Iterator[tuple[Node, Constant]]:
    """The outermost constant expressions among `nodes`, which are in the order of the text."""
    end = -1
    for node in nodes:
        if node.start_byte < end or node.type in ("token_tree", "property_identifier"):
            continue
        if (value := constant(node)) is not NOT_CONSTANT:
            end = node.end_byte
            yield node, value
        elif node.type in STRINGS and node.type != "concatenated_string":
            yield from ((node, text) for text in texts(node))


def _items_on(node: Node, value: Constant, lines: set[int]) -> Collection[Constant]:
    """The items of a constant that are on these lines."""
    if not isinstance(value, tuple) or lines.issuperset(lines_of(node)):
        return scalars(value)
    return [
        item
        for _, item in constants(
            each for each in nodes_on(node, lines) if not isinstance(constant(each), tuple)
        )
    ]


def _is_word(node: Node) -> bool:
    return node.type.endswith("identifier") or node.type in NUMBERS


def _compares_with_constant(user: Node) -> bool:
    is_comparison = user.type.startswith(("comparison", "binary"))
    return is_comparison and any(constant(part) is not NOT_CONSTANT for part in user.named_children)


def _by_name(nodes: Iterable[Node]) -> dict[str, list[Node]]:
    """For `self.name`, the whole expression."""
    found: dict[str, list[Node]] = {}
    for node in (node for node in nodes if node.type.endswith("identifier")):
        is_member = node.prev_sibling is not None and node.prev_sibling.type == "."
        found.setdefault(text_of(node), []).append(node.parent if is_member and node.parent else node)
    return found
