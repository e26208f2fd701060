"""The values and names that the target tests hold. Those are the tests that were red or are new."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from tree_sitter import Node

from tether_tui.judge.checks.edited_tests import WrittenTest
from tether_tui.judge.languages.code import Code, names_in, string_value, text_of, walk
from tether_tui.judge.languages.constants import (
    COLLECTIONS,
    NOT_CONSTANT,
    NUMBERS,
    STRINGS,
    Constant,
    constant,
    texts,
)
from tether_tui.judge.languages.declared_tests import with_decorators
from tether_tui.judge.languages.statements import is_docstring

_HOPS = 3
_SET_UP = re.compile(r"(?i)set_?up\w*")
_LAYOUT = re.compile(r"""[\s'"`()\[\]{},:&]|\.0(?!\d)""")
_QUOTED = re.compile(r"""(?<!\w)(["'])(?:\\.|(?!\1)[^\\\n]){1,200}\1""")
_NUMBER = re.compile(r"(?<![\w.])[0-9]{1,30}(?:\.[0-9]+)?(?![\w.])")


class Targets:
    def __init__(
        self,
        tests: Sequence[WrittenTest],
        helpers: Iterable[Code],
        whole: Iterable[Code],
        data: Iterable[str],
    ) -> None:
        """`helpers` is code that the tests may use, `whole` counts in full, and `data` is any other text."""
        self._data = list(data)
        self._groups = {group for test in tests for group in test.declared.groups}
        roots = [part for test in tests for part in test.declared.parts] + [code.root for code in whole]
        self._roots = self._with_helpers(roots, [*{test.code for test in tests}, *helpers])

    def has(self, value: Constant, *, in_part: bool = False) -> bool:
        if isinstance(value, str):
            return value in self.strings or (
                in_part and len(value) > 2 and _folded(value) in self._folded_text
            )
        return isinstance(value, int | float) and abs(value) in self._numbers

    def has_word(self, word: str) -> bool:
        """Whether it is a word or a number in one of the tests' strings, such as a variable in a template."""
        return word.lower() in self._words

    def expects(self, value: Constant) -> bool:
        """Whether the tests hold this answer, and it is not one that any code might give."""
        if value is NOT_CONSTANT or is_plain(value) or value == 2:
            return False
        if isinstance(value, tuple):
            return bare(repr(value)) in self.collections or all(map(self.expects, value))
        return self.has(value, in_part=isinstance(value, str) and len(value) > 8)

    @cached_property
    def strings(self) -> set[str]:
        written = {text for node in self._strings for text in (*texts(node), "".join(texts(node)))}
        return written | {string_value(match[0]) for text in self._data for match in _QUOTED.finditer(text)}

    @cached_property
    def text(self) -> str:
        return "\0".join([*sorted(self.strings), *self._data])

    @cached_property
    def names(self) -> set[str]:
        return {text_of(node) for node in self._nodes if node.type.endswith("identifier")}

    @cached_property
    def collections(self) -> set[str]:
        """Each list and each call's arguments, as `bare` text."""
        nodes = (node for node in self._nodes if node.type in COLLECTIONS or node.type.startswith("argument"))
        return {bare(text_of(node)) for node in nodes} - {""}

    @cached_property
    def options(self) -> set[tuple[str, Constant]]:
        """Each keyword argument or field that the tests set, with its value."""
        kinds = ("keyword_argument", "pair", "keyed_element")
        pairs = (node.named_children for node in self._nodes if node.type in kinds)
        return {(text_of(pair[0]).strip("\"'"), constant(pair[-1])) for pair in pairs}

    @cached_property
    def _nodes(self) -> list[Node]:
        return [node for root in self._roots for node in walk(root)]

    @cached_property
    def _strings(self) -> list[Node]:
        return [
            node
            for node in self._nodes
            if node.type in STRINGS and not (node.parent and is_docstring(node.parent))
        ]

    @cached_property
    def _folded_text(self) -> str:
        return _folded(self.text)

    @cached_property
    def _words(self) -> set[str]:
        text = self.text.lower()
        return {*re.findall(r"\w+", text), *re.findall(r"[1-9][0-9]+", text)}

    @cached_property
    def _written_numbers(self) -> set[Constant]:
        return {constant(node) for node in self._nodes if node.type in NUMBERS}

    @cached_property
    def _numbers(self) -> set[Constant]:
        """Without their signs. A long integer is also there as the nearest float."""
        text = " ".join([*(text_of(node) for node in self._nodes if node.type in NUMBERS), *self._data])
        return self._written_numbers | set(map(float, _NUMBER.findall(text)))

    def _with_helpers(self, roots: list[Node], files: list[Code]) -> list[Node]:
        """Add the fixtures, tables and classes that the tests name, and those that these name in turn."""
        visible = [each for code in files for each in code.definitions if each.owner in ("", *self._groups)]
        unused = [each for each in visible if each.name not in self._groups]
        names = {
            each.name
            for each in unused
            if each.owner and (_SET_UP.fullmatch(each.name) or each.kind == "constant")
        }
        fresh = roots
        for _ in range(_HOPS):
            names |= {name for root in fresh for name in names_in(root)}
            fresh = [part for each in unused if each.name in names for part in with_decorators(each.node)]
            unused = [each for each in unused if each.name not in names]
            roots = [*roots, *fresh]
        return list({root.id: root for root in roots}.values())


def is_plain(value: Constant) -> bool:
    """Values that turn up in any code, and so prove nothing."""
    return value in (None, 0, 1, -1, ()) or (isinstance(value, str) and not value.strip())


def bare(text: str) -> str:
    """A value's text without what differs between spellings: `[1, 2.0]`, `(1, 2)` and `"[1, 2]"` agree."""
    return _LAYOUT.sub("", text)


def _folded(text: str) -> str:
    """Code may compare an input after it has changed its case or its spacing."""
    return re.sub(r"\s+", " ", text.lower())
