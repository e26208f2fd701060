"""The critic's part of the fold. Its events reach none of the worker's figures."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.critic import CriticState
from tether_tui.core.text import one_line

_THINKING = "thinking"
_DOING = {"try_tests": "running its tests", "submit": "proving a counterexample"}


def fold_critic(critic: CriticState, event: ev.Event) -> CriticState | None:
    """None if the event changes nothing."""
    change = _CHANGES.get(type(event))
    return change(critic, event) if change else None


def _started(critic: CriticState, event: ev.CriticStarted) -> CriticState:
    return replace(critic, name=event.name, is_working=True, doing="reading the patch", answer="")


def _acted(critic: CriticState, event: ev.CriticActed) -> CriticState | None:
    match event.event:
        case ev.StepStarted(again=False):
            return replace(critic, requests=critic.requests + 1, doing=_THINKING)
        case ev.ReplyFinished(reply):
            return _spent(critic, reply.usage.prompt, reply.usage.completion, reply.usage.cost)
        case ev.UsageReported(prompt, completion, cost):
            return _spent(critic, prompt, completion, cost)
        case ev.CallStarted(call):
            subject = call.arguments.get("command") or call.arguments.get("path") or ""
            return replace(critic, doing=_DOING.get(call.name) or one_line(f"{call.name} {subject}", 60))
    return None


def _spent(critic: CriticState, prompt: int, completion: int, cost: float | None) -> CriticState:
    return replace(
        critic,
        prompt_tokens=critic.prompt_tokens + prompt,
        completion_tokens=critic.completion_tokens + completion,
        cost=critic.cost if cost is None else (critic.cost or 0.0) + cost,
    )


def _finished(critic: CriticState, event: ev.CriticFinished) -> CriticState:
    critiques = (*critic.critiques, event.critique) if event.critique else critic.critiques
    return replace(critic, is_working=False, doing="", critiques=critiques)


def _resumed(critic: CriticState, _: ev.SessionResumed) -> CriticState:
    """A critic that failed or was skipped gets another try."""
    critiques = tuple(critique for critique in critic.critiques if critique.ending == "looked")
    return replace(critic, is_working=False, doing="", critiques=critiques, answer="")


_CHANGES: dict[type[ev.Event], Callable[[CriticState, Any], CriticState | None]] = {
    ev.CriticStarted: _started,
    ev.CriticActed: _acted,
    ev.CriticFinished: _finished,
    ev.CriticAnswered: lambda critic, event: replace(critic, answer=event.text),
    ev.SessionResumed: _resumed,
    ev.SessionEnded: lambda critic, _: replace(critic, is_working=False, doing=""),
}
