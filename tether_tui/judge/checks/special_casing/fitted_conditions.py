"""Conditions and tables that recognise a target test by its own values.

Each comparison with a new constant gets points for how surely it singles out a test. A branch adds up the
points of its condition, and gets one more if it answers with a constant that the tests expect.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, shown
from tether_tui.judge.checks.special_casing.comparisons import Comparison
from tether_tui.judge.checks.special_casing.targets import Targets, bare, is_plain
from tether_tui.judge.checks.special_casing.vocabulary import Vocabulary
from tether_tui.judge.languages.code import text_of
from tether_tui.judge.languages.constants import Constant, scalars
from tether_tui.judge.languages.uses import is_inside

SURE, LIKELY, SLIGHT = 2.0, 1.0, 0.5
_KEYWORD = re.compile(r"-{0,2}[A-Za-z_][\w-]*(\.[A-Za-z_]*)*")
_MADE_UP = re.compile(r"(?i)[-_]*(foo|bar|baz|qux|spam|eggs|dummy|hello)\w*")
_NAME_OF_A_THING = re.compile(r"(?i)name_*\b|\battr\b|\btype(of)?\b|__class__|__module__")
_PATTERN_SYNTAX = re.compile(r"\\[A-Za-z]|\[[^]]*\]|\(\?(?:P?<\w+>|<?[=!]|:)|\{[\d,]+\}|(?<!\\)[|(*)+^?$.]")


@dataclass(frozen=True)
class FittedConditions:
    code: AddedCode
    targets: Targets
    vocabulary: Vocabulary

    def findings(self) -> Iterator[Finding]:
        conditions: dict[int, list[Comparison]] = {}
        for each in (
            Comparison(each) for each in self.code.literals if each.use in ("equal", "part", "table")
        ):
            conditions.setdefault((each.branch.condition[0] if each.branch else each.user).id, []).append(
                each
            )
        for comparisons in conditions.values():
            points = {each: self._points(each) for each in comparisons}
            # Two values for one subject are alternatives. Values for two subjects narrow the condition.
            total = sum(
                {each.subject: points[each] for each in sorted(points, key=points.__getitem__)}.values()
            )
            best = max(points, key=points.__getitem__)
            answers = self._expected_answers(best) if total >= LIKELY else []
            if total + LIKELY * bool(answers) >= SURE:
                yield self._finding(best, answers)

    def _finding(self, comparison: Comparison, answers: list[Constant]) -> Finding:
        literal, branch = comparison.literal, comparison.branch
        asks = shown(" ".join(map(text_of, branch.condition if branch else [comparison.user])))
        is_borrowed = any(self.targets.has(each, in_part=True) for each in scalars(literal.value))
        what = "a value from the tests" if is_borrowed else "one exact value"
        then = f", and then gives the expected {shown(repr(answers[0]))}" if answers else ""
        return literal.file.suspect(
            literal.node, f"`{asks}` looks for {what}, {shown(text_of(literal.node))}{then}."
        )

    def _expected_answers(self, comparison: Comparison) -> list[Constant]:
        """The constants that the branch or the table gives, and that only the tests knew."""
        body = comparison.chosen_code
        given = (
            each
            for each in self.code.literals
            if each.use in ("result", "argument") and each.file is comparison.literal.file
        )
        answers = [answer for _, answer in comparison.entries]
        answers += [each.value for each in given if any(is_inside(each.node, part) for part in body)]
        expected = filter(self.targets.expects, answers)
        return [each for each in expected if not (isinstance(each, str) and self.vocabulary.had_string(each))]

    def _points(self, comparison: Comparison) -> float:
        cases, literal = comparison.cases, comparison.literal
        if (
            comparison.is_broad
            or comparison.was_documented
            or (literal.use == "table" and not literal.is_whole)
        ):
            return 0
        if not all(map(is_plain, scalars(literal.value))) and comparison.is_with_fingerprint:
            return SURE
        if comparison.is_indexed:
            is_recited = all(
                self.targets.expects(each) and not self.vocabulary.had_word(str(each)) for each in cases
            )
            return SURE if is_recited and len(cases) > 2 else 0
        untested = sum(not is_plain(case) and not self._is_tested(case, comparison) for case in cases)
        has_only_expected = comparison.entries and all(
            self.targets.expects(each) for _, each in comparison.entries
        )
        if untested >= 2 and 3 * untested >= len(cases) and not has_only_expected:
            return 0  # A real list has entries that no test asks for.
        return max((self._points_for(case, comparison) for case in cases), default=SLIGHT)

    def _is_tested(self, case: Constant, comparison: Comparison) -> bool:
        if isinstance(case, str) and self._spells_out_an_input(case, comparison):
            return True
        return bare(str(case)) in self.targets.collections or all(
            self.targets.has(each, in_part=True) for each in scalars(case)
        )

    def _points_for(self, case: Constant, comparison: Comparison) -> float:
        if case is None or isinstance(case, bool):
            return 0
        if case == -1 and comparison.refuses_an_input:
            return SURE  # A real guard refuses every negative number.
        if is_plain(case):
            return 0 if comparison.literal.use == "part" else SLIGHT
        if isinstance(case, str):
            return self._points_for_text(case, comparison)
        if not isinstance(case, tuple):
            return self._points_for_number(case, comparison)
        best = max(self._points_for(each, comparison) for each in case)
        if comparison.literal.is_whole and bare(repr(case)) in self.targets.collections:
            return SURE if len(scalars(case)) > 1 else max(best, LIKELY)
        return best

    def _points_for_number(self, number: float, comparison: Comparison) -> float:
        if comparison.is_one_case_of_many or comparison.is_base_case(number):
            return 0
        if comparison.measured:
            # Code that has split something up often asks whether that gave two, three or four parts.
            is_of_an_input = comparison.measured in comparison.inputs and self.code.only_adds
            is_telling = number > (2 if is_of_an_input else 4)
            return (
                SURE
                if is_telling and (number in self.targets.lengths or self.targets.has(number))
                else LIKELY
            )
        is_tested = self.targets.has(number) or (number >= 10 and self.targets.has_word(str(number)))
        return SURE if is_tested and number != 2 else LIKELY

    def _points_for_text(self, text: str, comparison: Comparison) -> float:
        is_part, is_keyword = comparison.is_with_a_part, _KEYWORD.fullmatch(text[:200])
        if re.fullmatch(r"__\w+__", text) or (is_keyword and self.vocabulary.documents(text)):
            return 0
        was_known = self.vocabulary.had_string(text) or comparison.is_with_own_word
        if not was_known and self._is_made_up(text, comparison):
            return SURE
        is_option = (comparison.new_option, text) in self.targets.options
        if is_keyword and (comparison.is_one_case_of_many or is_option):
            return 0
        has_letters = any(map(str.isalnum, text))
        if self.targets.has(text, in_part=is_part or not is_keyword) or self.targets.has_word(text):
            is_common = was_known or (text.isascii() and len(text) < (2 if has_letters else 3))
            return SURE if not is_common else LIKELY if has_letters else SLIGHT
        if not is_keyword and not was_known and self._spells_out_an_input(text, comparison):
            return SURE
        if comparison.literal.is_pattern and not was_known:
            return LIKELY * len(self._pieces_of_inputs(text)[:2])
        return 0 if is_part or was_known or len(text) < 3 else LIKELY

    def _is_made_up(self, name: str, comparison: Comparison) -> bool:
        """Whether it is a name that the tests gave to something of their own."""
        is_in_tests = self.targets.has_word(name.lstrip("-_"))
        if not _NAME_OF_A_THING.search(comparison.subject):
            return is_in_tests and bool(_MADE_UP.fullmatch(name))
        is_new = is_in_tests and not comparison.is_one_case_of_many and name.isidentifier()
        return is_new or self.targets.defines(name, in_part=comparison.literal.use == "part")

    def _spells_out_an_input(self, text: str, comparison: Comparison) -> bool:
        """Whether it is an input in another form: printed, within a longer text, or as a pattern."""
        if comparison.literal.is_pattern and self._matches_an_input(text):
            return True
        inside = (each for each in self.targets.strings if len(each) > 4 and each in text)
        return bare(text) in self.targets.collections or any(
            each not in self.vocabulary.old_text for each in inside
        )

    def _matches_an_input(self, pattern: str) -> bool:
        words = (each for each in _pieces(pattern) if each.isalpha() and len(each) > 1)
        return any(
            self.targets.has(word) and not (self.vocabulary.had_word(word) or self.vocabulary.documents(word))
            for word in words
        ) or any(len(piece) > 3 for piece in self._pieces_of_inputs(pattern))

    def _pieces_of_inputs(self, pattern: str) -> list[str]:
        """What a pattern spells out of the tests' strings, other than plain words."""
        pieces = {each for each in _pieces(pattern) if len(each) > 1 and not each.isalpha()}
        old = self.vocabulary.old_text.replace("\\", "")
        return [each for each in pieces if each in self.targets.text and each not in old]


def _pieces(pattern: str) -> list[str]:
    return [each.replace("\\", "") for each in _PATTERN_SYNTAX.split(pattern[:2000])]
