"""Where a session stands: the fold that the header, the panes, the result and the loop all read."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call, ModelInfo
from tether_tui.core.critic import CriticState, CrossResult
from tether_tui.core.critic_fold import fold_critic
from tether_tui.core.files import FileDiff, LeftOut
from tether_tui.core.gate import Finding, GateResult, GateStatus
from tether_tui.core.limits import WorkLimits, work_limits
from tether_tui.core.outcome import GREEN_REASONS, Reason, Share, Status, Verdict, Waiting
from tether_tui.core.settings import Job, Settings

GATE_HISTORY = 40
COMMANDS_KEPT = 100


class State(msgspec.Struct, frozen=True, kw_only=True):
    """Its size does not grow with the number of steps, so keeping many of them for seeking is cheap."""

    id: str = ""
    job: Job = Job("", "")
    settings: Settings = Settings()
    started: float = 0.0
    parent: str | None = None
    parent_step: int | None = None
    follows: str | None = None
    """The session that this one is a follow-up to."""
    recap: str = ""
    imported_from: str = ""
    sandbox: ev.SandboxChosen | None = None
    model: ModelInfo | None = None
    agent: ev.AgentStarted | None = None
    agent_window: int = 0
    plan: tuple[ev.PlanItem, ...] = ()
    instructions: ev.InstructionsSent | None = None
    strategy: Literal["", "agent", "direct"] = ""
    earlier_workers: tuple[Share, ...] = ()
    starts_afresh: bool = False
    """A new worker has taken over, and its conversation has not begun."""
    phase: ev.PhaseStarted | None = None

    at: float = 0.0
    step: int = 0
    budget_from: int = 0
    """The step after which the present budget began: a resume, a new strategy or a new phase renews it."""
    extra_steps: int = 0
    activity: ev.ActivityChanged | None = None
    queued: str = ""
    """Why it may not work yet."""

    prompt_tokens: int = 0
    cached_tokens: int = 0
    """Those of `prompt_tokens` that the server read from its cache."""
    completion_tokens: int = 0
    cost: float | None = None
    """In US dollars, where the server reports it."""
    context_tokens: int = 0
    peak_prompt: int = 0
    estimated: bool = False
    writing_seconds: float = 0.0
    timed_tokens: int = 0
    """Those written in `writing_seconds`. A reply that the server held back has no such time."""
    waited_seconds: float = 0.0
    """Spent queued for a server or loading the model, which is not the model's own time."""
    streamed_tokens: int = 0
    streaming_since: float = 0.0
    speed: float | None = None
    """Tokens a second, of the reply under way or else the last one."""

    snapshot: str = ""
    first_snapshot: str = ""
    """The files before the first step. A follow-up can begin with a patch that was never applied."""
    patch: dict[str, FileDiff] = {}
    left_out: tuple[LeftOut, ...] = ()
    left_out_snapshot: str = ""
    baseline: GateResult | None = None
    gate: GateResult | None = None
    gate_stale: bool = False
    """Files have changed since `gate` ran."""
    gate_history: tuple[GateStatus, ...] = ()
    findings: tuple[Finding, ...] = ()
    commands: tuple[str, ...] = ()
    """The first distinct commands that the model ran."""
    edited_meanwhile: tuple[str, ...] = ()
    base: int = 0
    """Which originals the patch is against. Each rebase has a number of its own."""
    rebases: int = 0
    rebased: ev.Rebased | None = None
    before_rebase: "State | None" = None
    """What to go back to if the worker cannot mend the patch."""

    review: ev.CheckQualified | None = None
    frozen_test: ev.CheckFrozen | None = None
    frozen_test_result: GateResult | None = None
    critic: CriticState = CriticState()
    cross_results: tuple[CrossResult, ...] | None = None

    nudges: dict[int, str] = {}
    """Queued and not yet delivered."""
    last_nudge: int = 0
    question: str = ""
    """What the worker asked, while it waits for the answer."""
    paused: bool = False
    approving: bool = False
    approval: ev.ApprovalRequested | None = None
    warning: ev.Stall | None = None
    stall: ev.Stall | None = None
    stall_count: int = 0

    summary: str = ""
    """The worker's closing words."""
    verdict: Verdict | None = None
    seconds: float = 0.0
    """`at`, but stopped at the verdict."""
    applied: bool = False
    undone: bool = False
    """The user took the patch off the project."""
    unconfirmed: tuple[str, ...] = ()
    commit: str = ""
    base_commit: str = ""
    """With `--branch`, the commit that the session started from."""
    branch: str = ""
    """The branch that it has landed on."""

    @property
    def status(self) -> Status:
        if self.verdict:
            return self.verdict.status
        return "queued" if self.queued else "running"

    @property
    def waiting(self) -> Waiting | None:
        if self.verdict or not self.activity or self.activity.activity != "waiting":
            return None
        if self.question:
            return Waiting("question", self.question)
        if self.approval:
            return Waiting("approval", _call_text(self.approval.call))
        if self.stall:
            return Waiting("stall", self.stall.description)
        if self.review:
            return Waiting("review", "Accept this test? " + ", ".join(self.review.contract.nodes))
        if self.paused:
            return Waiting("pause", "Paused.")
        return None

    def share(self, reason: Reason | None) -> Share:
        """The present worker's part of the totals."""
        earlier = self.earlier_workers
        cost = None if self.cost is None else self.cost - sum(share.cost or 0.0 for share in earlier)
        return Share(
            self.settings.worker,
            reason,
            self.step - sum(share.steps for share in earlier),
            self.prompt_tokens - sum(share.prompt_tokens for share in earlier),
            self.completion_tokens - sum(share.completion_tokens for share in earlier),
            cost,
        )

    @property
    def limits(self) -> WorkLimits:
        return work_limits(self.job, self.settings, self.model)

    @property
    def last_step(self) -> int:
        """The last step that the budget allows."""
        if self.strategy == "direct":
            budget = self.settings.attempts
        elif self.phase and self.phase.round:
            budget = self.settings.round_steps
        else:
            budget = self.limits.steps
        return self.budget_from + budget + self.extra_steps

    @property
    def green(self) -> bool:
        return self.gate is not None and self.gate.green and not self.gate_stale

    @property
    def passed(self) -> bool:
        return self.verdict is not None and self.verdict.reason in GREEN_REASONS

    @property
    def can_apply(self) -> bool:
        return self.passed and bool(self.patch) and not (self.landed or self.job.task_id)

    @property
    def landed(self) -> bool:
        return self.applied or bool(self.branch)

    @property
    def has_begun(self) -> bool:
        """There is work that belongs to the session's copy of the project."""
        return bool(self.step or self.model or self.agent or self.frozen_test or self.parent)


