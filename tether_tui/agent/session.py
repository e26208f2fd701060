"""What every strategy works with: the model and its history, the workbench, and the person's steering."""

from collections.abc import Callable

from msgspec.structs import replace

from tether_tui.agent.budget import LONGEST_REPLY, Meter, plan_compaction, reply_room
from tether_tui.agent.listen import Listener
from tether_tui.agent.stall import stall_verdict
from tether_tui.agent.steering import Steering
from tether_tui.agent.step_records import StepRecords
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo, Reply, Sampling
from tether_tui.core.history import History
from tether_tui.core.outcome import Verdict
from tether_tui.core.state import State
from tether_tui.models.base import ContextOverflow, Model, ModelError, ToolsUnsupported
from tether_tui.tools.work_area import WorkArea

TOP_P = 0.95
STEPS_AFTER_A_STALL = 3
MORE_WINDOW = (
    "Load the model with a larger window (for Ollama, `tether setup` makes one of 16,384 tokens), "
    "raise --context if you set it, or shorten the goal."
)


class ModelChanged(Exception):
    """The person chose another model, so the strategy has to be chosen again."""


class Session:
    def __init__(self, area: WorkArea, steering: Steering, connect: Callable[[str], Model]) -> None:
        self.area = area
        self.steering = steering
        self.emit = area.log.emit
        self.history = History(area.log.events)
        self.records = StepRecords(area.log.events)
        area.log.subscribe(self.history.add)
        area.log.subscribe(self.records.add)
        self._connect = connect
        self._model: Model | None = None
        self._meter = Meter()
        self._refused = False

    @property
    def state(self) -> State:
        return self.area.log.state

    @property
    def out_of_steps(self) -> bool:
        return self.state.step - self._refused >= self.state.last_step

    async def use_model(self, name: str) -> ModelInfo:
        self._model, self._meter = self._connect(name), Meter()
        info = await self._model.prepare(self.emit)
        self.emit(ev.ModelPrepared(info))
        return info

    async def before_step(self) -> None:
        await self.steering.before_step()
        if self.state.model is None:
            raise ModelChanged

    def tell(self, text: str, topic: ev.Topic) -> None:
        self.emit(ev.ModelTold(text, topic))

    async def ask(
        self,
        temperature: float,
        *,
        label: str = "",
        longest: int | None = None,
        enough: Callable[[str], bool] = lambda text: False,
    ) -> Reply:
        """One step: send the history and stream the reply. `enough` may end the reply early."""
        try:
            return await self._send(temperature, label, longest, enough)
        except ContextOverflow as overflow:
            self._shrink_window(overflow)
        return await self._send(temperature, label, longest, enough)

    async def stalled(self, stall: ev.Stall) -> Verdict | None:
        """The verdict on a stall, or None if the person chose to go on."""
        self.emit(ev.Stalled(stall))
        if not self.steering.attended:
            return stall_verdict(self.state.id, stall)
        await self.steering.stall_lifted()
        if (missing := self.state.step + STEPS_AFTER_A_STALL - self.state.last_step) > 0:
            self.emit(ev.StepsAdded(missing))
        return None

    async def _send(
        self, temperature: float, label: str, longest: int | None, enough: Callable[[str], bool]
    ) -> Reply:
        assert self._model is not None, "use_model comes first"
        settings, info = self.state.settings, self.state.model
        tokens = self._make_room()
        if info and info.window:
            longest = min(longest or LONGEST_REPLY, info.window - tokens)
        step = self.state.step + (not self._refused)
        sampling = Sampling(
            temperature if settings.temperature is None else settings.temperature,
            TOP_P,
            # With one seed for all steps, every fresh attempt at a prompt would get the same reply.
            seed=None if settings.seed is None else settings.seed + step - 1,
            max_tokens=longest,
        )
        self.emit(ev.StepStarted(sampling, label, again=self._refused))
        self._refused = False
        listener = Listener(self.emit, tokens, settings.silence_timeout, enough)
        try:
            reply = await listener.reply(self._model, self.history.request(sampling))
        except (ContextOverflow, ToolsUnsupported) as refusal:
            self._refused = True
            if isinstance(refusal, ToolsUnsupported):
                self._learn(native_tools=False)
            raise
        if not reply.usage.estimated:
            self._meter.correct(tokens, reply.usage.prompt)
        return reply

    def _make_room(self) -> int:
        """Fold the history if it nears the window. Returns the size of the request."""
        tokens, info = self._meter.request(self.history), self.state.model
        if not (info and info.window) or tokens <= (limit := info.window - reply_room(info.window)):
            return tokens
        fold = plan_compaction(self.history, self.records, self.state, self._meter, limit)
        if fold is None:
            raise ModelError(
                f"The context window of {info.name} is too small for this job. It holds {info.window:,} "
                f"tokens ({info.window_source}); the prompt needs about {tokens:,}, and the reply more.",
                MORE_WINDOW,
            )
        self.emit(fold)
        return fold.tokens_after

    def _shrink_window(self, overflow: ContextOverflow) -> None:
        """The request was too long whatever the count said, so the window is taken to be below that count."""
        tokens = self._meter.request(self.history)
        if overflow.window:
            self._meter.correct(tokens, overflow.window)
        self._learn(window=overflow.window or tokens, window_source="the server's overflow error")
        self.emit(ev.Noted("The request overflowed the window. Shrinking it, and trying once more.", True))

    def _learn(self, **facts: object) -> None:
        if self.state.model:
            self.emit(ev.ModelPrepared(replace(self.state.model, **facts)))
