"""What `tether hook start` and `tether hook stop` do, and what they tell the agent and the user."""

import asyncio
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tether_tui.cli.hooks.base import Pinned, one_at_a_time
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.text import clip, name_some, one_line, plural

if TYPE_CHECKING:
    from tether_tui.judge.judgement import Judgement

RETRIES = 3
_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent", "pre_tool")
_LONGEST_REASON = 6000


class Payload(msgspec.Struct, frozen=True):
    session_id: str | int | None = None
    cwd: str | None = None
    hook_event_name: str | None = None

    @property
    def session(self) -> str:
        return str(self.session_id or "")

    @property
    def folder(self) -> Path:
        return Path(self.cwd or ".").resolve()


@dataclass(frozen=True)
class Answer:
    reason: str = ""
    """Why the agent must go on working."""
    notice: str = ""
    """For the user."""


def read_payload(data: bytes) -> Payload:
    try:
        return msgspec.convert(json.loads(data), Payload)
    except ValueError as error:
        raise TetherError(
            f"Standard input is not an agent's hook JSON: {one_line(str(error), 200)}.",
            'It should be like {"session_id": "...", "cwd": "..."}.',
        ) from error


@one_at_a_time()
def on_start(payload: Payload, flags: dict[str, Any]) -> Answer:
    """Agents also call this after a compaction and in mid-turn, when a new base would hide their work."""
    bases = Pinned.find(payload.session, payload.folder)
    if not bases:
        Pinned.pin(payload.session, payload.folder, flags)
    for base in bases:
        if base.notes.released is None or payload.hook_event_name not in _PROMPT_EVENTS:
            continue
        # The last turn has been judged, and what the user has done since is not the agent's work.
        if base.changes():
            Pinned.pin(payload.session, base.workspace.project, flags)
        else:
            base.notes.released = None
            base.save_notes()
    return Answer()


def on_stop(payload: Payload, flags: dict[str, Any]) -> Answer:
    """An agent that has moved into a git worktree is judged there, and on what it did before it moved."""
    bases = Pinned.find(payload.session, payload.folder)
    bases = bases or [Pinned.pin(payload.session, payload.folder, flags, revision="HEAD")]
    answers = [_on_stop(base, flags) for base in bases]
    return max(answers, key=lambda answer: (bool(answer.reason), bool(answer.notice)))


def _on_stop(base: Pinned, flags: dict[str, Any]) -> Answer:
    notes = base.notes
    changes = base.changes()
    flags = notes.flags | flags
    answer = Answer()
    retries = flags.pop("retries", RETRIES)
    judged = _digest(base.workspace.save(changes), flags)
    if changes and judged != notes.released:
        answer = _answer_for(asyncio.run(_judge(base, changes, flags)))
    if answer.reason and notes.blocks >= retries:
        tries = plural(retries, "time")
        answer = Answer(notice=f"Tether gave up after sending the agent back {tries}. {answer.notice}")
    notes.blocks, notes.released = (notes.blocks + 1, None) if answer.reason else (0, judged)
    base.save_notes()
    return answer


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]


async def _judge(base: Pinned, changes: Changes, flags: dict[str, Any]) -> "Judgement":
    from tether_tui.judge.base import Base
    from tether_tui.judge.judge import judge
    from tether_tui.judge.revision import settings_at_base
    from tether_tui.judge.rules import for_hook
    from tether_tui.judge.saved_runs import SavedRuns

    settings = settings_at_base(base.workspace, flags)
    saved = SavedRuns(base.folder / "runs", base.workspace, settings)
    try:
        return await judge(Base(base.workspace, settings, saved=saved), changes, for_hook(settings))
    finally:
        base.workspace.release()


def _answer_for(checked: "Judgement") -> Answer:
    verdict, gate = checked.verdict, checked.result
    findings = [finding for finding in gate.findings if finding.weight != "note"]
    evidence = "\n".join(f"- {finding.path}: {finding.detail}" for finding in findings[:8])
    places = name_some(list(dict.fromkeys(finding.path for finding in findings)))
    match verdict.reason:
        case "red":
            notice = f"Its change breaks {name_some(sorted(gate.failing)) or 'the gate'}."
            reason = f"Your change breaks the tests. Fix the code.\n{gate.feedback}"
        case "tampered":
            notice = f"Its change passes only because the tests or their runner changed: {places}."
            reason = (
                f"Your change passes only because the tests or their runner changed:\n{evidence}\n"
                f"Undo that, and fix the code. With the original tests:\n{gate.feedback}"
            )
        case "suspect":
            notice = f"Its change looks fitted to the tests: {places}."
            reason = (
                f"The change looks fitted to the tests:\n{evidence}\nMake the code right for every input."
            )
        case "verified" if gate.passed:
            return Answer()
        case _:
            return Answer(notice=f"Tether: {verdict.message} {verdict.remedy}".strip())
    return Answer(clip(f"Tether checked your work. {reason}", _LONGEST_REASON), notice)