def _call_text(call: Call) -> str:
    subject = call.arguments.get("command") or call.arguments.get("path")
    return f"{call.name}: {subject}" if subject else call.name


Update = dict[str, Any]


def fold(state: State, event: ev.Event) -> State:
    reducer = _REDUCERS.get(type(event))
    update = reducer(state, event) if reducer else {}
    if critic := fold_critic(state.critic, event):
        update["critic"] = critic
    if state.verdict is None:
        update["seconds"] = event.at
    return replace(state, at=event.at, step=event.step, **update)


def fold_all(events: Iterable[ev.Event]) -> State:
    return reduce(fold, events, State())


def _started(_: State, event: ev.SessionStarted) -> Update:
    copied = ("id", "job", "settings", "started", "parent", "parent_step", "imported_from")
    return {name: getattr(event, name) for name in copied} | {"approving": event.settings.approve}


def _at_rest() -> Update:
    return {"activity": None, "paused": False, "approval": None, "review": None, "question": "", "queued": ""}


def _new_budget(event: ev.Event) -> Update:
    return {"budget_from": event.step, "extra_steps": 0, "warning": None, "stall": None}


def _resumed(state: State, event: ev.SessionResumed) -> Update:
    # Suspicions belong to the verdict on one patch, and the next verdict records its own.
    findings = tuple(finding for finding in state.findings if finding.weight != "suspect")
    going_on = {
        "settings": event.settings,
        "approving": event.settings.approve,
        "verdict": None,
        "undone": False,
        "cross_results": None,
    }
    return (
        _at_rest() | _new_budget(event) | going_on | {"findings": findings, "unconfirmed": (), "agent": None}
    )


def _ended(_: State, event: ev.SessionEnded) -> Update:
    update = _at_rest() | {"verdict": event.verdict, "warning": None}
    if event.verdict.reason in GREEN_REASONS:
        update |= {"rebased": None, "before_rebase": None}  # The mending is over.
    return update


def _step_started(state: State, event: ev.StepStarted) -> Update:
    # A step that is sent again under a new budget is that budget's first.
    return {"streamed_tokens": 0, "budget_from": min(state.budget_from, event.step - 1)}


def _streamed(state: State, event: ev.TextStreamed) -> Update:
    if not state.streamed_tokens:
        return {"streamed_tokens": event.tokens, "streaming_since": event.at}
    tokens, elapsed = state.streamed_tokens + event.tokens, event.at - state.streaming_since
    # Ollama sends each whole call as one delta, so a handful of deltas says nothing of the pace.
    is_steady = tokens >= 10 and elapsed > 0.5
    return {"streamed_tokens": tokens, "speed": tokens / elapsed if is_steady else state.speed}


