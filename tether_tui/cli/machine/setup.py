"""Getting a model ready. Each part looks first at what is there, so running it again does no harm."""

import re
from collections.abc import Iterable
from typing import Protocol

from tether_tui.cli.machine.ollama import modelfile_parameters, start_ollama
from tether_tui.config.user import config_path, save_setting
from tether_tui.core.errors import TetherError
from tether_tui.core.events import ActivityChanged, Event
from tether_tui.core.settings import Settings
from tether_tui.models import embedded
from tether_tui.models.base import Model
from tether_tui.models.connect import connect
from tether_tui.models.faults import LoadFailed, NotFound, Unreachable
from tether_tui.models.memory import total_memory
from tether_tui.models.payload import count_at, text_at
from tether_tui.models.served import ServedModel
from tether_tui.models.servers.ollama import Ollama
from tether_tui.models.spec import is_local, parse_spec
from tether_tui.sandbox.backends.image import DEFAULT_IMAGE, build_image, has_image

# A machine sold with 16 GB reports somewhat less, since its firmware and graphics take a share.
_LARGE_MACHINE = 15e9
_WINDOW_SUFFIX = re.compile(r"[-:]\d+k$")


class Prompter(Protocol):
    def tell(self, text: str) -> None: ...

    def show_progress(self, label: str, done: int = 0, total: int = 0) -> None: ...

    def agrees(self, question: str) -> bool: ...


class Declined(Exception):
    """The user did not want a download."""


def suggested_model() -> str:
    return "ollama/qwen3.5:9b" if total_memory() >= _LARGE_MACHINE else "ollama/qwen3:1.7b"


def widened_name(name: str, window: int) -> str:
    tagged = ":" in name.removesuffix(":latest").rpartition("/")[2]
    return f"{name.removesuffix(':latest')}{'-' if tagged else ':'}{round(window / 1024) or 1}k"


class Setup:
    def __init__(self, settings: Settings, prompter: Prompter, api_key: str | None = None) -> None:
        self._settings = settings
        self._prompter = prompter
        self._api_key = api_key
        self._target = parse_spec(settings.model, settings.base_url)

    async def ready_model(self) -> str:
        """Returns the model to save as the default."""
        model = connect(self._settings.model, base_url=self._settings.base_url, api_key=self._api_key)
        try:
            if isinstance(model, ServedModel) and (ollama := await self._reach_ollama(model)):
                name = await self._ready_on(ollama)
                own_address = not self._settings.model.endswith(self._target.name)
                return f"ollama/{name}@{self._target.address}" if own_address else f"ollama/{name}"
            await self._load(model)
            if self._target.provider == "gguf":
                return f"gguf/{embedded.weights_of(self._target)}"  # A default has to work from any folder.
            return self._settings.model
        finally:
            await model.close()

    def ready_image(self) -> None:
        engine = self._settings.sandbox
        if engine not in ("docker", "podman") or self._settings.image:
            return
        if not has_image(engine):
            self._ask(f"Build the sandbox image with {engine}? This downloads its base image.")
            build_image(engine, self._prompter.show_progress)
        self._prompter.tell(f"The sandbox image {DEFAULT_IMAGE} is there.")

    def save(self, model: str, also: Iterable[str] = ()) -> None:
        """`also` names other settings to keep with it."""
        save_setting("model", model)
        for key in sorted(also):
            save_setting(key, getattr(self._settings, key))
        self._prompter.tell(f"The default model is {model}, in {config_path()}.")

    def _ask(self, question: str) -> None:
        if not self._prompter.agrees(question):
            raise Declined

    async def _reach_ollama(self, model: ServedModel) -> Ollama | None:
        try:
            await model.server()
        except Unreachable:
            if self._target.provider != "ollama" or not is_local(self._target.address):
                raise
            pid = await start_ollama(model)
            self._prompter.tell(f"Started Ollama, as process {pid}. It keeps running.")
        server = await model.server()
        self._prompter.tell(f"{server.product} answers at {self._target.address}.")
        return server if isinstance(server, Ollama) else None

    async def _ready_on(self, ollama: Ollama) -> str:
        parameters, offers = modelfile_parameters(), await ollama.offers()
        base, window = self._target.name, parameters["num_ctx"]
        # The name may be one that an earlier run made, or may only look so, as phi3:mini-128k does.
        made_with = await ollama.configured_window(base) if ollama.offer_for(base, offers) else window
        stem = _WINDOW_SUFFIX.sub("", base)
        if made_with and base == widened_name(stem, made_with):
            base, window = stem, made_with
        window = parameters["num_ctx"] = self._settings.context or window
        wide = widened_name(base, window)
        exists = ollama.offer_for(wide, offers)
        if not exists and not ollama.offer_for(base, offers):
            self._ask(f"Download {base} from Ollama's library?")
            await self._pull(ollama, base)
        asked_for = self._settings.context or base != self._target.name
        if not asked_for and (own := await self._own_window(ollama, base)) >= window:
            self._prompter.tell(f"{base} already has a window of {own:,} tokens, so it is used as it is.")
            return base
        if not exists:
            async for _ in ollama.progress("create", {"model": wide, "from": base, "parameters": parameters}):
                self._prompter.show_progress(f"making {wide}")
        self._prompter.tell(f"{wide} is {base} with a window of up to {window:,} tokens.")
        return wide

    async def _own_window(self, ollama: Ollama, name: str) -> int:
        """Ollama's default depends on the machine's video memory, so only loading the model tells."""
        try:
            return (await ollama.load(name, self._relay)).window or 0
        except (LoadFailed, NotFound):
            return 0  # A derived model may load where this one, with a larger window, does not fit.

    async def _pull(self, ollama: Ollama, name: str) -> None:
        try:
            async for report in ollama.progress("pull", {"model": name}):
                done, total = count_at(report, "completed"), count_at(report, "total")
                self._prompter.show_progress(text_at(report, "status"), done or 0, total or 0)
        except TetherError as error:
            remedy = "Check the name at ollama.com/library, the network and the disk. A second try resumes."
            raise TetherError(f"{name} could not be pulled. {error.cause}", remedy) from error

    async def _load(self, model: Model) -> None:
        if self._target.provider == "hf" and not embedded.weights_of(self._target):
            self._ask(f"Download {self._target.name} from Hugging Face?")
        info = await model.prepare(self._relay)
        window = f", with a window of {info.window:,} tokens" if info.window else ""
        self._prompter.tell(f"{model.name} is ready{window}.")

    def _relay(self, event: Event) -> None:
        if isinstance(event, ActivityChanged):
            self._prompter.show_progress(event.detail)
