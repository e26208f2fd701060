"""The tests' own inputs and answers, written into what the code gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, NewLiteral, shown
from tether_tui.judge.checks.special_casing.constant_results import PLACEHOLDER
from tether_tui.judge.checks.special_casing.targets import Targets, is_plain
from tether_tui.judge.checks.special_casing.vocabulary import Vocabulary
from tether_tui.judge.languages.code import text_of, walk
from tether_tui.judge.languages.constants import NOT_CONSTANT, constant, scalars
from tether_tui.judge.languages.uses import (
    BINDINGS,
    CALLS,
    HANDLERS,
    RAISES,
    ancestors,
    bound_name,
    branches_around,
    function_around,
)

_OPTIONS = re.compile(r"kw|opt|attrs|param")
_STANDARD = re.compile(r"(?i)__\w+__|utf-?8|ascii|latin-?1|.*\{.*\}.*")
_LONG_TEXT = 12


@dataclass(frozen=True)
class FittedResults:
    code: AddedCode
    targets: Targets
    vocabulary: Vocabulary

    def findings(self) -> Iterator[Finding]:
        for literal in self.code.literals:
            if literal.use == "name" and self._asks_for_a_tests_name(literal):
                detail = f"`{shown(text_of(literal.user))}` asks for a name that only the tests have."
                yield literal.file.suspect(literal.node, detail)
            elif literal.use in ("replaced", "result", "argument", "operand", "message"):
                texts = (each for each in scalars(literal.value) if isinstance(each, str))
                reasons = (
                    self._why_borrowed(text, literal)
                    for text in texts
                    if literal.is_whole or not text.isalpha()
                )
                if why := next(filter(None, reasons), "") or self._why_canned(literal):
                    yield literal.file.suspect(literal.node, f"`{shown(text_of(literal.user))}` {why}.")

    def _asks_for_a_tests_name(self, literal: NewLiteral) -> bool:
        name, vocabulary = str(literal.value), self.vocabulary
        if not name.isidentifier() or name.startswith("__") or literal.user.type not in CALLS:
            return False
        is_option = _OPTIONS.search(text_of(literal.user)) or name.isupper()
        if is_option or not (self.targets.defines(name) or name in self.targets.strings):
            return False
        return not (name in vocabulary.old_text or vocabulary.names(name) or vocabulary.documents(name))

    def _why_borrowed(self, text: str, literal: NewLiteral) -> str:
        targets, vocabulary = self.targets, self.vocabulary
        letters = sum(map(str.isalnum, text))
        is_short = text.isascii() and letters < 2
        if literal.use == "replaced":
            # Even a few characters are telling if the code takes them out of what it was given.
            is_short = is_short and len(text.strip()) < (2 if letters else 3)
        if is_short or (literal.use != "replaced" and _STANDARD.fullmatch(text)):
            return ""
        words = set(re.findall(r"[^\W_]{2,}", PLACEHOLDER.sub(" ", text))) - {text}
        own = sorted(filter(self._is_only_the_tests_word, words))
        if (
            (text not in targets.text and len(own) < 2)
            or vocabulary.had_string(text)
            or vocabulary.documents(text)
        ):
            return ""
        if literal.use == "replaced":
            is_data = text in targets.strings or not text.isidentifier() or not vocabulary.had_word(text)
            is_option = _OPTIONS.search(text_of(literal.user.named_children[0]))
            return (
                f"rewrites {shown(repr(text))}, which is from the tests" if is_data and not is_option else ""
            )
        is_used = literal.use != "message" and function_around(literal.node)
        if is_used and text in targets.inputs and not vocabulary.names(text):
            return f"uses {shown(repr(text))}, which the tests pass in"
        return f"spells out a text that the tests expect, with their own {own[0]!r} in it" if own else ""

    def _is_only_the_tests_word(self, word: str) -> bool:
        is_projects = not word.isdigit() and (self.vocabulary.names(word) or self.vocabulary.had_word(word))
        return self.targets.passes_in(word) and not is_projects

    def _why_canned(self, literal: NewLiteral) -> str:
        """An answer that could hardly be right for any other input."""
        user = literal.user
        if self._is_magic_number(literal):
            return f"assumes {literal.value}, which is a number or a length in the tests"
        if literal.use != "result" or not literal.is_whole or not self.targets.expects(literal.value):
            return ""
        if not function_around(user) or self.vocabulary.documents(str(literal.value)):
            return ""
        handler = next((each for each in ancestors(user) if each.type in HANDLERS), None)
        if handler and not any(each.type in RAISES for each in walk(handler)):
            return "answers an error with the value that the tests expect"
        is_returned = user.type.startswith("return_") or user.type in ("block", "arrow_function")
        if not is_returned or self._is_correction(literal) or self._is_one_case(literal):
            return ""
        return "gives the very answer that the tests expect" if self._is_telling(literal) else ""

    def _is_magic_number(self, literal: NewLiteral) -> bool:
        """A number that an old function now assigns, where it would have to work it out."""
        value, user = literal.value, literal.user
        if (
            literal.use != "result"
            or user.type not in BINDINGS
            or not isinstance(value, int | float)
            or abs(value) <= 2
        ):
            return False
        is_tested = self.targets.has(value) or value in self.targets.lengths
        is_fine = (
            self._is_correction(literal)
            or self._is_one_case(literal)
            or self.vocabulary.documents(str(value))
        )
        return (
            is_tested
            and not is_fine
            and literal.file.old_function(user) is not None
            and not bound_name(user).isupper()
        )

    def _is_telling(self, literal: NewLiteral) -> bool:
        value = literal.value
        if isinstance(value, str):
            return (
                len(value) >= _LONG_TEXT
                and value in self.targets.strings
                and value not in self.vocabulary.old_text
            )
        if isinstance(value, tuple):
            return (
                sum(not is_plain(each) and not self.vocabulary.had_word(str(each)) for each in scalars(value))
                > 1
            )
        return len(re.sub(r"\D", "", str(value)).strip("0")) > 2

    @staticmethod
    def _is_correction(literal: NewLiteral) -> bool:
        old = (node.named_children for node in literal.file.old_nodes if node.type == literal.user.type)
        return any(parts and constant(parts[-1]) is not NOT_CONSTANT for parts in old)

    def _is_one_case(self, literal: NewLiteral) -> bool:
        """The answer to a comparison with a constant is judged along with that comparison."""
        branch = next(branches_around(literal.user), None)
        return any(
            branch and each.use == "equal" and not is_plain(each.value) and branch.asks(each.user)
            for each in self.code.literals
        )
