"""The events of a session. A log is these, one JSON object a line, and every view is a fold over them.

Released logs must keep opening: add events and defaulted fields, but never rename or remove one.
"""

from collections.abc import Callable
from typing import Literal

import msgspec

from tether_tui.core.chat import Call, Json, Message, ModelInfo, Reply, Sampling, ToolSchema
from tether_tui.core.critic import Critique, CrossResult
from tether_tui.core.files import FileDiff, LeftOut
from tether_tui.core.gate import Contract, Finding, GateResult
from tether_tui.core.outcome import Verdict
from tether_tui.core.record import Record
from tether_tui.core.settings import Job, Settings

FORMAT = 1

Activity = Literal[
    "copying",
    "queued",
    "loading",
    "reading",
    "thinking",
    "writing",
    "command",
    "gate",
    "in_line",
    "applying",
    "waiting",
]
Friction = Literal["", "bad_call", "command_failed", "command_missing", "edit_missed", "refused", "skipped"]
StallKind = Literal["repeat", "cycle", "undo", "no_progress", "talk", "silence"]
Topic = Literal["gate", "refusal", "hint", "finding", "other"]
Ability = Literal["nudge", "interrupt", "pause", "approve", "switch_model", "requests"]
GatePurpose = Literal["baseline", "step", "verdict", "merged"]


