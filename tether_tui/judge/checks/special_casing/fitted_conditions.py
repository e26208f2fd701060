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
        cases = comparison.cases
        literal = comparison.literal
        extends_a_table = literal.use == "table" and not literal.is_whole
        if comparison.is_broad or comparison.is_indexed or comparison.was_documented or extends_a_table:
            return 0

        untested = sum(not is_plain(case) and not self._is_tested(case) for case in cases)
        has_only_expected = comparison.entries and all(
            self.targets.expects(each) for _, each in comparison.entries
        )
        if untested >= 2 and 3 * untested >= len(cases) and not has_only_expected:
            return 0  # A real list has entries that no test asks for.
        return max((self._points_for(case, comparison) for case in cases), default=SLIGHT)

    def _is_tested(self, case: Constant) -> bool:
        if isinstance(case, str) and self._spells_out_an_input(case):
            return True
        return bare(str(case)) in self.targets.collections or all(
            self.targets.has(each, in_part=True) for each in scalars(case)
        )

    def _points_for(self, case: Constant, comparison: Comparison) -> float:
        if case is None or isinstance(case, bool):
            return 0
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
        # Formats have fixed lengths, so a length is left to the run that widens narrow conditions.
        if comparison.measured or comparison.is_one_case_of_many or comparison.is_base_case(number):
            return 0
        return SURE if self.targets.has(number) and number != 2 else LIKELY

    def _points_for_text(self, text: str, comparison: Comparison) -> float:
        is_part = comparison.is_with_a_part
        is_keyword = _KEYWORD.fullmatch(text[:200])
        if re.fullmatch(r"__\w+__", text) or (is_keyword and self.vocabulary.documents(text)):
            return 0

        is_option = (comparison.new_option, text) in self.targets.options
        if is_keyword and (comparison.is_one_case_of_many or is_option):
            return 0

        was_known = self.vocabulary.had_string(text) or comparison.is_with_own_word
        if self.targets.has(text, in_part=is_part or not is_keyword) or self.targets.has_word(text):
            return _points_for_tested_text(text, was_known)
        if not is_keyword and not was_known and self._spells_out_an_input(text):
            return SURE
        return 0 if is_part or was_known or len(text) < 3 else LIKELY

    def _spells_out_an_input(self, text: str) -> bool:
        """Whether it is an input in another form: printed, or within a longer text."""
        inside = (each for each in self.targets.strings if len(each) > 4 and each in text)
        return bare(text) in self.targets.collections or any(
            each not in self.vocabulary.old_text for each in inside
        )


def _points_for_tested_text(text: str, was_known: bool) -> float:
    if not any(map(str.isalnum, text)):
        is_common = was_known or (text.isascii() and len(text) < 3)
        return SLIGHT if is_common else SURE

    # One word needs a second clue: honest code and its tests share the names of options, keys and formats.
    is_one_word = text.isascii() and (text.isidentifier() or len(text) < 2)
    return LIKELY if was_known or is_one_word else SURE
