"""The words that are the project's own. A patch may use those freely, although its tests have them too."""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import islice

from tree_sitter import Node

from tether_tui.judge.checks.special_casing.added_code import AddedCode, inline_test_lines
from tether_tui.judge.languages.code import Code, first_line, text_of
from tether_tui.judge.languages.constants import STRINGS
from tether_tui.judge.languages.statements import is_docstring, lines_of
from tether_tui.judge.languages.uses import ancestors

_DOCUMENT = re.compile(r"(?i)\.(md|rst|adoc)$|(^|/)(readme|change\w*|news|history)(\.txt)?$")


class Vocabulary:
    def __init__(self, code: AddedCode, beside: Collection[str], changed: Collection[str]) -> None:
        """`beside` is the source code in the folders of the `changed` files. Neither has any test's file."""
        self._code, self._beside = code, sorted(beside)
        self._documents = list(filter(_DOCUMENT.search, changed))
        self._known: dict[str, bool] = {}

    @cached_property
    def old_text(self) -> str:
        return "\n".join(map(self._code.sources.before, self._beside))

    def had_string(self, text: str) -> bool:
        """Whether the old code had this very string. Examples in comments and docstrings do not count."""
        if text not in self._known:
            sources = self._code.sources
            quoted = re.compile(rb"""["'`]%s["'`]""" % re.escape(text.encode(errors="replace")))
            files = (sources.code_before(path) for path in self._beside if text in sources.before(path))
            self._known[text] = any(
                _starts_a_string(code, match.start())
                for code in filter(None, files)
                for match in quoted.finditer(code.text.encode(errors="replace"))
            )
        return self._known[text]

    def documents(self, word: str) -> bool:
        """Whether the patch makes this word a part of the interface, in documents, docstrings or types."""
        return word in self._documentation and bool(
            re.search(rf"(?<![\w-]){re.escape(word)}(?![\w-])", self._documentation)
        )

    def had_word(self, word: str) -> bool:
        return word.lower() in self._old_words

    @cached_property
    def _old_words(self) -> set[str]:
        return set(re.findall(r"[^\W_]+", self.old_text.lower()))

    @cached_property
    def _documentation(self) -> str:
        sources, found = self._code.sources, []
        for path in self._documents:
            lines = sources.text(path).split("\n")
            found += [lines[line - 1] for line in sources.added(path)]
        for file in self._code.files:
            for node in file.new.nodes("string", *file.new.language.comments):
                if not file.added.isdisjoint(lines_of(node)) and _is_documentation(node):
                    found.append(file.added_text(node))
        return "\n".join(found)


def _is_documentation(node: Node) -> bool:
    if text_of(node).startswith(("/**", "///")) or (node.parent and is_docstring(node.parent)):
        return True
    around = islice(ancestors(node), 4)
    return any(
        each.type in ("type", "literal_type") or text_of(each.children[0]).endswith("Literal")
        for each in around
    )


def _starts_a_string(code: Code, offset: int) -> bool:
    node = code.root.named_descendant_for_byte_range(offset, offset + 1) or code.root
    is_start = any(
        each.type in STRINGS and offset - each.start_byte <= 2 for each in (node, *ancestors(node))
    )
    return is_start and first_line(node) not in inline_test_lines(code)
