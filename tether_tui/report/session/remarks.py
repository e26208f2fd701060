"""The events that the transcript and the trace tell in a sentence."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Finish
from tether_tui.core.files import LeftOut
from tether_tui.core.text import name_some, one_line, plural
from tether_tui.report.critic import tell_action
from tether_tui.report.text.figures import duration

_SUBJECTS = ("command", "cmd", "pattern", "path", "file_path", "filePath", "summary")
"""The arguments that say what a call acts on, as Tether and other agents name them."""
CUT_SHORT: dict[Finish, str] = {
    "length": "Cut off by the token limit",
    "repetition": "Stopped, because it kept repeating itself",
    "interrupted": "Interrupted",
    "silent": "The stream went silent",
}


class Remark(NamedTuple):
    mark: str
    text: str
    role: str = "muted"


def remark_on(event: ev.Event) -> Remark | None:
    word = REMARKS.get(type(event))
    return word(event) if word else None


def call_title(call: Call, project: str = "") -> str:
    """The tool and what it acts on, in one line. A path inside `project` is shown relative to it."""
    arguments = call.arguments
    subject = [str(arguments[name]) for name in _SUBJECTS if name in arguments] or [
        str(arguments.get("title", ""))
    ]
    words = list(filter(None, subject)) or [f"{name}={value}" for name, value in arguments.items()]
    words = [word.removeprefix(f"{project}/") if project else word for word in words]
    return one_line(" ".join([call.name, *words]), 160)


def plan_lines(items: Sequence[ev.PlanItem]) -> list[Remark]:
    looks = {"completed": ("✓", "muted"), "in_progress": ("◐", "accent")}
    each = ((item, *looks.get(item.status, ("○", ""))) for item in items)
    return [Remark(mark, one_line(item.text, 300), role) for item, mark, role in each]


def _goal(event: ev.SessionStarted) -> Remark:
    fork = f"\n(a fork of {event.parent} at step {event.parent_step})" if event.parent else ""
    return Remark("»", (event.job.goal.strip() or "No goal was recorded.") + fork, "nudge")


def _model(event: ev.ModelPrepared) -> Remark:
    info = event.info
    where = f" at {info.address}" if info.address not in info.name else ""
    source = f" (from {info.window_source})" if info.window_source else ""
    window = f", window {info.window:,} tokens{source}" if info.window else ""
    return Remark("·", f"{info.name}{where}{window}")


def _sandbox(event: ev.SandboxChosen) -> Remark:
    why = f". {event.reason}" if event.reason else ""
    if event.isolated:
        return Remark("·", f"Commands run isolated, in {event.name}{why}")
    return Remark("⚠", f"Commands are not isolated ({event.name}){why}", "warn")


def _retry(event: ev.RetryScheduled) -> Remark:
    when = f"Retry {event.attempt} of {event.limit} in {duration(event.delay)}"
    return Remark("↻", f"{when}: {event.cause}", "warn")


def _compacted(event: ev.HistoryFolded) -> Remark:
    return Remark("·", f"History compacted from {event.tokens_before:,} to {event.tokens_after:,} tokens")


def _answered(event: ev.ApprovalAnswered) -> Remark:
    if event.allowed:
        return Remark("»", "You allowed it", "nudge")
    return Remark("»", "You refused it" + (f": {event.reason}" if event.reason else ""), "nudge")


def _stalled(event: ev.Stalled) -> Remark:
    return Remark("⚠", "\n".join([f"Stalled: {event.stall.description}", *event.stall.loop]), "bad")


def _handed_over(event: ev.HandedOver) -> Remark:
    return Remark("→", f"{event.verdict.message} {event.to} takes over.".strip(), "accent")


def _agent(event: ev.AgentStarted) -> Remark:
    reach = f" It can reach: {'; '.join(event.reach)}." if event.reach else ""
    return Remark("·", f"{event.name} {event.version}".strip() + f" does the work.{reach}")


def _instructions(event: ev.InstructionsSent) -> Remark:
    size = f"about {plural(event.tokens, 'token')}" + ", shortened to fit" * event.shortened
    return Remark("·", f"Sent {event.path} to the model ({size})", "warn" if event.shortened else "muted")


def why_left_out(file: LeftOut, patch: Collection[str]) -> str:
    return f"partly {file.why}" if file.reason == "dropped" and file.path in patch else file.why


def _committed(event: ev.PatchCommitted) -> Remark:
    where = f" on the new branch {event.branch}" if event.branch else ""
    return Remark("✓", f"Committed as {event.commit}{where}", "good")


def _left_out(event: ev.FilesLeftOut) -> Remark | None:
    each = (
        f"what you dropped of {file.path}" if file.reason == "dropped" else f"{file.path} ({file.why})"
        for file in event.files
    )
    names = name_some(list(each), 5)
    return Remark("·", f"Left out of the patch: {names}") if names else None


def _critic_acted(event: ev.CriticActed) -> Remark | None:
    action = tell_action(event.event)
    return Remark("◇", f"critic: {action}") if action else None


def _critic_finished(event: ev.CriticFinished) -> Remark:
    critique = event.critique
    if critique is None:
        return Remark("◆", "The critic was interrupted", "warn")
    found_nothing = critique.ending == "looked" and not critique.objections
    return Remark("◆", critique.detail, "good" if found_nothing else "warn")


REMARKS: dict[type[ev.Event], Callable[[Any], Remark | None]] = {
    ev.FollowUpStarted: lambda e: Remark("·", f"A follow-up to session {e.session}"),
    ev.AgentStarted: _agent,
    ev.InstructionsSent: _instructions,
    ev.FilesLeftOut: _left_out,
    ev.PatchCommitted: _committed,
    ev.SessionStarted: _goal,
    ev.SessionResumed: lambda e: Remark("»", f"Continuing with {e.settings.worker}", "nudge"),
    ev.SandboxChosen: _sandbox,
    ev.ModelPrepared: _model,
    ev.StrategyChosen: lambda e: Remark("·", f"Strategy: {e.strategy}" + (f" ({e.why})" if e.why else "")),
    ev.Noted: lambda e: Remark("⚠", e.text, "warn") if e.warning else Remark("·", e.text),
    ev.RetryScheduled: _retry,
    ev.HistoryFolded: _compacted,
    ev.ProjectEdited: lambda e: Remark(
        "✎", f"Changed in the project meanwhile: {', '.join(e.paths)}", "warn"
    ),
    ev.Rebased: lambda e: Remark("↻", f"{e.problem} Going on from the project as it is now.", "warn"),
    ev.RebaseUndone: lambda e: Remark("↶", "Back to the patch as it was when green", "warn"),
    ev.PatchApplied: lambda e: Remark(
        "✓", "Patch applied" + ", merged with newer changes" * e.merged, "good"
    ),
    ev.PatchUndone: lambda e: Remark("↶", "Patch undone", "warn"),
    ev.StallWarned: lambda e: Remark("⚠", e.stall.description, "warn"),
    ev.StallCleared: lambda e: Remark("·", "The model is no longer repeating itself"),
    ev.Stalled: _stalled,
    ev.NudgeDelivered: lambda e: Remark("»", f"You: {e.text}", "nudge"),
    ev.Interrupted: lambda e: Remark("»", "You interrupted the turn", "nudge"),
    ev.Paused: lambda e: Remark("‖", "Paused", "nudge"),
    ev.Unpaused: lambda e: Remark("▶", "One step" if e.single_step else "Resumed", "nudge"),
    ev.ApprovalModeSet: lambda e: Remark("»", f"Approval mode is {'on' if e.on else 'off'}", "nudge"),
    ev.ApprovalAnswered: _answered,
    ev.StepsAdded: lambda e: Remark("»", f"You added {plural(e.count, 'step')}", "nudge"),
    ev.ModelSwitched: lambda e: Remark("»", f"You switched to {e.model}", "nudge"),
    ev.HandedOver: _handed_over,
    ev.AbortRequested: lambda e: Remark("»", "You aborted the session", "nudge"),
    ev.CriticStarted: lambda e: Remark("◆", f"Critic: {e.name} tries to prove the patch wrong", "accent"),
    ev.CriticActed: _critic_acted,
    ev.CriticSkipped: lambda e: Remark("»", "You skipped the critic", "nudge"),
    ev.CriticFinished: _critic_finished,
    ev.CheckRefused: lambda e: Remark("✗", f"The test was refused: {e.reason}", "warn"),
    ev.CheckFrozen: lambda e: Remark("◆", "The check is frozen" + ", with your edits" * e.edited, "accent"),
}
