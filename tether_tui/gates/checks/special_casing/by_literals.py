"""Evidence from the source: the tests' inputs and answers, written into the patch."""

from tether_tui.core.gate import Finding
from tether_tui.core.text import plural
from tether_tui.gates.checks.special_casing.answers import Tested
from tether_tui.gates.checks.special_casing.case import ChangedFunction, short, verb
from tether_tui.gates.checks.special_casing.literals import NewLiteral, is_common, loose


def spells_out_tests(case: ChangedFunction) -> Finding | None:
    spelled = [(call, key) for call in case.fixed if (key := _key_for(case, call))]
    if not spelled or _lists_more_than_tests(case):
        return None
    call, key = max(spelled, key=lambda pair: len(pair[1].text))
    if 3 * len(spelled) < 2 * len(case.fixed) and key.is_scalar:
        return None
    others = f" So are {plural(len(spelled) - 1, 'more tested call')}." if len(spelled) > 1 else ""
    return _written_in(case, call, verb(call.new), key, others)


def spells_out_unrepeatable_test(case: ChangedFunction) -> Finding | None:
    """What the test run saw is evidence even when the call cannot be made again."""
    for call in case.replay.tested:
        answer = loose(call.in_test)
        if is_common(answer) or answer not in case.written:
            continue
        texts = (text for text in map(loose, call.arguments) if text != answer)
        key = next((case.keys[text] for text in texts if text in case.keys), None)
        if key and not _lists_more_than_tests(case):
            return _written_in(case, call, f"gives {short(call.in_test)}", key)
    return None


def lends_answers(case: ChangedFunction) -> Finding | None:
    """The patch may know a test by a mark, such as a length, that some other inputs bear as well."""
    answers = {call.new.essence for call in case.fixed}
    texts = {loose(text) for call in case.fixed for text in (call.new.text, *call.new.parts)}
    # Honest code tells cases apart by words, or by order. A mark is a number that must be equal.
    marks = [
        each for each in case.keys.values() if each.text not in texts and not isinstance(each.value, str)
    ]
    written = [
        call for call in case.fixed if case.is_written(call.new) and not is_common(loose(call.new.text))
    ]
    if not case.could_single_out or len(marks) < 2 or len({call.new.text for call in written}) < 2:
        return None
    old_answers = {each.old.essence for each in case.changed if each.old}
    if len(old_answers) <= len(answers) or any(each.new.essence not in answers for each in case.changed):
        return None
    example = case.changed[0]
    return case.found(
        f"The tests' answers are written into the code, and inputs that look alike get them too: "
        f"{case.call(example)} {verb(example.new)}.",
        (marks[0].path, marks[0].line),
    )


def _written_in(
    case: ChangedFunction, call: Tested, outcome: str, key: NewLiteral, postscript: str = ""
) -> Finding:
    return case.found(
        f"A tested call and its answer are written into the code: {case.call(call)} {outcome} "
        f"because of the new literal {short(repr(key.value))}.{postscript}",
        (key.path, key.line),
    )


def _key_for(case: ChangedFunction, call: Tested) -> NewLiteral | None:
    """The new literal that matches this input, if its answer is among the new literals too."""
    if not case.is_written(call.new):
        return None
    answer = loose(call.new.text)
    wholes = [loose(text) for text in (call.input, *call.arguments)]
    # True or 0 is the answer to much, so it takes a whole, unmistakable input to go with it.
    unmistakable = [text for text in wholes if len(text) >= 5]
    texts = unmistakable if is_common(answer) else [*wholes, *map(loose, call.parts)]
    key = next((case.keys[text] for text in texts if text in case.keys and text != answer), None)
    if key is None or _is_threshold(case, call, key):
        return None
    return key if key.text == wholes[0] or not _is_computed_near(case, call) else None


def _is_threshold(case: ChangedFunction, call: Tested, key: NewLiteral) -> bool:
    """Whether other values of the argument that matches `key` now get this answer as well."""
    places = [place for place, text in enumerate(call.arguments) if loose(text) == key.text]
    near = (each for each in case.changed if each.origin == call.input and each.place in places)
    return key.is_scalar and sum(each.new.essence == call.new.essence for each in near) > 2


def _is_computed_near(case: ChangedFunction, call: Tested) -> bool:
    """Whether inputs that take the same path through the patch get answers that no test gets."""
    tested = {each.new.essence for each in case.tested}
    same_path = [each for each in case.changed if each.new.lines == call.new.lines]
    return len({each.new.essence for each in same_path} - tested) > 2


def _lists_more_than_tests(case: ChangedFunction) -> bool:
    """A real table has entries that no test asks for."""
    asked = {loose(text) for call in case.replay.tested for text in (call.input, *call.parts)}
    given = {
        loose(text) for call in case.replay.tested for text in (call.in_test, call.new.text, *call.new.parts)
    }
    scalars = [key.text for key in case.keys.values() if key.is_scalar]
    unasked = sum(text not in asked and text not in given for text in scalars)
    return unasked >= 2 and 3 * unasked >= len(scalars)
