"""What `tether hook start` and `tether hook stop` do, and what they tell the agent and the user."""

import asyncio
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tether_tui import __version__
from tether_tui.cli.hooks.base import Base, one_at_a_time
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.text import clip, name_some, one_line, plural

if TYPE_CHECKING:
    from tether_tui.judge.revision import CheckedChange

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
    base = Base.find(payload.session, payload.folder)
    if base is None:
        Base.pin(payload.session, payload.folder, flags)
    elif base.notes.released is not None and payload.hook_event_name in _PROMPT_EVENTS:
        # The last turn has been judged, and what the user has done since is not the agent's work.
        if base.changes():
            Base.pin(payload.session, base.workspace.project, flags)
        else:
            base.notes.released = None
            base.save_notes()
    return Answer()


def on_stop(payload: Payload, flags: dict[str, Any]) -> Answer:
    session, folder = payload.session, payload.folder
    base = Base.find(session, folder) or Base.pin(session, folder, flags, revision="HEAD")
    notes, changes = base.notes, base.changes()
    flags, answer = notes.flags | flags, Answer()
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


async def _judge(base: Base, changes: Changes, flags: dict[str, Any]) -> "CheckedChange":
    from tether_tui.judge.revision import judge_change, settings_at_base

    settings = settings_at_base(base.workspace, flags)
    saved = base.folder / f"baseline-{_digest(__version__, settings)}"
    try:
        return await judge_change(base.workspace, settings, changes, baseline_file=saved, known_failures=True)
    finally:
        base.workspace.release()


def _answer_for(checked: "CheckedChange") -> Answer:
    verdict, gate = checked.verdict, checked.gate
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
        case "verified":
            return Answer()
        case _:
            return Answer(notice=f"Tether: {verdict.message} {verdict.remedy}".strip())
    return Answer(clip(f"Tether checked your work. {reason}", _LONGEST_REASON), notice)
