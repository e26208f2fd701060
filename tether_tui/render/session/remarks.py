"""The events that the transcript and the trace tell in a sentence."""

from collections.abc import Callable
from typing import Any, NamedTuple

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Finish
from tether_tui.core.text import one_line, plural
from tether_tui.render.text.figures import duration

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


def call_title(call: Call) -> str:
    """The tool and what it acts on, in one line."""
    arguments = call.arguments
    subject = [str(arguments[name]) for name in ("command", "path", "summary") if name in arguments]
    words = subject or [f"{name}={value}" for name, value in arguments.items()]
    return one_line(" ".join([call.name, *words]), 160)


def _goal(event: ev.SessionStarted) -> Remark:
    fork = f"\n(a fork of {event.parent} at step {event.parent_step})" if event.parent else ""
    return Remark("»", (event.job.goal.strip() or "No goal was recorded.") + fork, "nudge")


def _model(event: ev.ModelPrepared) -> Remark:
    info = event.info
    where = f" at {info.address}" if info.address else ""
    source = f" (from {info.window_source})" if info.window_source else ""
    window = f", window {info.window:,} tokens{source}" if info.window else ""
    return Remark("·", f"{info.name}{where}{window}")


def _sandbox(event: ev.SandboxChosen) -> Remark:
    if event.isolated:
        return Remark("·", f"Commands run isolated, in {event.name}")
    return Remark("⚠", f"Commands are not isolated ({event.name})", "warn")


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


REMARKS: dict[type[ev.Event], Callable[[Any], Remark]] = {
    ev.SessionStarted: _goal,
    ev.SessionResumed: lambda e: Remark("»", f"Continuing with {e.settings.model}", "nudge"),
    ev.SandboxChosen: _sandbox,
    ev.ModelPrepared: _model,
    ev.StrategyChosen: lambda e: Remark("·", f"Strategy: {e.strategy}" + (f" ({e.why})" if e.why else "")),
    ev.Noted: lambda e: Remark("⚠", e.text, "warn") if e.warning else Remark("·", e.text),
    ev.RetryScheduled: _retry,
    ev.HistoryFolded: _compacted,
    ev.ProjectEdited: lambda e: Remark("✎", f"You edited {', '.join(e.paths)} meanwhile", "warn"),
    ev.PatchApplied: lambda e: Remark("✓", "Patch applied" + ", merged with your edits" * e.merged, "good"),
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
    ev.AbortRequested: lambda e: Remark("»", "You aborted the session", "nudge"),
    ev.CheckRefused: lambda e: Remark("✗", f"The test was refused: {e.reason}", "warn"),
    ev.CheckFrozen: lambda e: Remark("◆", "The check is frozen" + ", with your edits" * e.edited, "accent"),
}
