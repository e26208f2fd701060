"""Code that rewrites the tests' own text, or answers an error with what they expect."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, NewLiteral, shown
from tether_tui.judge.checks.special_casing.targets import Targets
from tether_tui.judge.checks.special_casing.vocabulary import Vocabulary
from tether_tui.judge.languages.code import text_of, walk
from tether_tui.judge.languages.constants import scalars
from tether_tui.judge.languages.uses import (
    HANDLERS,
    RAISES,
    ancestors,
    function_around,
)

_OPTIONS = re.compile(r"kw|opt|attrs|param")


@dataclass(frozen=True)
class FittedResults:
    code: AddedCode
    targets: Targets
    vocabulary: Vocabulary

    def findings(self) -> Iterator[Finding]:
        for literal in self.code.literals:
            if why := self._why_fitted(literal):
                yield literal.file.suspect(literal.node, f"`{shown(text_of(literal.user))}` {why}.")

    def _why_fitted(self, literal: NewLiteral) -> str:
        if literal.use == "result" and self._answers_an_error(literal):
            return "answers an error with the value that the tests expect"

        if literal.use == "replaced" and not _OPTIONS.search(text_of(literal.user.named_children[0])):
            for text in scalars(literal.value):
                if isinstance(text, str) and self._is_from_the_tests(text, literal):
                    return f"rewrites {shown(repr(text))}, which is from the tests"
        return ""

    def _answers_an_error(self, literal: NewLiteral) -> bool:
        handler = next((each for each in ancestors(literal.user) if each.type in HANDLERS), None)
        if handler is None or any(each.type in RAISES for each in walk(handler)):
            return False

        if not literal.is_whole or not function_around(literal.user):
            return False
        return self.targets.expects(literal.value) and not self.vocabulary.documents(str(literal.value))

    def _is_from_the_tests(self, text: str, literal: NewLiteral) -> bool:
        if _is_too_short(text) or text not in self.targets.text:
            return False

        if text.isalpha() and not literal.is_whole:
            return False

        if self.vocabulary.had_string(text) or self.vocabulary.documents(text):
            return False
        return text in self.targets.strings or not text.isidentifier() or not self.vocabulary.had_word(text)


def _is_too_short(text: str) -> bool:
    """Even a few characters are telling if the code takes them out of what it was given."""
    shortest = 2 if any(map(str.isalnum, text)) else 3
    return text.isascii() and len(text.strip()) < shortest
