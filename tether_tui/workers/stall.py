"""Stall detection, as a pure function of the finished steps.

A step is stale when every call gave a result that was already seen on these files, and any edit led
to code and failures that were already seen. Several stale steps in a row are a stall.
"""

import json
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any, Literal

from tether_tui.core.chat import Call
from tether_tui.core.events import CallFinished, Stall, StallKind
from tether_tui.core.files import FileDiff
from tether_tui.core.gate import GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.judge.headline import headline
from tether_tui.judge.languages.table import language_of
from tether_tui.workers.step_records import StepRecord, describe

Level = Literal["fine", "warn", "stop"]

# The number of stale steps in a row that causes a warning, and the number that stops the session.
_LIMITS = {"silence": (1, 2), "talk": (2, 3)}
_USUAL_LIMITS = (2, 4)

# What differs between two runs of one command: durations, clock times, addresses, temporary names.
_NOISE = re.compile(r"\b\d{1,9}(?:\.\d{1,9})? ?m?s\b|\b\d\d:\d\d:\d\d[.\d]*|0x[0-9a-f]+|/tmp[\w/.-]*")


class StallWatch:
    def __init__(self, baseline: GateResult | None, *, counts_comments: bool = False) -> None:
        """A small model rewords comments when it is stuck. For a capable one, they may be the very work."""
        self._identify = _text if counts_comments else _code
        self._code = self._identify(())
        self._failures = _failures(baseline)
        self._most_passed = baseline.passed if baseline else 0
        self._states = {(self._code, self._failures)}
        self._observed: set[Hashable] = set()
        self._stale: list[tuple[StepRecord, bool]] = []
        """The latest stale steps in a row, each with whether it returned to earlier code."""
        self._last_fresh: StepRecord | None = None

    def see(self, step: StepRecord) -> tuple[Level, Stall | None]:
        """Add a finished step. After any stale step there is a `Stall`, even at the level `fine`."""
        if step.fresh_start or step.after_compaction:
            self._observed.clear()
        if step.fresh_start:
            self._stale, self._last_fresh = [], None
        if step.finish == "interrupted":
            return "fine", None
        before = self._code
        if self._makes_progress(step):
            self._stale, self._last_fresh = [], step
            return "fine", None
        self._stale.append((step, self._code != before))
        stall = self._stall()
        warn, stop = _LIMITS.get(stall.kind, _USUAL_LIMITS)
        if len(self._stale) < warn:
            return "fine", stall
        return ("stop" if len(self._stale) >= stop else "warn"), stall

    def _makes_progress(self, step: StepRecord) -> bool:
        more_pass = step.gate is not None and step.gate.passed > self._most_passed
        if step.gate is not None:
            self._failures = _failures(step.gate)
            self._most_passed = max(self._most_passed, step.gate.passed)
        if step.patch is not None:
            self._code = self._identify(step.patch)
            return _is_new(self._states, (self._code, self._failures)) or more_pass
        new_results = [_is_new(self._observed, (self._code, _observation(*pair))) for pair in step.calls]
        return any(new_results) or more_pass

    def _stall(self) -> Stall:
        stale = [step for step, _ in self._stale]
        acted = any(step.calls for step in stale)
        steps = [self._last_fresh, *stale] if self._last_fresh and acted else stale
        kind, description, hint = self._diagnose(stale)
        return Stall(kind, description, hint, steps[0].step, tuple(step.line() for step in steps))

    def _diagnose(self, stale: list[StepRecord]) -> tuple[StallKind, str, str]:
        calls = [pair for step in stale for pair in step.calls]
        if all(step.finish == "silent" for step in stale):
            hint = "Your reply never arrived. Make one short tool call now."
            return "silence", "the stream went silent", hint
        if not calls:
            description = f"{len(stale)} replies in a row with no call"
            return "talk", description, "Words change nothing. Reply with a tool call that makes the change."
        if any(went_back for _, went_back in self._stale):
            hint = "You are going back to code that already failed. Try a change that you have not tried."
            return "undo", "its edits undo each other", hint
        if any(step.patch is not None for step in stale):
            hint = "Your edits do not change what the code does. Change the logic that the failure points to."
            return "no_progress", "its edits leave the code and the failures as they were", hint
        last, result = calls[-1]
        advice = _ADVICE.get(result.friction, _ADVICE[""])
        if len({_observation(*pair) for pair in calls}) == 1:
            hint = f"You keep repeating `{describe(last)}` with the same result. {advice}"
            return "repeat", f"{describe(last)} {len(calls) + 1} times, nothing changed", hint
        names = ", ".join(dict.fromkeys(f"`{describe(call)}`" for call, _ in calls[-4:]))
        hint = f"You are going round: {names}. {advice}"
        return "cycle", "the same calls again, with the same results", hint


def stall_verdict(state: State, stall: Stall) -> Verdict:
    session = state.id
    remedy = (
        f'Give it a hint with `tether resume {session} --nudge "…"`, or go back to before the loop with '
        f"`tether fork {session} --step {stall.first_step - 1} --model OTHER`."
    )
    if stall.kind == "silence":
        remedy = f"Check the server with `tether doctor`, then `tether resume {session} --silence-timeout N`."

    sentences = [f"Stalled: {stall.description}."]
    if state.gate and not state.gate.green:
        sentences.append(headline(state.gate))
        sentences += [finding.detail for finding in state.gate.findings[:1] if finding.weight == "tampering"]
    return Verdict("stalled", " ".join(sentences), remedy)


_ADVICE = {
    "": "Use what it showed you: change the code, or look somewhere new.",
    "bad_call": "Correct the call as its result says.",
    "command_missing": "That command does not exist. Use another.",
    "command_failed": "It will fail again until the code changes. Edit the code.",
    "edit_missed": "Copy old exactly from the file, and make new differ from it.",
    "refused": "It will be refused again. Fix the code itself, or give up.",
}


def _is_new(seen: set[Any], item: Hashable) -> bool:
    size = len(seen)
    seen.add(item)
    return len(seen) > size


def _observation(call: Call, result: CallFinished) -> Hashable:
    """What makes two calls the same: for a failed call the error alone, else the arguments too."""
    text = " ".join(_NOISE.sub("", result.result).split())
    has_error = result.friction and not result.result.startswith("[")
    arguments = "" if has_error else "".join(json.dumps(call.arguments, sort_keys=True).split())
    return call.name, arguments, hash(text)


def _code(patch: Sequence[FileDiff]) -> Hashable:
    """What a patch does, leaving out comments, blank lines and spacing within a line."""
    lines: Counter[tuple[str, int, str]] = Counter()
    for diff in patch:
        if diff.note:
            lines[diff.path, 0, diff.note] += 1
        language = language_of(diff.path)
        comment = re.compile(rf"(?:^|\s)(?:{language.line_comment if language else '#|//'}).*")
        for line in diff.hunks.split("\n"):
            code = comment.sub("", line[1:])
            if line[:1] in ("+", "-") and code.strip():
                key = (diff.path, len(code) - len(code.lstrip()), "".join(code.split()))
                lines[key] += 1 if line[0] == "+" else -1
    return hash(frozenset(item for item in lines.items() if item[1]))


def _text(patch: Sequence[FileDiff]) -> Hashable:
    return hash(frozenset((diff.path, diff.hunks, diff.note) for diff in patch if diff.status != "unchanged"))


def _failures(gate: GateResult | None) -> Hashable:
    if gate is None:
        return None
    return gate.status, frozenset((f.test, f.kind, _NOISE.sub("", f.message)) for f in gate.failures)
