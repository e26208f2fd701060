"""A session as an ATIF trajectory: one agent step for each model request.

What ATIF has no field for, such as the gate and the verdict, goes into `extra`.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import msgspec

from tether_tui.core import events as ev
from tether_tui.core.chat import Json, Message, Reply
from tether_tui.core.gate import GateResult
from tether_tui.core.history import History
from tether_tui.core.state import State, fold
from tether_tui.patch.diff import patch_from_hunks

SCHEMA_VERSION = "ATIF-v1.7"


def to_atif(events: Sequence[ev.Event], scores: Any = None) -> Json:
    """`scores` holds an eval's scores for the session, if it has any."""
    trajectory = _Trajectory()
    for event in events:
        trajectory.add(event)
    state = trajectory.state
    # ATIF demands a step, even of a session that ended before it had a prompt.
    turns = trajectory.steps or [{"source": "user", "message": state.job.goal}]
    steps = [{"step_id": number, **step} for number, step in enumerate(turns, 1)]
    version = events[0].version if isinstance(events[0], ev.SessionStarted) else ""
    agent = {
        "name": state.imported_from or "tether",
        "version": version or "unknown",
        **_present(model_name=state.settings.model, tool_definitions=list(trajectory.tools.values())),
    }
    cached = sum(step.get("metrics", {}).get("cached_tokens", 0) for step in steps)
    totals = _present(
        total_prompt_tokens=state.prompt_tokens,
        total_completion_tokens=state.completion_tokens,
        total_cached_tokens=cached,
        total_cost_usd=state.cost,
        total_steps=len(steps),
    )
    return {
        "schema_version": SCHEMA_VERSION,
        "session_id": state.id,
        "agent": agent,
        "steps": steps,
        "final_metrics": totals,
        "extra": _outcome(state) | ({} if scores is None else {"scores": scores}),
    }


class _Trajectory:
    def __init__(self) -> None:
        self.state = State()
        self.steps: list[Json] = []
        self.tools: dict[str, Json] = {}
        self._history = History()
        self._turn: Json | None = None
        self._reply: Reply | None = None
        self._resumed = False
        self._inheriting = False

    def add(self, event: ev.Event) -> None:
        self.state = fold(self.state, event)
        self._history.add(event)
        if isinstance(event, ev.ConversationStarted | ev.ToolsChanged):
            self.tools |= {tool.name: tool.wire() for tool in event.tools}
        match event:
            case ev.SessionStarted():
                self._inheriting = self._resumed = event.parent is not None
            case ev.SessionResumed():
                self._resumed = True
                self._inheriting &= event.step < (self.state.parent_step or 0)
            case ev.ConversationStarted():
                self._begin_conversation(event)
            case ev.NudgeDelivered():
                self._append("user", event.text)
            case ev.HistoryFolded():
                self._replace_context("compaction", "The history was compacted.", self._history.messages)
            case ev.ToolsChanged():
                self._replace_context("injection", "The tools changed.", self._history.messages)
            case ev.StepStarted():
                self._begin_turn(event)
            case ev.ModelTold() if self._turn is None:
                self._append("system", event.text)
            case ev.ReplyFinished() if self._turn is not None:
                # Another agent's step may hold its reply in several parts.
                self._reply = self._reply.joined(event.reply) if self._reply else event.reply
                self._turn |= _reply_fields(self._reply)
                self._turn["extra"] |= {"finish": self._reply.finish} | _present(raw=self._reply.raw)
            case _ if self._turn is not None:
                _add_to_turn(self._turn, event)

    def _begin_conversation(self, event: ev.ConversationStarted) -> None:
        if self.steps:
            self._replace_context("pruning", "The history starts again.", [Message("system", event.system)])
        elif event.system:
            self._append("system", event.system)
        self._append("user", event.prompt)

    def _replace_context(self, kind: str, why: str, messages: Iterable[Message]) -> None:
        """By ATIF's convention, this step's observation is all that the model has of what came before."""
        results = [
            {
                "content": message.content,
                "extra": _present(role=message.role, calls=message.wire().get("tool_calls")),
            }
            for message in messages
        ]
        extra = {"context_management": {"type": kind, "boundary": "replace"}}
        self._append("system", why, extra=extra, observation={"results": results})

    def _begin_turn(self, event: ev.StepStarted) -> None:
        if event.again:
            # The refused request got no answer, so it is no step of the trajectory.
            self.steps = [step for step in self.steps if step.get("extra", {}).get("step") != event.step]
        state = self.state
        self._inheriting &= event.step <= (state.parent_step or 0)
        extra = {"step": event.step, "finish": "unfinished"} | _present(
            label=event.label,
            phase=state.phase.phase if state.phase else None,
            sampling=msgspec.to_builtins(event.sampling),
        )
        model = state.model.name if state.model else state.settings.model
        self._turn = self._append("agent", "", extra=extra, **_present(model_name=model))

    def _append(self, source: str, message: str, **fields: Any) -> Json:
        step = {"source": source, "message": message, **fields}
        # An event's time is seconds of running, so it gives a date only until the first resume.
        if self.state.started and not self._resumed:
            with suppress(OverflowError, ValueError, OSError):  # An absurd time is left out.
                moment = datetime.fromtimestamp(self.state.started + self.state.at, UTC)
                step["timestamp"] = moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        if self._inheriting:
            step["is_copied_context"] = True
        self.steps.append(step)
        self._turn = self._reply = None
        return step


