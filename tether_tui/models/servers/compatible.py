"""Any OpenAI-compatible server. vLLM is one that names its window in the list of models."""

import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tether_tui.core.chat import Json
from tether_tui.core.events import ActivityChanged, Emit
from tether_tui.core.text import name_some
from tether_tui.models.faults import HttpResponse, LoadFailed, NotFound
from tether_tui.models.payload import count_at, objects_at, text_at

if TYPE_CHECKING:
    from tether_tui.models.link import Link

LOAD_SECONDS = 600.0
_WINDOW_KEYS = ("max_model_len", "context_length", "context_window", "max_input_tokens")


@dataclass(frozen=True)
class Offer:
    """A model that a server has."""

    name: str
    size: int | None = None
    """Of its weights, in bytes."""
    loaded: bool = False
    chats: bool = True


@dataclass(frozen=True)
class Loaded:
    window: int | None = None
    source: str = ""
    native_tools: bool | None = None
    parameters: int | None = None
    longest_reply: int | None = None
    thinking_types: tuple[str, ...] = ()


def parameter_count(size: str) -> int | None:
    """From a size as servers write it, such as `1.7B` or `360M`."""
    found = re.match(r"(\d{1,6}(?:\.\d+)?)([MBT])\b", size.upper())
    return round(float(found[1]) * {"M": 1e6, "B": 1e9, "T": 1e12}[found[2]]) if found else None


class Server:
    provider = ""
    product = "An OpenAI-compatible server"
    default_window: Loaded = Loaded()
    """What to assume when neither the server nor the user names a window."""
    reports_loading = False
    continues_replies = False
    """It goes on from an assistant's message that ends the request."""

    def __init__(self, link: "Link") -> None:
        self.link = link
        self.root = link.target.root

    async def offers(self) -> list[Offer]:
        return [
            # Only llama.cpp gives a size, and only for a model that it has loaded.
            Offer(name, size := count_at(entry, "meta", "size"), loaded=bool(size))
            for entry in await self._entries()
            if (name := text_at(entry, "id"))
        ]

    def offer_for(self, name: str, offers: Sequence[Offer]) -> Offer | None:
        return next((offer for offer in offers if offer.name == name), None)

    async def load(self, name: str, emit: Emit, window: int | None = None) -> Loaded:
        """Load the model and report its window and tool support. What the server does not say is None.

        `window` is the size to ask for, on a server where the client chooses it.
        """
        return self._listed(await self._entry(name))

    async def wake(self, name: str, emit: Emit) -> None:
        """Load the model again if the server has unloaded it."""

    async def release(self) -> None:
        """Unload what `load` loaded, on a server that would otherwise keep it for ever."""

    async def holds_together(self, names: Sequence[str]) -> bool:
        """Whether these models can answer at the same time, without the server swapping them."""
        return True

    def unknown_model(self, name: str, offers: Sequence[Offer]) -> NotFound:
        names = [offer.name for offer in offers]
        names.sort(key=lambda other: -difflib.SequenceMatcher(None, name[:80], other[:80]).ratio())
        has = f"It has {name_some(names, 12)}." if names else "It has none yet."
        cause = f"The server at {self.link.target.address} has no model called {name}. {has}"
        return NotFound(cause, self.missing_remedy(name))

    def missing_remedy(self, name: str) -> str:
        return "Choose one with --model."

    async def _request_load(self, name: str, path: str, body: Json, emit: Emit) -> HttpResponse:
        emit(ActivityChanged("loading", name))
        answer = await self.link.ask(f"{self.root}/{path}", {"model": name, **body}, seconds=LOAD_SECONDS)
        if not answer.ok and isinstance(error := self.link.refusal(answer), LoadFailed):
            raise error
        return answer

    def _listed(self, entry: Json) -> Loaded:
        if not entry:
            return Loaded()
        window = next(filter(None, (count_at(entry, key) for key in _WINDOW_KEYS)), None)
        accepted = entry.get("supported_parameters")
        tools = "tools" in accepted if isinstance(accepted, list) and accepted else None
        return Loaded(window, f"{self.product} /v1/models" if self.provider else "/v1/models", tools)

    async def _entry(self, name: str) -> Json:
        return next((entry for entry in await self._entries() if entry.get("id") == name), {})

    async def _entries(self) -> list[Json]:
        return objects_at((await self.link.ask(f"{self.link.target.address}/models")).body, "data")


class Hosted(Server):
    product = "The provider"
    reports_loading = True  # It never has to load a model, so a slow start is not shown as loading.

    def offer_for(self, name: str, offers: Sequence[Offer]) -> Offer | None:
        """Gemini lists `models/NAME`, and OpenRouter takes `NAME:VARIANT` for any name that it lists."""
        names = (name, f"models/{name}", name.partition(":")[0])
        return next((offer for offer in offers if offer.name in names), None)


class Vllm(Server):
    provider = "vllm"
    product = "vLLM"
    reports_loading = True  # It does not listen until its model is loaded.
    continues_replies = True
