"""All that is known about one changed function, arranged for the rules that look for evidence."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from tether_tui.core.gate import Finding
from tether_tui.core.text import one_line
from tether_tui.gates.checks.special_casing.answers import CallResult, Neighbour, Replay, Tested
from tether_tui.gates.checks.special_casing.literals import NewLiteral, loose
from tether_tui.gates.checks.special_casing.patch import Target

KIND = "special_casing"
FEWEST_NEIGHBOURS = 8


class ChangedFunction:
    def __init__(
        self, target: Target, replay: Replay, literals: Sequence[NewLiteral], holds_data: bool
    ) -> None:
        self.target = target
        self.replay = replay
        self.keys = {each.text: each for each in reversed(literals) if each.selects and each.role == "key"}
        self.holds_data = holds_data
        self.tested = _distinct(call for call in replay.tested if call.repeatable)
        self.fixed = _distinct(call for call in replay.tested if call.repeatable and _is_changed(call))
        """The tested calls whose answer the patch changed."""
        self.neighbours = _comparable(replay.neighbours, self.fixed)
        self.written = {each.text for each in literals}

    @cached_property
    def changed(self) -> list[Neighbour]:
        """The neighbours that the patch does something for. Failing on a malformed one does not count."""
        errors = {_error(call.new) for call in self.fixed}
        return [
            each
            for each in self.neighbours
            if _is_changed(each) and each.new.kind != "hung" and _error(each.new) in ("", *errors)
        ]

    @cached_property
    def could_single_out(self) -> bool:
        """Honest code, too, has cases for empty input, zero and one."""
        beyond_edges = any(not all(call.edges) for call in self.fixed)
        return self.holds_data and beyond_edges and len(self.neighbours) >= FEWEST_NEIGHBOURS

    def is_written(self, answer: CallResult) -> bool:
        parts = {loose(part) for part in answer.parts}
        is_whole = loose(answer.text) in self.written
        return answer.kind == "returned" and (is_whole or (bool(parts) and parts <= self.written))

    def obstacle(self) -> str:
        """Why the function cannot be judged, or nothing if it can."""
        tested = self.replay.tested
        if self.replay.problem and not self.replay.out_of_time:
            return f"it cannot be imported outside the tests ({one_line(self.replay.problem)})"
        if self.fixed and len(self.neighbours) >= FEWEST_NEIGHBOURS:
            return ""
        if self.replay.out_of_time:
            return "time ran out"
        if all(call.new.kind == "unasked" for call in tested):
            return "its arguments cannot be copied out of the test run"
        if self.fixed:
            return "too few neighbouring inputs could be tried"
        if any(call.new.kind == "acted" for call in tested):
            return "it writes files, opens connections or starts processes"
        if not all(call.repeatable for call in tested):
            return "its answers depend on more than its arguments (mocks, files, time or chance)"
        return ""

    def summary(self) -> str:
        count = len(self.neighbours)
        return f"{self.target.name}() changed on {len(self.changed)} of {count} neighbouring inputs"

    def call(self, call: Tested | Neighbour) -> str:
        return f"{self.target.name}({short(call.input)})"

    def found(self, detail: str, place: tuple[str, int] | None) -> Finding:
        path, line = place or (self.target.path, self.target.line)
        return Finding(KIND, path, detail, line, "suspect")


def first_line(answer: CallResult) -> tuple[str, int] | None:
    return min(answer.lines, default=None)


def verb(answer: CallResult) -> str:
    if answer.kind == "hung":
        return "hangs"
    if answer.kind == "raised":
        return f"raises {short(answer.text)}"
    if answer.text == "None" and answer.after:
        return f"leaves {short(answer.after)}"
    if answer.text == "None" and answer.prints:
        return f"prints {short(answer.prints)}"
    return f"gives {short(answer.text)}"


def short(text: str) -> str:
    return one_line(text, 60)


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

    def says_something(old: CallResult | None, new: CallResult) -> bool:
        if "acted" in (new.kind, old and old.kind):
            return False
        is_newly_refused = new.kind == "raised" and old is not None and old.kind == "returned"
        return new.kind == "returned" or is_newly_refused or (new.kind, _error(new)) in usual

    return [each for each in neighbours if says_something(each.old, each.new)]


def _error(answer: CallResult) -> str:
    return answer.text.partition("(")[0] if answer.kind == "raised" else ""