def _add_to_turn(turn: Json, event: ev.Event) -> None:
    extra = turn["extra"]
    match event:
        case ev.TextStreamed(thinking=False):
            turn["message"] += event.text
        case ev.RetryScheduled():
            turn["message"] = ""
        case ev.CallFinished():
            made = any(call["tool_call_id"] == event.call_id for call in turn.get("tool_calls", ()))
            source = {"source_call_id": event.call_id} if made else {}
            _results(turn).append(source | {"content": event.result})
        case ev.ModelTold():
            _results(turn).append({"content": event.text, "extra": {"topic": event.topic}})
        case ev.FilesChanged():
            extra["diff"] = extra.get("diff", "") + patch_from_hunks(event.diffs).decode(errors="replace")
        case ev.GateFinished() if event.purpose != "baseline":
            extra["gate"] = _gate(event.result)
        case ev.CheckFinished():
            extra["frozen_check"] = _gate(event.result)
        case ev.StallWarned() | ev.Stalled():
            extra["stall"] = event.stall.description


def _reply_fields(reply: Reply) -> Json:
    usage = reply.usage
    calls = [
        {"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments}
        | _present(extra=_present(recovered_from=call.recovered, problem=call.problem))
        for call in reply.calls
    ]
    metrics = _present(
        prompt_tokens=usage.prompt,
        completion_tokens=usage.completion,
        cached_tokens=usage.cached,
        cost_usd=usage.cost,
        extra=_present(estimated=usage.estimated, seconds=msgspec.to_builtins(reply.timing)),
    )
    optional = _present(reasoning_content=reply.thinking, tool_calls=calls, metrics=metrics)
    return {"message": reply.text, **optional}


def _results(turn: Json) -> list[Json]:
    results: list[Json] = turn.setdefault("observation", {"results": []})["results"]
    return results


def _gate(result: GateResult) -> Json:
    figures = {"status": result.status, "passed": result.passed, "total": result.total}
    return figures | _present(failing=sorted(result.failing), checks=msgspec.to_builtins(result.checks))


def _outcome(state: State) -> Json:
    patch = _present(patch=patch_from_hunks(state.patch.values()).decode(errors="replace"))
    if state.imported_from:
        return patch
    verdict = state.verdict
    return patch | _present(
        status=verdict.status if verdict else "unfinished",
        reason=verdict.reason if verdict else None,
        goal=state.job.goal,
        task_id=state.job.task_id,
        verify=list(state.settings.verify),
        parent={"session_id": state.parent, "step": state.parent_step} if state.parent else None,
        playback=state.model.playback if state.model else None,
        baseline=_gate(state.baseline) if state.baseline else None,
        gate=_gate(state.gate) if state.gate else None,
        frozen_check=_gate(state.frozen_test_result) if state.frozen_test_result else None,
        contract=msgspec.to_builtins(state.frozen_test.contract) if state.frozen_test else None,
        findings=[msgspec.structs.asdict(finding) for finding in state.findings],
        counterexamples=list(msgspec.to_builtins(state.gate.counterexamples)) if state.gate else None,
        critic=msgspec.to_builtins(state.critic.share),
    )


def _present(**fields: Any) -> Json:
    """The fields that hold something: ATIF takes an absent one to mean that it is not known."""
    return {name: value for name, value in fields.items() if value}