class Event(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    """The journal stamps `at` and `step`; whoever emits an event leaves them alone."""

    at: float = 0.0
    """Seconds that the session had been running."""
    step: int = 0
    """The latest model request; 0 before the first."""


Emit = Callable[[Event], None]


# The session


class SessionStarted(Event, frozen=True):
    format: int
    id: str
    job: Job
    settings: Settings
    started: float = 0.0
    """Unix time."""
    version: str = ""
    parent: str | None = None
    """For a fork, whose log goes on with a copy of the parent's events up to `parent_step`."""
    parent_step: int | None = None
    imported_from: str = ""
    """The format of another agent's trace. Such a session has no gate, times or settings of its own."""


class SessionResumed(Event, frozen=True):
    """A resumed or forked session goes on from here, with these settings."""

    settings: Settings


class FollowUpStarted(Event, frozen=True):
    """This session goes on with the conversation of a completed one."""

    session: str
    recap: str = ""
    """The earlier work in a few lines, for a worker that cannot be given `turns`."""
    turns: tuple[Message, ...] = ()


class Queued(Event, frozen=True):
    """No work is done until `Dequeued`."""

    why: str
    """What it waits for, as words that can follow "Queued"."""


class Dequeued(Event, frozen=True):
    pass


class BranchStarted(Event, frozen=True):
    """The session's originals are the files of this commit, and not the working tree."""

    commit: str


class SandboxChosen(Event, frozen=True):
    name: str
    isolated: bool
    reason: str = ""
    """Why a better sandbox could not be used, and how to mend that."""


class ModelPrepared(Event, frozen=True):
    info: ModelInfo


class StrategyChosen(Event, frozen=True):
    strategy: Literal["agent", "direct"]
    why: str = ""


class ActivityChanged(Event, frozen=True):
    activity: Activity
    detail: str = ""


class Noted(Event, frozen=True):
    """A remark for the person. The model does not see it."""

    text: str
    warning: bool = False


class SessionEnded(Event, frozen=True):
    verdict: Verdict


# The conversation


class ConversationStarted(Event, frozen=True):
    """The model's history begins afresh."""

    system: str
    prompt: str
    tools: tuple[ToolSchema, ...] = ()
    native: bool = True


class InstructionsSent(Event, frozen=True):
    """The project's own instructions for agents are part of the system prompt."""

    path: str
    tokens: int = 0
    shortened: bool = False


class ToolsChanged(Event, frozen=True):
    """The same history goes on with other tools, or with another way of offering them."""

    system: str
    tools: tuple[ToolSchema, ...]
    native: bool = True


class StepStarted(Event, frozen=True):
    sampling: Sampling | None = None
    label: str = ""
    """What a direct attempt is trying."""
    again: bool = False
    """The server refused this step's request, and it is sent again in another shape. Not a new step."""


class TextStreamed(Event, frozen=True):
    text: str
    thinking: bool = False
    tokens: int = 1
    """How many deltas were joined into this event."""
    call: str = ""
    """Part of a tool call that is still being written. `text` has none of it."""


class RetryScheduled(Event, frozen=True):
    """The request failed and will be sent again. Text streamed so far in this step is discarded."""

    cause: str
    attempt: int
    limit: int
    delay: float


class ReplyFinished(Event, frozen=True):
    reply: Reply


class CallStarted(Event, frozen=True):
    call: Call


class OutputStreamed(Event, frozen=True):
    """Part of a running command's output. `CallFinished` has the final output."""

    text: str
    call_id: str = ""


class CallFinished(Event, frozen=True):
    call_id: str
    result: str
    """What the model is told."""
    summary: str = ""
    output: str = ""
    """The full output, where that is more than `result`."""
    friction: Friction = ""
    seconds: float = 0.0


class ModelTold(Event, frozen=True):
    """The harness adds to the history."""

    text: str
    topic: Topic = "other"


class HistoryFolded(Event, frozen=True):
    """The history is compacted: `digest` replaces all but the first prompt and the last `kept` messages."""

    digest: str
    kept: int
    tokens_before: int = 0
    tokens_after: int = 0


# A hosted agent


class AgentStarted(Event, frozen=True):
    """A hosted agent's program is running, and ready for a prompt."""

    name: str
    version: str = ""
    session: str = ""
    """The agent's own id for the conversation."""
    reach: tuple[str, ...] = ()
    """What it can reach, a short phrase each."""
    cannot: dict[Ability, str] = {}
    """What it does not allow, and why."""
    exact_tokens: bool = False
    """Tether's proxy counts its tokens, so they can be compared with a model's."""


class PlanItem(Record, frozen=True):
    text: str
    status: str = "pending"
    """`pending`, `in_progress` or `completed`."""


class PlanUpdated(Event, frozen=True):
    items: tuple[PlanItem, ...]


class UsageReported(Event, frozen=True):
    """Usage that belongs to no single reply. The tokens and the cost add to the totals."""

    prompt: int = 0
    completion: int = 0
    cost: float | None = None
    context: int = 0
    window: int = 0


class RequestSent(Event, frozen=True):
    """A hosted agent's request to its model, as its difference from the one before."""

    kept: int
    """How many messages of the one before come first."""
    messages: tuple[Json, ...]
    fields: Json
    """The other fields that differ. None marks one that is gone."""


# Files and the gate


class FilesChanged(Event, frozen=True):
    snapshot: str
    """Names the whole cumulative change in the workspace. Equal files have equal names; "" is no change."""
    diffs: tuple[FileDiff, ...]
    """What this step did."""
    patch: tuple[FileDiff, ...]
    """Each file that is no longer as the last such event left it, against the originals."""


class GateStarted(Event, frozen=True):
    purpose: GatePurpose


class GateFinished(Event, frozen=True):
    purpose: GatePurpose
    result: GateResult


class FindingRecorded(Event, frozen=True):
    finding: Finding


class ProjectEdited(Event, frozen=True):
    """The user changed their own files while the session ran."""

    paths: tuple[str, ...]


class Rebased(Event, frozen=True):
    """A green patch no longer fitted the project. The originals are now the project as it is."""

    base: int
    """Their number in the workspace."""
    problem: str
    conflicts: tuple[str, ...] = ()
    """The files in which edits of the patch were taken out."""
    snapshot: str = ""
    """What is left of the patch. A `FilesChanged` follows with its diffs."""
    places: tuple[tuple[str, int, int], ...] = ()
    """Each as a file and a slice of its lines, which hold the project's side of a conflict."""


class RebaseUndone(Event, frozen=True):
    """The worker could not mend the patch. The originals and the patch are as before the last `Rebased`."""


class FilesLeftOut(Event, frozen=True):
    """All that changed in the copy and is not in the patch. It replaces the list before it."""

    snapshot: str
    files: tuple[LeftOut, ...]


class ConfirmationNeeded(Event, frozen=True):
    """The patch would lose a file that git does not have, or drops a definition for no visible reason."""

    paths: tuple[str, ...]


class PatchApplied(Event, frozen=True):
    merged: bool = False


class PatchUndone(Event, frozen=True):
    pass


class PatchCommitted(Event, frozen=True):
    commit: str
    branch: str = ""
    """The new branch that holds it. The working tree then does not."""


# Stalls


class Stall(Record, frozen=True):
    kind: StallKind
    description: str
    hint: str
    """What the model is told to do about it."""
    first_step: int
    loop: tuple[str, ...] = ()
    """One line for each step of the loop."""


class StallWarned(Event, frozen=True):
    stall: Stall


class StallCleared(Event, frozen=True):
    """The model broke out of the loop that it was warned of."""


class Stalled(Event, frozen=True):
    """The hint did not help. An attended session waits for the person; any other ends."""

    stall: Stall


# Steering


class NudgeQueued(Event, frozen=True):
    """A nudge was queued, or the queued one with this id was reworded."""

    id: int
    text: str


class NudgeWithdrawn(Event, frozen=True):
    id: int


class NudgeDelivered(Event, frozen=True):
    id: int
    text: str


class QuestionAsked(Event, frozen=True):
    """The worker waits for the person's answer, which comes as a nudge."""

    text: str


class Interrupted(Event, frozen=True):
    pass


class Paused(Event, frozen=True):
    """No further step starts until `Unpaused`."""


class Unpaused(Event, frozen=True):
    """The session goes on after a pause or a stall."""

    single_step: bool = False


class ApprovalModeSet(Event, frozen=True):
    on: bool


class ApprovalRequested(Event, frozen=True):
    call: Call
    diffs: tuple[FileDiff, ...] = ()


class ApprovalAnswered(Event, frozen=True):
    allowed: bool
    reason: str = ""


class StepsAdded(Event, frozen=True):
    count: int


class ModelSwitched(Event, frozen=True):
    model: str


class HandedOver(Event, frozen=True):
    """The worker ended with `verdict`, and the next one of `--then` takes over."""

    to: str
    verdict: Verdict


class AbortRequested(Event, frozen=True):
    pass


# A written test and the repair against it


class PhaseStarted(Event, frozen=True):
    phase: Literal["write_test", "repair"]
    round: int = 0
    """0 for the repairer's first attempt, then the number of the revision."""


class CheckRefused(Event, frozen=True):
    """The submitted test did not qualify, or the person rejected it."""

    reason: str


class CheckQualified(Event, frozen=True):
    contract: Contract
    snapshot: str
    diffs: tuple[FileDiff, ...]
    awaits_review: bool = False


class CheckFrozen(Event, frozen=True):
    contract: Contract
    snapshot: str
    diffs: tuple[FileDiff, ...]
    edited: bool = False


class CheckFinished(Event, frozen=True):
    """The frozen test ran against the candidate patch."""

    result: GateResult


# The critic

CriticEvent = (
    ConversationStarted
    | StepStarted
    | ReplyFinished
    | UsageReported
    | RetryScheduled
    | CallStarted
    | CallFinished
    | ModelTold
    | Noted
)


class CriticStarted(Event, frozen=True):
    name: str


class CriticActed(Event, frozen=True):
    """An event of the critic's own conversation. It is wrapped, so that none is taken for the worker's."""

    event: CriticEvent


class CriticSkipped(Event, frozen=True):
    pass


class CriticFinished(Event, frozen=True):
    critique: Critique | None = None
    """None if it was interrupted."""


class CriticAnswered(Event, frozen=True):
    """What the worker said to the counterexamples that it was shown."""

    text: str


class CrossExamined(Event, frozen=True):
    """After a comparison, the patch was run against the tests of every session in it."""

    results: tuple[CrossResult, ...]


EVENT_TYPES: tuple[type[Event], ...] = tuple(Event.__subclasses__())