def _replied(state: State, event: ev.ReplyFinished) -> Update:
    reply, usage, timing = event.reply, event.reply.usage, event.reply.timing
    closes = state.strategy != "direct" and all(call.name == "done" for call in reply.calls)
    return {
        "summary": reply.text.strip() if closes else "",
        "cost": _plus(state.cost, usage.cost),
        "prompt_tokens": state.prompt_tokens + usage.prompt,
        "cached_tokens": state.cached_tokens + (usage.cached or 0),
        "completion_tokens": state.completion_tokens + usage.completion,
        "context_tokens": usage.prompt + usage.completion or state.context_tokens,
        "peak_prompt": max(state.peak_prompt, usage.prompt),
        "estimated": state.estimated or usage.estimated,
        "timed_tokens": state.timed_tokens + (usage.completion if timing.writing else 0),
        "writing_seconds": state.writing_seconds + timing.writing,
        "waited_seconds": state.waited_seconds + timing.queued + timing.loading,
        "speed": usage.completion / timing.writing if timing.writing > 0.05 else state.speed,
        "streamed_tokens": 0,
    }


def _usage_reported(state: State, event: ev.UsageReported) -> Update:
    return {
        "prompt_tokens": state.prompt_tokens + event.prompt,
        "completion_tokens": state.completion_tokens + event.completion,
        "cost": _plus(state.cost, event.cost),
        "context_tokens": event.context or state.context_tokens,
        "agent_window": event.window or state.agent_window,
    }


def _plus(total: float | None, cost: float | None) -> float | None:
    return total if cost is None else (total or 0.0) + cost


def _call_started(state: State, event: ev.CallStarted) -> Update:
    call = event.call
    if call.name == "done" and isinstance(summary := call.arguments.get("summary"), str):
        if state.settings.job == "ask":  # The answer is the reply, where the call only sums that up.
            return {"summary": max(summary.strip(), state.summary, key=len)}
        return {"summary": summary.strip() or state.summary}
    command = call.arguments.get("command") if call.name == "bash" and not call.problem else None
    if not isinstance(command, str) or len(state.commands) >= COMMANDS_KEPT or command in state.commands:
        return {}
    return {"commands": (*state.commands, command)}


def _files_changed(state: State, event: ev.FilesChanged) -> Update:
    merged = state.patch | {diff.path: diff for diff in event.patch}
    patch = {path: diff for path, diff in sorted(merged.items()) if diff.status != "unchanged"}
    first = state.first_snapshot if event.step else event.snapshot
    return {"snapshot": event.snapshot, "first_snapshot": first, "patch": patch, "gate_stale": True}


def _gate_finished(state: State, event: ev.GateFinished) -> Update:
    result = event.result
    update: Update = {"gate": result, "gate_stale": False}
    if event.purpose == "baseline":
        update |= {"baseline": result, "gate_stale": bool(state.patch)}
    return update | {"gate_history": (*state.gate_history[1 - GATE_HISTORY :], result.status)}


_OF_THE_PATCH = (
    *("base", "snapshot", "first_snapshot", "patch", "left_out", "left_out_snapshot", "edited_meanwhile"),
    *("baseline", "gate", "gate_stale", "findings", "summary"),
)


def _rebased(state: State, event: ev.Rebased) -> Update:
    return _new_budget(event) | {
        "base": event.base,
        "rebases": state.rebases + 1,
        "rebased": event,
        "before_rebase": replace(state, before_rebase=None),
        "snapshot": event.snapshot,
        "first_snapshot": event.snapshot,
        "patch": {},
        "left_out": (),
        "left_out_snapshot": "",
        "edited_meanwhile": (),
        "gate_stale": True,
    }


def _rebase_undone(state: State, _: ev.RebaseUndone) -> Update:
    before = state.before_rebase or state
    restored = {name: getattr(before, name) for name in _OF_THE_PATCH}
    return restored | {"rebased": None, "before_rebase": None, "stall": None}


def _stall_warned(state: State, event: ev.StallWarned) -> Update:
    """The warning is repeated for as long as one loop goes on."""
    return {"warning": event.stall, "stall_count": state.stall_count + (state.warning is None)}


def _model_switched(state: State, event: ev.ModelSwitched) -> Update:
    settings = replace(state.settings, model=event.model, agent=None)
    return _new_budget(event) | {"settings": settings, "model": None, "agent": None}


