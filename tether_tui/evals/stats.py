"""How each model and agent has fared over all the sessions that are kept, and where the friction was."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from tether_tui.core import events as ev
from tether_tui.core.chat import Usage
from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result
from tether_tui.core.text import plural
from tether_tui.session.comparison import AGENT_PREFIX
from tether_tui.session.log import read_log

FRICTIONS = {
    "command_failed": "commands that failed",
    "command_missing": "commands that do not exist",
    "edit_missed": "edits that missed",
    "bad_call": "malformed calls",
    "refused": "calls that were refused",
    "recovered": "calls recovered from text",
    "stall_warned": "loops it was warned of",
    "stalled": "loops it was stopped from",
    "tampering": "tampering attempts",
    "subset_disagreed": "subsets that misled",
}
_JUDGED_EXITS = (0, 1, 4, 6)


@dataclass
class ModelStats:
    model: str
    """Or the agent, as it was typed."""
    sessions: list[Result] = field(default_factory=list)
    """Those that ended with this model, newest first."""
    friction: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    """For each kind, how often it came up in each session."""
    test_writers: set[str] = field(default_factory=set)
    """The sessions that were only to write a test for an eval or a comparison, and not to fix anything."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    timed_tokens: int = 0
    writing_seconds: float = 0.0
    cost: float | None = None
    """In US dollars. None if no server or agent reported any."""
    is_agent: bool = False
    tokens_comparable: bool = True
    """False for an agent that counts its own tokens. Its means and its speed are then left out."""

    @property
    def judged(self) -> list[Result]:
        """The sessions with a verdict on the model's work: not running, aborted or ended by a fault."""
        fixers = (result for result in self.sessions if result.id not in self.test_writers)
        return [result for result in fixers if result.reason and result.exit_code in _JUDGED_EXITS]

    @property
    def passed(self) -> int:
        return sum(result.status == "completed" for result in self.judged)

    @property
    def speed(self) -> float | None:
        """Tokens a second while writing."""
        return (
            self.timed_tokens / self.writing_seconds
            if self.writing_seconds and self.tokens_comparable
            else None
        )

    def mean(self, figure: str) -> float | None:
        """The mean of a field of `Result`, over the judged sessions."""
        values = [value for result in self.judged if (value := getattr(result, figure)) is not None]
        if not values or (figure.endswith("_tokens") and not self.tokens_comparable):
            return None
        return round(fmean(values), 6 if figure == "cost" else 2)

    def add_usage(self, usage: Usage | ev.UsageReported) -> None:
        self.prompt_tokens += usage.prompt
        self.completion_tokens += usage.completion
        if usage.cost is not None:
            self.cost = (self.cost or 0.0) + usage.cost

    def endings(self) -> dict[str, list[str]]:
        """The sessions that ended in each way, the commonest way first."""
        ids = defaultdict(list)
        for result in self.sessions:
            wrote_test = result.status == "completed" and result.id in self.test_writers
            ids["test_written" if wrote_test else result.reason or result.status].append(result.id)
        return dict(sorted(ids.items(), key=lambda item: (-len(item[1]), item[0])))

    def steps_to_pass(self) -> dict[str, list[str]]:
        """The sessions that passed, in bands of steps that double in width: 1, 2, 3–4, 5–8."""
        bands = defaultdict(list)
        for result in self.judged:
            if result.status == "completed":
                bands[1 << max(result.steps - 1, 0).bit_length()].append(result.id)
        return {
            plural(top, "step") if top <= 2 else f"{top // 2 + 1}–{top} steps": ids
            for top, ids in sorted(bands.items())
        }

    def frictions(self) -> dict[str, Counter[str]]:
        """The commonest kind first."""
        return dict(sorted(self.friction.items(), key=lambda item: (-item[1].total(), item[0])))

    def as_json(self) -> dict[str, Any]:
        means = ("steps", "prompt_tokens", "completion_tokens", "seconds", "cost")
        return {
            "is_agent": self.is_agent,
            "sessions": len(self.sessions),
            "judged": len(self.judged),
            "passed": self.passed,
            **{f"mean_{figure}": self.mean(figure) for figure in means},
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
            "tokens_comparable": self.tokens_comparable,
            "cost": self.cost and round(self.cost, 6),
            "tokens_per_second": self.speed and round(self.speed, 1),
            "endings": {way: {"count": len(ids), "sessions": ids} for way, ids in self.endings().items()},
            "friction": {
                kind: {"count": counts.total(), "sessions": [id for id, _ in counts.most_common()]}
                for kind, counts in self.frictions().items()
            },
        }


