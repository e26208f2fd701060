"""The checks of `tether doctor`. A check is skipped when one that it depends on has failed."""

import shlex
import shutil
from collections.abc import AsyncIterator

from msgspec.structs import replace

from tether_tui.cli.machine.agents import examine_agent
from tether_tui.cli.machine.diagnosis import Diagnosis, failed, not_checked
from tether_tui.cli.machine.host import check_python, check_sandbox
from tether_tui.cli.machine.ollama import install_hint
from tether_tui.cli.machine.trials import Speed, check_tools, measure_speed
from tether_tui.config.agents import find_agent
from tether_tui.core.chat import ModelInfo
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.models import embedded
from tether_tui.models.base import Model, ModelError
from tether_tui.models.connect import connect
from tether_tui.models.faults import Unreachable, widen_remedy
from tether_tui.models.loading import LoadingWait
from tether_tui.models.memory import free_memory, gigabytes, memory_for
from tether_tui.models.served import ServedModel
from tether_tui.models.servers.compatible import Offer
from tether_tui.models.spec import EMBEDDED, is_local, parse_spec

MODEL_CHECKS = ("server", "model", "memory", "window", "speed", "tools")
SMALLEST_WINDOW = 2048
GOOD_WINDOW = 8192


class Doctor:
    def __init__(self, settings: Settings, api_key: str | None = None) -> None:
        self.speed: Speed | None = None
        self._agent = find_agent(settings.agent) if settings.agent else None
        self._settings = replace(settings, model=self._agent.model) if self._agent else settings
        self._api_key = api_key
        self._target = parse_spec(self._settings.model or settings.model, settings.base_url)
        self._offer: Offer | None = None

    async def examine(self) -> AsyncIterator[Diagnosis]:
        yield check_python()
        if self._settings.model:  # An agent without NAME=MODEL has its own.
            pending, blocker = list(MODEL_CHECKS), ""
            async for diagnosis in self._examine_model():
                pending.remove(diagnosis.name)
                blocker = diagnosis.name
                yield diagnosis
            for name in pending:
                yield not_checked(name, f"the {blocker} check failed")
        yield await check_sandbox(self._settings)
        if self._agent:
            async for diagnosis in examine_agent(self._agent, self._settings, self._connect):
                yield diagnosis

    def _connect(self, name: str) -> Model:
        settings = self._settings
        return connect(name, base_url=settings.base_url, context=settings.context, api_key=self._api_key)

    async def _examine_model(self) -> AsyncIterator[Diagnosis]:
        """Ends at the first failure that makes the remaining checks impossible."""
        try:
            model = self._connect(self._settings.model)
        except TetherError as error:
            yield failed("model" if embedded.available() else "server", error)
            return
        try:
            yield (server := await self._check_server(model))
            if server.status != "FAIL":
                async for diagnosis in self._try_model(model):
                    yield diagnosis
        finally:
            await model.close()

    async def _try_model(self, model: Model) -> AsyncIterator[Diagnosis]:
        if self._target.provider in EMBEDDED and self._offer is None:
            remedy = f"Run `tether setup --model {shlex.quote(model.name)}`."
            yield Diagnosis("model", "FAIL", f"{model.name} has not been downloaded", remedy)
            return
        yield self._check_memory()  # Before loading the model uses that memory up.
        try:
            info = await model.prepare(lambda event: None)
            self.speed = await measure_speed(model)
        except ModelError as error:
            yield failed("model", error)
            return
        yield Diagnosis("model", "PASS", f"{model.name} is there and answers")
        yield self._check_window(info)
        yield self.speed.diagnosis()
        yield await check_tools(model, info.native_tools)

    async def _check_server(self, model: Model) -> Diagnosis:
        target = self._target
        if not isinstance(model, ServedModel):
            weights = embedded.weights_of(target)
            self._offer = Offer(target.name, weights.stat().st_size) if weights else None
            return Diagnosis("server", "PASS", "the embedded llama.cpp server is installed")
        try:
            server = await LoadingWait(target.name, lambda event: None).outlast(model.server)
            self._offer = server.offer_for(target.name, await server.offers())
        except Unreachable as error:
            return self._explain_unreachable(error)
        except ModelError as error:
            return failed("server", error)
        return Diagnosis("server", "PASS", f"{server.product} answers at {target.address}")

    def _explain_unreachable(self, error: Unreachable) -> Diagnosis:
        if self._target.provider != "ollama" or not is_local(self._target.address):
            return failed("server", error)
        if shutil.which("ollama"):
            detail = f"Ollama is installed, but nothing answers at {self._target.address}"
            return Diagnosis("server", "FAIL", detail, "Run `ollama serve`, or `tether setup`.")
        detail = f"Ollama is not installed, and nothing answers at {self._target.address}"
        return Diagnosis("server", "FAIL", detail, install_hint())

    def _check_memory(self) -> Diagnosis:
        offer, free = self._offer, free_memory()
        if self._target.address and not is_local(self._target.address):
            return not_checked("memory", "the server is on another machine")
        if offer and offer.loaded:
            return Diagnosis("memory", "PASS", f"{gigabytes(free)} free with the model loaded")
        if not (offer and offer.size):
            return not_checked("memory", f"{gigabytes(free)} free, but the model's size is unknown")
        needed = memory_for(offer.size)
        detail = f"{gigabytes(free)} free, and the model needs about {gigabytes(needed)}"
        if needed <= free:
            return Diagnosis("memory", "PASS", detail)
        # Not a failure: a graphics card may hold it, and loading it comes next.
        remedy = "Close other programs, or take a smaller model: `tether setup --model qwen3:1.7b`."
        return Diagnosis("memory", "WARN", detail, remedy)

    def _check_window(self, info: ModelInfo) -> Diagnosis:
        if not info.window:
            remedy = "Name it, as in `tether doctor --context 16384`, and set `context` in the config file."
            return not_checked("window", "the server does not report it", remedy)
        detail = f"{info.window:,} tokens ({info.window_source})"
        if info.window >= GOOD_WINDOW:
            return Diagnosis("window", "PASS", detail)
        remedy = "Raise --context." if info.window_source == "--context" else widen_remedy(self._target)
        if info.window < SMALLEST_WINDOW:
            return Diagnosis("window", "FAIL", f"{detail} is too small for a job", remedy)
        return Diagnosis("window", "WARN", f"{detail} holds only small jobs", remedy)
