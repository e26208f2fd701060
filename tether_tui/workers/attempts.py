"""What earlier workers of a session tried in vain, so that the next one does not try it again."""

from collections.abc import Iterable

from tether_tui.core import events as ev
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.core.text import clip, one_line

SHOWN = 4
CHARACTERS_EACH = 300


def failed_attempts(events: Iterable[ev.Event]) -> list[str]:
    """The latest changes that left the gate red, each with its first failure, under a heading."""
    attempts: dict[str, str] = {}
    change = ""
    for event in events:
        match event:
            case ev.PhaseStarted(round=0):  # A test writer's changes would reveal the hidden test.
                attempts, change = {}, ""
            case ev.FilesChanged() if event.snapshot:
                change = clip("\n".join(map(_changed_lines, event.diffs)), CHARACTERS_EACH)
            case ev.GateFinished(result=result) if change:
                if not result.green:
                    attempts[change] = _first_failure(result)
                change = ""
    told = [f"{change}\nThen: {failure}" for change, failure in attempts.items()][-SHOWN:]
    return ["These changes were tried, and did not make the tests pass:", *told] if told else []


def _changed_lines(diff: FileDiff) -> str:
    return "\n".join([diff.path, *(line for line in diff.hunks.split("\n") if line.startswith(("+", "-")))])


def _first_failure(result: GateResult) -> str:
    failure = next(iter(result.failures), None)
    return one_line(f"{failure.test}: {failure.kind} {failure.message}" if failure else result.feedback, 160)