@dataclass(frozen=True)
class Stats:
    models: Sequence[ModelStats]
    """The most used first."""
    sessions: dict[str, Result]
    unreadable: Sequence[str]

    def of_model(self, text: str) -> "Stats":
        """Only the models whose name holds `text`."""
        models = [each for each in self.models if text.strip().lower() in each.model.lower()]
        if not models:
            raise TetherError(f"No session used a model like {text!r}.", "`tether stats` names them all.")
        return Stats(models, self.sessions, self.unreadable)

    def as_json(self) -> dict[str, Any]:
        models = {each.model: each.as_json() for each in self.models}
        sessions = sum(len(each.sessions) for each in self.models)
        return {"sessions": sessions, "models": models, "unreadable": list(self.unreadable)}


def gather(sessions: Iterable[Result]) -> Stats:
    models: dict[str, ModelStats] = {}
    read, unreadable = {}, []
    for result in sessions:
        try:
            events = read_log(Path(result.log))
        except TetherError:
            unreadable.append(result.id)
            continue
        read[result.id] = result
        _add_session(models, result, events)
    used = [each for each in models.values() if each.sessions or each.completion_tokens or each.friction]
    return Stats(sorted(used, key=lambda each: (-len(each.sessions), each.model)), read, unreadable)


def _add_session(models: dict[str, ModelStats], result: Result, events: Sequence[ev.Event]) -> None:
    """Tokens and friction go to the model at work when they arose, and the ending to the last one."""
    stats, warned = None, set[int]()
    for model, event in _own_events(events):
        if isinstance(event, ev.StallWarned):
            if event.stall.first_step in warned:
                continue  # One loop, warned of again.
            warned.add(event.stall.first_step)
        stats = models.get(model) or models.setdefault(model, ModelStats(model))
        for kind in _frictions(event):
            stats.friction[kind][result.id] += 1
        if isinstance(event, ev.AgentStarted):
            stats.tokens_comparable &= event.exact_tokens
        elif isinstance(event, ev.UsageReported):
            stats.add_usage(event)
        elif isinstance(event, ev.ReplyFinished):
            usage, writing = event.reply.usage, event.reply.timing.writing
            stats.add_usage(usage)
            stats.timed_tokens += usage.completion if writing else 0
            stats.writing_seconds += writing
    last = result.agent or result.model
    stats = stats or models.setdefault(last, ModelStats(last))
    stats.is_agent = bool(result.agent)
    stats.sessions.append(result)
    if _only_writes_a_test(events):
        stats.test_writers.add(result.id)


def _only_writes_a_test(events: Sequence[ev.Event]) -> bool:
    phases = {event.phase for event in events if isinstance(event, ev.PhaseStarted)}
    grouped = any(isinstance(event, ev.SessionStarted) and event.job.group for event in events[:1])
    return grouped and phases == {"write_test"}


def _own_events(events: Sequence[ev.Event]) -> Iterator[tuple[str, ev.Event]]:
    """Each event with the model at work, without those that a fork has copied from its parent."""
    model, writer, playback, writing_test = "", None, "", False
    inherited_until = None
    for event in events:
        match event:
            case ev.SessionStarted():
                model, writer, inherited_until = (
                    event.settings.worker,
                    event.settings.test_model,
                    event.parent_step,
                )
            case ev.SessionResumed():
                model, writer = event.settings.worker, event.settings.test_model
            case ev.ModelSwitched():
                model, writer = event.model, None
            case ev.HandedOver():
                model, writer = event.to.removeprefix(AGENT_PREFIX), None
            case ev.PhaseStarted():
                writing_test = event.phase == "write_test"
            case ev.ModelPrepared():
                playback = event.info.playback
        if inherited_until is None or event.step > inherited_until:
            name = writer if writing_test and writer else model
            # Replies that were played back say nothing about the live model.
            yield (f"{name} ({playback})" if playback and playback != name else name), event


def _frictions(event: ev.Event) -> list[str]:
    match event:
        case ev.CallFinished() if event.friction in FRICTIONS:
            return [event.friction]
        case ev.ReplyFinished():
            return ["recovered" for call in event.reply.calls if call.recovered]
        case ev.StallWarned():
            return ["stall_warned"]
        case ev.Stalled():
            return ["stalled"]
        case ev.FindingRecorded() if event.finding.weight == "tampering":
            return ["tampering"]
        case ev.GateFinished() if event.result.subset_disagreed:
            return ["subset_disagreed"]
    return []
