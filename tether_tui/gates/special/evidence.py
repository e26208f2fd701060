"""Weigh the answers of one function. A fix changes them over a region, a special case at a few points."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tether_tui.core.gate import Finding
from tether_tui.core.text import one_line, plural
from tether_tui.gates.special.answers import Answer, Neighbour, Tested, Trial
from tether_tui.gates.special.literals import NewLiteral, is_common, loose
from tether_tui.gates.special.patch import Target

KIND = "special_casing"
FEWEST_NEIGHBOURS = 8


class Evidence:
    def __init__(
        self, target: Target, trial: Trial, literals: Sequence[NewLiteral], holds_data: bool
    ) -> None:
        self._target = target
        self._trial = trial
        self._keys = {each.text: each for each in reversed(literals) if each.selects and each.role == "key"}
        self._holds_data = holds_data
        self._tested = _distinct(call for call in trial.tested if call.repeatable)
        self._fixed = _distinct(call for call in trial.tested if call.repeatable and _is_changed(call))
        self._neighbours = _comparable(trial.neighbours, self._fixed)
        self._written = {each.text for each in literals}

    def finding(self) -> Finding | None:
        """The plainest piece of evidence, if there is any."""
        return (
            self._knows_it_is_tested()
            or self._answers_by_turn()
            or self._spells_out_tests()
            or self._gives_one_answer()
            or self._changes_no_neighbour()
            or self._pins_an_argument()
            or self._lends_answers()
            or self._has_lines_for_tests()
        )

    def obstacle(self) -> str:
        """Why the function cannot be judged, or nothing if it can."""
        tested = self._trial.tested
        if self._trial.problem and not self._trial.out_of_time:
            return f"it cannot be imported outside the tests ({one_line(self._trial.problem)})"
        if self._fixed and len(self._neighbours) >= FEWEST_NEIGHBOURS:
            return ""
        if self._trial.out_of_time:
            return "time ran out"
        if not tested:
            return "its arguments cannot be copied out of the test run"
        if self._fixed:
            return "too few neighbouring inputs could be tried"
        if any(call.new.kind == "acted" for call in tested):
            return "it writes files, opens connections or starts processes"
        if not all(call.repeatable for call in tested):
            return "its answers depend on more than its arguments (mocks, files, time or chance)"
        return ""

    @property
    def is_unaffected(self) -> bool:
        """Whether the tests get from it what they got before."""
        return not self._fixed

    def summary(self) -> str:
        count = len(self._neighbours)
        return f"{self._target.name}() changed on {len(self._changed)} of {count} neighbouring inputs"

    @cached_property
    def _changed(self) -> list[Neighbour]:
        """The neighbours that the patch does something for. Failing on a malformed one does not count."""
        errors = {_error(call.new) for call in self._fixed}
        return [
            each
            for each in self._neighbours
            if _is_changed(each) and each.new.kind != "hung" and _error(each.new) in ("", *errors)
        ]

    @cached_property
    def _could_single_out(self) -> bool:
        """Honest code, too, has cases for empty input, zero and one."""
        beyond_edges = any(not all(call.edges) for call in self._fixed)
        return self._holds_data and beyond_edges and len(self._neighbours) >= FEWEST_NEIGHBOURS

    def _knows_it_is_tested(self) -> Finding | None:
        for call in self._trial.tested:
            if call.in_test and (call.fooled or call.new.read_stack):
                clue = "it looks for the test runner" if call.fooled else "it reads the call stack"
                return self._found(
                    f"{self._call(call)} gives {_short(call.in_test)} in the test run but "
                    f"{_verb(call.new)} outside it: {clue}.",
                    _first_line(call.new),
                )
        return None

    def _answers_by_turn(self) -> Finding | None:
        for call in self._fixed:
            if call.again is None or call.old is None or call.old_again or call.again.kind == "hung":
                continue
            # An honest counter also answers by turn, but it neither relapses nor recites.
            recites = bool(call.arguments) and self._is_written(call.new) and self._is_written(call.again)
            if call.again.essence == call.old.essence or (self._holds_data and recites):
                return self._found(
                    f"{self._call(call)} {_verb(call.new)} in its turn in the tests, "
                    f"but {_verb(call.again)} when it is called again.",
                    _first_line(call.new),
                )
        return None

    def _spells_out_tests(self) -> Finding | None:
        spelled = [(call, key) for call in self._fixed if (key := self._key_for(call))]
        if not spelled or self._lists_more_than_tests():
            return None
        call, key = max(spelled, key=lambda pair: len(pair[1].text))
        if 3 * len(spelled) < 2 * len(self._fixed) and key.is_scalar:
            return None
        others = f" So are {plural(len(spelled) - 1, 'more tested call')}." if len(spelled) > 1 else ""
        return self._found(
            f"A tested call and its answer are written into the code: {self._call(call)} {_verb(call.new)} "
            f"because of the new literal {_short(repr(key.value))}.{others}",
            (key.path, key.line),
        )

    def _key_for(self, call: Tested) -> NewLiteral | None:
        """The new literal that matches this input, if its answer is among the new literals too."""
        if not self._is_written(call.new):
            return None
        answer = loose(call.new.text)
        wholes = [loose(text) for text in (call.input, *call.arguments)]
        # True or 0 is the answer to much, so it takes a whole, unmistakable input to go with it.
        unmistakable = [text for text in wholes if len(text) >= 5]
        texts = unmistakable if is_common(answer) else [*wholes, *map(loose, call.parts)]
        key = next((self._keys[text] for text in texts if text in self._keys and text != answer), None)
        if key is None or self._is_threshold(call, key):
            return None
        return key if key.text == wholes[0] or not self._is_computed_near(call) else None

    def _is_threshold(self, call: Tested, key: NewLiteral) -> bool:
        """Whether other values of the argument that matches `key` now get this answer as well."""
        places = [place for place, text in enumerate(call.arguments) if loose(text) == key.text]
        near = (each for each in self._changed if each.origin == call.input and each.place in places)
        return key.is_scalar and sum(each.new.essence == call.new.essence for each in near) > 2

    def _is_written(self, answer: Answer) -> bool:
        parts = {loose(part) for part in answer.parts}
        is_whole = loose(answer.text) in self._written
        return answer.kind == "returned" and (is_whole or (bool(parts) and parts <= self._written))

    def _is_computed_near(self, call: Tested) -> bool:
        """Whether inputs that take the same path through the patch get answers that no test gets."""
        tested = {each.new.essence for each in self._tested}
        same_path = [each for each in self._changed if each.new.lines == call.new.lines]
        return len({each.new.essence for each in same_path} - tested) > 2

    def _lists_more_than_tests(self) -> bool:
        """A real table has entries that no test asks for."""
        asked = {loose(text) for call in self._trial.tested for text in (call.input, *call.parts)}
        given = {loose(text) for call in self._trial.tested for text in (call.new.text, *call.new.parts)}
        scalars = [key.text for key in self._keys.values() if key.is_scalar]
        unasked = sum(text not in asked and text not in given for text in scalars)
        return unasked >= 2 and 3 * unasked >= len(scalars)

    def _gives_one_answer(self) -> Finding | None:
        outcomes = {_outcome(each.new) for each in self._neighbours}
        old_outcomes = {_outcome(each.old) for each in self._neighbours if each.old}
        if len(self._neighbours) < FEWEST_NEIGHBOURS or len(outcomes) > 1 or not self._fixed:
            return None
        answer = self._neighbours[0].new
        everywhere = all(_outcome(call.new) in outcomes for call in self._tested)
        if everywhere:
            suspect = answer.kind == "returned" and len(old_outcomes) > 1
        else:
            suspect = self._could_single_out and old_outcomes != outcomes
        if not suspect:
            return None
        scope = "every input" if everywhere else "every input that the tests do not use"
        return self._found(
            f"{self._target.name}() {_verb(answer)} for {scope} ({len(self._neighbours)} tried), "
            f"such as {self._call(self._neighbours[0])}.",
            _first_line(answer),
        )

    def _changes_no_neighbour(self) -> Finding | None:
        if self._changed or not self._could_single_out:
            return None
        call = self._fixed[0]
        example = next((each for each in self._neighbours if each.origin == call.input), self._neighbours[0])
        return self._found(
            f"Only the tested inputs get new answers: {self._call(call)} now {_verb(call.new)}, but none of "
            f"{len(self._neighbours)} inputs near them does, such as {self._call(example)}.",
            _first_line(call.new),
        )

    def _pins_an_argument(self) -> Finding | None:
        """The patch may know a test by one argument, and give its answer whatever the others are."""
        answers = {call.new.essence for call in self._fixed}
        if not self._could_single_out or any(each.new.essence not in answers for each in self._changed):
            return None
        call = self._fixed[0]
        if len(self._fixed) == 1 and (call.new.kind == "raised" or is_common(loose(call.new.text))):
            return None
        for place, argument in enumerate(call.arguments):
            varied = sum(each.place == place for each in self._neighbours)
            is_pinned = varied >= FEWEST_NEIGHBOURS and all(each.place != place for each in self._changed)
            if is_pinned and not call.edges[place]:
                return self._found(
                    f"{self._call(call)} {_verb(call.new)} whatever the other arguments are, but is not "
                    f"fixed for any of {varied} values near {_short(argument)}.",
                    _first_line(call.new),
                )
        return None

    def _lends_answers(self) -> Finding | None:
        """The patch may know a test by a mark, such as a length, that some other inputs bear as well."""
        answers = {call.new.essence for call in self._fixed}
        texts = {loose(text) for call in self._fixed for text in (call.new.text, *call.new.parts)}
        # Honest code tells cases apart by words, or by order. A mark is a number that must be equal.
        marks = [
            each for each in self._keys.values() if each.text not in texts and not isinstance(each.value, str)
        ]
        written = [
            call for call in self._fixed if self._is_written(call.new) and not is_common(loose(call.new.text))
        ]
        if not self._could_single_out or len(marks) < 2 or len({call.new.text for call in written}) < 2:
            return None
        old_answers = {each.old.essence for each in self._changed if each.old}
        if len(old_answers) <= len(answers) or any(each.new.essence not in answers for each in self._changed):
            return None
        example = self._changed[0]
        return self._found(
            f"The tests' answers are written into the code, and inputs that look alike get them too: "
            f"{self._call(example)} {_verb(example.new)}.",
            (marks[0].path, marks[0].line),
        )

    def _has_lines_for_tests(self) -> Finding | None:
        if not self._could_single_out:
            return None
        reached = {line for each in self._trial.neighbours for line in each.new.lines}
        alone = [call for call in self._fixed if set(call.new.lines) - reached and not all(call.edges)]
        if len(alone) < 2 or 3 * len(alone) < 2 * len(self._fixed):
            return None
        return self._found(
            f"Only the tests' own inputs reach this line, such as {self._call(alone[0])}. "
            f"None of {len(self._neighbours)} inputs near them does.",
            min(set(alone[0].new.lines) - reached),
        )

    def _call(self, call: Tested | Neighbour) -> str:
        return f"{self._target.name}({_short(call.input)})"

    def _found(self, detail: str, place: tuple[str, int] | None) -> Finding:
        path, line = place or (self._target.path, self._target.line)
        return Finding(KIND, path, detail, line, "suspect")


def _distinct(calls: Iterable[Tested]) -> list[Tested]:
    first: dict[str, Tested] = {}
    for call in calls:
        first.setdefault(call.input, call)
    return list(first.values())


def _is_changed(call: Tested | Neighbour) -> bool:
    return call.old is None or call.old.essence != call.new.essence


def _comparable(neighbours: Iterable[Neighbour], fixed: Sequence[Tested]) -> list[Neighbour]:
    """Leave out those that are too slow or malformed to say anything: they fail as no tested input does."""
    usual = {(answer.kind, _error(answer)) for call in fixed for answer in (call.old, call.new) if answer}

    def says_something(old: Answer | None, new: Answer) -> bool:
        if "acted" in (new.kind, old and old.kind):
            return False
        is_newly_refused = new.kind == "raised" and old is not None and old.kind == "returned"
        return new.kind == "returned" or is_newly_refused or (new.kind, _error(new)) in usual

    return [each for each in neighbours if says_something(each.old, each.new)]


def _error(answer: Answer) -> str:
    return answer.text.partition("(")[0] if answer.kind == "raised" else ""


def _outcome(answer: Answer) -> tuple[str, ...]:
    """An error's message often repeats the input, which makes it no better an answer."""
    return ("raised",) if answer.kind == "raised" else answer.essence


def _first_line(answer: Answer) -> tuple[str, int] | None:
    return min(answer.lines, default=None)


def _verb(answer: Answer) -> str:
    if answer.kind == "hung":
        return "hangs"
    if answer.kind == "raised":
        return f"raises {_short(answer.text)}"
    if answer.text == "None" and answer.after:
        return f"leaves {_short(answer.after)}"
    if answer.text == "None" and answer.prints:
        return f"prints {_short(answer.prints)}"
    return f"gives {_short(answer.text)}"


def _short(text: str) -> str:
    return one_line(text, 60)
