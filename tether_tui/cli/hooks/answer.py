"""What `tether hook start` and `tether hook stop` do, and what they tell the agent and the user."""

import asyncio
import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from tether_tui.cli.hooks.base import Notes, Pinned, one_at_a_time
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.core.text import clip, name_some, one_line, plural

if TYPE_CHECKING:
    from tether_tui.judge.judgement import Judgement

RETRIES = 3
_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent", "pre_tool")
_LONGEST_REASON = 6000
_PROMPTS_KEPT = 5
_TEST_TOKENS = 1000


class Payload(msgspec.Struct, frozen=True):
    session_id: str | int | None = None
    cwd: str | None = None
    hook_event_name: str | None = None
    prompt: str | None = None
    last_assistant_message: str | None = None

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

    for base in Pinned.find(payload.session, payload.folder) if payload.prompt else ():
        prompts = [*base.notes.prompts, clip(payload.prompt or "", _LONGEST_REASON)]
        base.notes.prompts = prompts[-_PROMPTS_KEPT:]
        base.save_notes()
    return Answer()


def on_stop(payload: Payload, flags: dict[str, Any]) -> Answer:
    """An agent that has moved into a git worktree is judged there, and on what it did before it moved."""
    bases = Pinned.find(payload.session, payload.folder)
    bases = bases or [Pinned.pin(payload.session, payload.folder, flags, revision="HEAD")]
    answers = [_on_stop(base, payload, flags) for base in bases]
    return max(answers, key=lambda answer: (bool(answer.reason), bool(answer.notice)))


def _on_stop(base: Pinned, payload: Payload, flags: dict[str, Any]) -> Answer:
    notes = base.notes
    changes = base.changes()
    flags = notes.flags | flags
    answer = Answer()
    retries = flags.pop("retries", RETRIES)
    judged = _digest(base.workspace.save(changes), flags)
    if changes and judged != notes.released:
        checked = asyncio.run(_judge(base, changes, flags))
        answer = _answer_for(checked)
        notes.critiques = checked.critic.critiques
        if checked.verdict.reason == "suspect" and checked.result.counterexamples:
            answer = _answer_for_counterexamples(checked, notes, judged, payload)
    if answer.reason and notes.blocks >= retries:
        tries = plural(retries, "time")
        answer = Answer(notice=f"Tether gave up after sending the agent back {tries}. {answer.notice}")
    notes.blocks, notes.released = (notes.blocks + 1, None) if answer.reason else (0, judged)
    if not answer.reason:
        notes.refuted = []
    base.save_notes()
    return answer


def _digest(*values: object) -> str:
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:16]


async def _judge(base: Pinned, changes: Changes, flags: dict[str, Any]) -> "Judgement":
    from tether_tui.judge.base import Base
    from tether_tui.judge.revision import settings_at_base
    from tether_tui.judge.rules import for_hook
    from tether_tui.judge.saved_runs import SavedRuns
    from tether_tui.session.critic import CriticOnRequest

    settings = settings_at_base(base.workspace, flags)
    saved = SavedRuns(base.folder / "runs", base.workspace, settings)
    critic = CriticOnRequest(flags, lambda: "\n\n".join(base.notes.prompts), base.notes.critiques)
    try:
        return await critic.judge(Base(base.workspace, settings, saved=saved), changes, for_hook(settings))
    finally:
        base.workspace.release()


def _answer_for_counterexamples(checked: "Judgement", notes: Notes, judged: str, payload: Payload) -> Answer:
    """An agent that stops again with the same files has answered, and the user then decides."""
    from tether_tui.report.critic import counterexample_lines
    from tether_tui.report.text.lines import text_of
    from tether_tui.workers.roles.critic.mending import ROUNDS, show_to_worker

    counterexamples = checked.result.counterexamples
    said = payload.last_assistant_message if notes.refuted else ""
    evidence = "\n".join(map(text_of, counterexample_lines(counterexamples, said or "")))
    notice = f"A critic wrote a test that the change fails.\n{evidence}"
    if judged in notes.refuted or len(notes.refuted) == ROUNDS:
        return Answer(notice=f"Tether: {notice}")

    notes.refuted.append(judged)
    return Answer(f"Tether checked your work. {show_to_worker(counterexamples, _TEST_TOKENS)}", notice)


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
            missed = [check for check in gate.checks if check.name == "critic" and check.state != "passed"]
            is_news = missed and not missed[0].is_off
            return Answer(notice=f"Tether: the critic did not finish. {missed[0].detail}" if is_news else "")
        case _:
            return Answer(notice=f"Tether: {verdict.message} {verdict.remedy}".strip())
    return Answer(clip(f"Tether checked your work. {reason}", _LONGEST_REASON), notice)
