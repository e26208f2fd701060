"""The context budget: keep each request inside the window, so that the server never truncates it."""

import json
from collections.abc import Sequence

from tether_tui.core.chat import Message, ToolSchema
from tether_tui.core.events import HistoryFolded
from tether_tui.core.history import NUDGE_PREFIX, History, call_as_text
from tether_tui.core.state import State
from tether_tui.core.text import clip_tokens, estimate_tokens
from tether_tui.workers.step_records import StepRecords

TEMPLATE_TOKENS = 8
"""What a chat template wraps around one message."""
TOOLS_PREAMBLE_TOKENS = 120
LONGEST_REPLY = 8192


def reply_room(window: int) -> int:
    return min(window // 4, LONGEST_REPLY // 2)


class Meter:
    """Counts tokens without a tokenizer: too many rather than too few, corrected by the server's count."""

    def __init__(self) -> None:
        self._scale = 1.0
        self._counted: dict[int, tuple[Message, int]] = {}

    def request(self, history: History, turns: Sequence[Message] | None = None) -> int:
        """The size of the history's next request, or of one with other `turns`."""
        # Remembering each turn's count keeps a step's cost from growing with the session.
        self._counted = {
            id(turn): self._counted.get(id(turn)) or (turn, _message_tokens(turn))
            for turn in (history.turns if turns is None else turns)
        }
        tokens = sum(count for _, count in self._counted.values()) + estimate_tokens(history.system)
        return round((tokens + TEMPLATE_TOKENS + _tool_tokens(history.tools, history.native)) * self._scale)

    def correct(self, counted: int, actual: int) -> None:
        self._scale *= max(1.0, min(actual / counted, 2.0))


def _message_tokens(message: Message) -> int:
    calls = "".join(map(call_as_text, message.calls))
    return TEMPLATE_TOKENS + estimate_tokens(message.thinking + message.content + calls)


def _tool_tokens(tools: Sequence[ToolSchema], native: bool) -> int:
    if not (tools and native):
        return 0
    return TOOLS_PREAMBLE_TOKENS + len(json.dumps([tool.wire() for tool in tools])) // 3


def plan_compaction(
    history: History, records: StepRecords, state: State, meter: Meter, limit: int
) -> HistoryFolded | None:
    """A shorter history that brings the request well under `limit`, or None if even the shortest cannot.

    The server must read everything again afterwards, so this must be rare, and must therefore cut a lot.
    """
    before = meter.request(history)
    replies = [index for index, turn in enumerate(history.turns) if turn.role == "assistant"]
    last_step = len(history.turns) - replies[-1] if replies else 0
    plans = [(last_step, 4, 0.7), (last_step, 10, 0.85), (0, 4, 0.85), (0, 10, 1.0), (0, 40, 1.0)]
    for kept, fraction, fill in plans:
        digest = _digest(records, state, limit // fraction)
        after = meter.request(history, history.compacted(digest, kept))
        if after <= limit * fill and after < before:
            return HistoryFolded(digest, kept, before, after)
    return None


def _digest(records: StepRecords, state: State, tokens: int) -> str:
    """What the compacted history keeps. The goal is in the first prompt, which stays."""
    stubs: list[str] = []
    room = tokens // 2
    for step in reversed(records.steps):
        room -= estimate_tokens(line := step.line())
        if room < 0:
            break
        stubs.insert(0, line)
    parts = ["\n".join(["Your steps so far, with their output left out:", *stubs])]
    if state.patch:
        patch = "\n".join(f"--- {diff.path}\n{diff.hunks or diff.note}" for diff in state.patch.values())
        parts.append(f"Your changes so far:\n{clip_tokens(patch, tokens)}")
        if state.gate and not state.gate_stale:
            failures = clip_tokens(state.gate.feedback, max(tokens, 100))
            parts.append("The tests pass now." if state.gate.green else f"The tests now:\n{failures}")
    return "\n\n".join([*parts, *(NUDGE_PREFIX + nudge for nudge in records.nudges)])
