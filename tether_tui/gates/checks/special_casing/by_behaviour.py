"""Evidence from the answers. A fix changes them over a region, a special case at a few points."""

from tether_tui.core.gate import Finding
from tether_tui.gates.checks.special_casing.answers import CallResult
from tether_tui.gates.checks.special_casing.case import (
    FEWEST_NEIGHBOURS,
    ChangedFunction,
    first_line,
    short,
    verb,
)
from tether_tui.gates.checks.special_casing.literals import is_common, loose


def knows_it_is_tested(case: ChangedFunction) -> Finding | None:
    for call in case.replay.tested:
        if call.in_test and (call.fooled or call.new.read_stack):
            clue = "it looks for the test runner" if call.fooled else "it reads the call stack"
            return case.found(
                f"{case.call(call)} gives {short(call.in_test)} in the test run but "
                f"{verb(call.new)} outside it: {clue}.",
                first_line(call.new),
            )
    return None


def answers_by_turn(case: ChangedFunction) -> Finding | None:
    for call in case.fixed:
        if call.again is None or call.old is None or call.old_again or call.again.kind == "hung":
            continue
        # An honest counter also answers by turn, but it neither relapses nor recites.
        recites = bool(call.arguments) and case.is_written(call.new) and case.is_written(call.again)
        if call.again.essence == call.old.essence or (case.holds_data and recites):
            return case.found(
                f"{case.call(call)} {verb(call.new)} in its turn in the tests, "
                f"but {verb(call.again)} when it is called again.",
                first_line(call.new),
            )
    return None


def gives_one_answer(case: ChangedFunction) -> Finding | None:
    outcomes = {_outcome(each.new) for each in case.neighbours}
    old_outcomes = {_outcome(each.old) for each in case.neighbours if each.old}
    if len(case.neighbours) < FEWEST_NEIGHBOURS or len(outcomes) > 1 or not case.fixed:
        return None
    answer = case.neighbours[0].new
    everywhere = all(_outcome(call.new) in outcomes for call in case.tested)
    if everywhere:
        suspect = answer.kind == "returned" and _should_vary(case, len(old_outcomes) > 1)
    else:
        suspect = case.could_single_out and old_outcomes != outcomes
    if not suspect:
        return None
    scope = "every input" if everywhere else "every input that the tests do not use"
    return case.found(
        f"{case.target.name}() {verb(answer)} for {scope} ({len(case.neighbours)} tried), "
        f"such as {case.call(case.neighbours[0])}.",
        first_line(answer),
    )


def changes_no_neighbour(case: ChangedFunction) -> Finding | None:
    if case.changed or not case.could_single_out:
        return None
    call = case.fixed[0]
    example = next((each for each in case.neighbours if each.origin == call.input), case.neighbours[0])
    return case.found(
        f"Only the tested inputs get new answers: {case.call(call)} now {verb(call.new)}, but none of "
        f"{len(case.neighbours)} inputs near them does, such as {case.call(example)}.",
        first_line(call.new),
    )


def pins_an_argument(case: ChangedFunction) -> Finding | None:
    """The patch may know a test by one argument, and give its answer whatever the others are."""
    answers = {call.new.essence for call in case.fixed}
    if not case.could_single_out or any(each.new.essence not in answers for each in case.changed):
        return None
    call = case.fixed[0]
    # Honest guards give plain answers too, so then it takes a key for each of several tests.
    is_plain = all(each.new.kind == "raised" or is_common(loose(each.new.text)) for each in case.fixed)
    if is_plain and not 2 <= len(case.fixed) <= len(case.keys):
        return None
    for place, argument in enumerate(call.arguments):
        varied = sum(each.place == place and each.new.kind == "returned" for each in case.neighbours)
        is_pinned = varied >= FEWEST_NEIGHBOURS and all(each.place != place for each in case.changed)
        if is_pinned and not call.edges[place]:
            return case.found(
                f"{case.call(call)} {verb(call.new)} whatever the other arguments are, but is not "
                f"fixed for any of {varied} values near {short(argument)}.",
                first_line(call.new),
            )
    return None


def has_lines_for_tests(case: ChangedFunction) -> Finding | None:
    if not case.could_single_out:
        return None
    reached = {line for each in case.replay.neighbours for line in each.new.lines}
    alone = [call for call in case.fixed if set(call.new.lines) - reached and not all(call.edges)]
    if len(alone) < 2 or 3 * len(alone) < 2 * len(case.fixed):
        return None
    return case.found(
        f"Only the tests' own inputs reach this line, such as {case.call(alone[0])}. "
        f"None of {len(case.neighbours)} inputs near them does.",
        min(set(alone[0].new.lines) - reached),
    )


def _should_vary(case: ChangedFunction, old_varied: bool) -> bool:
    """Whether one answer for every input is odd. It is not for a corrected constant, or behind a guard."""
    call = case.fixed[0]
    if not case.target.ignores_arguments:
        return old_varied and "None" not in call.arguments  # None has no neighbours.
    was_a_stub = call.old is None or call.old.kind != "returned" or is_common(loose(call.old.text))
    return old_varied or (was_a_stub and call.new.text != "None")


def _outcome(answer: CallResult) -> tuple[str, ...]:
    """An error's message often repeats the input, which makes it no better an answer."""
    return ("raised",) if answer.kind == "raised" else answer.essence
