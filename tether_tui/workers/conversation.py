"""The conversation with a model: its history, kept within the window, and one request at a time."""

from collections.abc import Callable

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Reply, Sampling
from tether_tui.core.history import History
from tether_tui.core.settings import Think
from tether_tui.models.base import ContextOverflow, Model, ModelError, ToolsUnsupported
from tether_tui.workers.budget import LONGEST_REPLY, Meter, plan_compaction, reply_room
from tether_tui.workers.listen import Listener
from tether_tui.workers.session import LiveSession

TOP_P = 0.95
MORE_WINDOW = (
    "Load the model with a larger window (for Ollama, `tether setup` makes one of 16,384 tokens), "
    "raise --context if you set it, or shorten the goal."
)


class Conversation:
    def __init__(self, session: LiveSession, model: Model) -> None:
        self.session = session
        self.history = History(session.area.log.events)
        self.close = session.area.log.subscribe(self.history.add)
        self._model = model
        self._meter = Meter()

    async def ask(
        self,
        temperature: float,
        *,
        label: str = "",
        longest: int | None = None,
        enough: Callable[[str], bool] = lambda text: False,
        grammar: str = "",
        begin: str = "",
        think: Think | None = None,
    ) -> Reply:
        """One step: send the history and stream the reply. `enough` may end the reply early."""
        wanted = Sampling(temperature, TOP_P, max_tokens=longest, think=think, grammar=grammar, begin=begin)
        try:
            return await self._send(wanted, label, enough)
        except ContextOverflow as overflow:
            self._shrink_window(overflow)
        return await self._send(wanted, label, enough)

    async def _send(self, wanted: Sampling, label: str, enough: Callable[[str], bool]) -> Reply:
        settings, info = self.session.state.settings, self.session.state.model
        tokens, longest = self._make_room(), wanted.max_tokens
        if info and info.window:
            longest = min(longest or LONGEST_REPLY, info.window - tokens)
        step = self.session.state.step + (not self.session.step_refused)
        sampling = replace(
            wanted,
            temperature=wanted.temperature if settings.temperature is None else settings.temperature,
            # With one seed for all steps, every fresh attempt at a prompt would get the same reply.
            seed=None if settings.seed is None else settings.seed + step - 1,
            max_tokens=longest,
            think=settings.think or wanted.think,
        )
        self.session.emit(ev.StepStarted(sampling, label, again=self.session.step_refused))
        self.session.step_refused = False
        listener = Listener(self.session.emit, tokens, settings.silence_timeout, enough)
        try:
            reply = await listener.reply(self._model, self.history.request(sampling))
        except (ContextOverflow, ToolsUnsupported) as refusal:
            self.session.step_refused = True
            if isinstance(refusal, ToolsUnsupported):
                self._learn(native_tools=False)
            raise
        if not reply.usage.estimated:
            self._meter.correct(tokens, reply.usage.prompt)
        return reply

    def _make_room(self) -> int:
        """Compact the history if it nears the window. Returns the size of the request."""
        tokens, info = self._meter.request(self.history), self.session.state.model
        if not (info and info.window) or tokens <= (limit := info.window - reply_room(info.window)):
            return tokens
        compacted = plan_compaction(
            self.history, self.session.records, self.session.state, self._meter, limit
        )
        if compacted is None:
            raise ModelError(
                f"The context window of {info.name} is too small for this job. It holds {info.window:,} "
                f"tokens ({info.window_source}); the prompt needs about {tokens:,}, and the reply more.",
                MORE_WINDOW,
            )
        self.session.emit(compacted)
        return compacted.tokens_after

    def _shrink_window(self, overflow: ContextOverflow) -> None:
        """The server found the request too long, so its window is smaller than Tether's count of tokens."""
        tokens = self._meter.request(self.history)
        if overflow.window:
            self._meter.correct(tokens, overflow.window)
        self._learn(window=overflow.window or tokens, window_source="the server's overflow error")
        self.session.emit(
            ev.Noted("The request overflowed the window. Shrinking it, and trying once more.", True)
        )

    def _learn(self, **facts: object) -> None:
        if self.session.state.model:
            self.session.emit(ev.ModelPrepared(replace(self.session.state.model, **facts)))