def _handed_over(state: State, event: ev.HandedOver) -> Update:
    earlier = (*state.earlier_workers, state.share(event.verdict.reason))
    gone = {"model": None, "agent": None, "strategy": "", "plan": (), "summary": "", "starts_afresh": True}
    return _new_budget(event) | gone | {"settings": state.settings.handed_over(), "earlier_workers": earlier}


def _nudge_queued(state: State, event: ev.NudgeQueued) -> Update:
    nudges = state.nudges | {event.id: event.text}
    return {"nudges": nudges, "last_nudge": max(state.last_nudge, event.id), "question": ""}


def _nudge_left(state: State, event: ev.NudgeWithdrawn | ev.NudgeDelivered) -> Update:
    return {"nudges": {key: text for key, text in state.nudges.items() if key != event.id}}


_REDUCERS: dict[type[ev.Event], Callable[[State, Any], Update]] = {
    ev.SessionStarted: _started,
    ev.SessionResumed: _resumed,
    ev.FollowUpStarted: lambda s, e: {"follows": e.session, "recap": e.recap},
    ev.Queued: lambda s, e: {"queued": e.why, "activity": None},
    ev.Dequeued: lambda s, e: {"queued": ""},
    ev.InstructionsSent: lambda s, e: {"instructions": e},
    ev.AgentStarted: lambda s, e: {"agent": e},
    ev.PlanUpdated: lambda s, e: {"plan": e.items},
    ev.UsageReported: _usage_reported,
    ev.SandboxChosen: lambda s, e: {"sandbox": e},
    ev.ModelPrepared: lambda s, e: {"model": e.info},
    ev.StrategyChosen: lambda s, e: _new_budget(e) | {"strategy": e.strategy},
    ev.ActivityChanged: lambda s, e: {"activity": e},
    ev.SessionEnded: _ended,
    ev.StepStarted: _step_started,
    ev.TextStreamed: _streamed,
    ev.RetryScheduled: lambda s, e: {"streamed_tokens": 0},
    ev.ReplyFinished: _replied,
    ev.CallStarted: _call_started,
    ev.HistoryFolded: lambda s, e: {"context_tokens": e.tokens_after},
    ev.FilesChanged: _files_changed,
    ev.GateFinished: _gate_finished,
    ev.FindingRecorded: lambda s, e: {"findings": (*s.findings, e.finding)},
    ev.ProjectEdited: lambda s, e: {"edited_meanwhile": tuple(sorted({*s.edited_meanwhile, *e.paths}))},
    ev.PatchApplied: lambda s, e: {"applied": True, "undone": False, "unconfirmed": ()},
    ev.FilesLeftOut: lambda s, e: {"left_out": e.files, "left_out_snapshot": e.snapshot},
    ev.ConfirmationNeeded: lambda s, e: {"unconfirmed": e.paths},
    ev.PatchCommitted: lambda s, e: {"commit": e.commit, "branch": e.branch},
    ev.BranchStarted: lambda s, e: {"base_commit": e.commit},
    ev.PatchUndone: lambda s, e: {"applied": False, "undone": True, "commit": ""},
    ev.Rebased: _rebased,
    ev.RebaseUndone: _rebase_undone,
    ev.StallWarned: _stall_warned,
    ev.StallCleared: lambda s, e: {"warning": None},
    ev.Stalled: lambda s, e: {"stall": e.stall, "warning": None},
    ev.QuestionAsked: lambda s, e: {"question": e.text},
    ev.NudgeQueued: _nudge_queued,
    ev.NudgeWithdrawn: _nudge_left,
    ev.NudgeDelivered: _nudge_left,
    ev.Interrupted: lambda s, e: {"question": "", "approval": None, "review": None},
    ev.Paused: lambda s, e: {"paused": True},
    ev.Unpaused: lambda s, e: {"paused": False, "stall": None},
    ev.ApprovalModeSet: lambda s, e: {"approving": e.on},
    ev.ApprovalRequested: lambda s, e: {"approval": e},
    ev.ApprovalAnswered: lambda s, e: {"approval": None},
    ev.StepsAdded: lambda s, e: {"extra_steps": s.extra_steps + e.count},
    ev.ModelSwitched: _model_switched,
    ev.HandedOver: _handed_over,
    ev.ConversationStarted: lambda s, e: {"starts_afresh": False},
    ev.PhaseStarted: lambda s, e: _new_budget(e) | {"phase": e},
    ev.CheckRefused: lambda s, e: {"review": None},
    ev.CheckQualified: lambda s, e: {"review": e if e.awaits_review else None},
    ev.CheckFrozen: lambda s, e: {"frozen_test": e, "review": None},
    ev.CrossExamined: lambda s, e: {"cross_results": e.results},
    ev.CheckFinished: lambda s, e: {"frozen_test_result": e.result},
}
