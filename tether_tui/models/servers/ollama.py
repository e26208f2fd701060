"""Ollama. It drops the start of a prompt that is too long and says nothing, so its window must be known."""

import asyncio
import os
import re
import shlex
from collections.abc import AsyncIterator, Sequence
from typing import Any

from tether_tui.core.chat import Json
from tether_tui.core.events import Emit
from tether_tui.models.base import ModelError
from tether_tui.models.faults import HttpResponse
from tether_tui.models.memory import free_memory, memory_for
from tether_tui.models.payload import count_at, dig, objects_at, text_at
from tether_tui.models.servers.compatible import Loaded, Offer, Server, parameter_count
from tether_tui.models.spec import is_local
from tether_tui.models.stream.frames import read_frames

_NUM_CTX = re.compile(r"^num_ctx +(\d{1,9})", re.MULTILINE)


def full_name(name: str) -> str:
    """As Ollama compares names: in any letter case, and with `latest` for a tag that is left out."""
    name = name.lower().removeprefix("registry.ollama.ai/").removeprefix("library/")
    return name if ":" in name.rpartition("/")[2] else f"{name}:latest"


class Ollama(Server):
    provider = "ollama"
    product = "Ollama"
    default_window = Loaded(4096, "Ollama's default")
    reports_loading = True
    _resident_as = ""

    async def offers(self) -> list[Offer]:
        listed, running = await asyncio.gather(self._list("tags"), self._list("ps"))
        loaded = set(map(_name, running))
        return [
            Offer(
                name.removesuffix(":latest"), count_at(model, "size"), _name(model) in loaded, _chats(model)
            )
            for model in listed
            if (name := text_at(model, "name") or text_at(model, "model"))
        ]

    def offer_for(self, name: str, offers: Sequence[Offer]) -> Offer | None:
        return next((offer for offer in offers if full_name(offer.name) == full_name(name)), None)

    async def load(self, name: str, emit: Emit, window: int | None = None) -> Loaded:
        shown = await self._show(name)
        capabilities = dig(shown, "capabilities")
        tools = "tools" in capabilities if isinstance(capabilities, list) else None
        if tools is not None and "embedding" in capabilities and "completion" not in capabilities:
            raise ModelError(f"{name} makes embeddings and cannot chat.", "Choose another with --model.")
        size = parameter_count(text_at(shown, "details", "parameter_size"))
        if text_at(shown, "remote_host"):
            return Loaded(_trained_window(shown), "Ollama /api/show", tools, size)
        # Even if it is listed as running: another client may have loaded it with a window of its own.
        # A request with no prompt loads the model and generates nothing.
        await self._request_load(name, "api/generate", {"stream": False}, emit)
        running = _resident(await self._list("ps"), name, shown)
        self._resident_as = _name(running) if running else ""
        if loaded := count_at(running, "context_length"):
            return Loaded(loaded, "Ollama /api/ps", tools, size)
        asked = _num_ctx(shown)
        return Loaded(asked and min(asked, _trained_window(shown) or asked), "Ollama /api/show", tools, size)

    async def wake(self, name: str, emit: Emit) -> None:
        if self._resident_as and {self._resident_as, full_name(name)}.isdisjoint(
            map(_name, await self._list("ps"))
        ):
            await self.load(name, emit)

    async def holds_together(self, names: Sequence[str]) -> bool:
        wanted = set(map(full_name, names))
        listed, running = await asyncio.gather(self._list("tags"), self._list("ps"))
        absent = wanted - set(map(_name, running))
        if len(wanted) < len(names):
            return False  # By default it serves one request per model, and silently queues the others.
        if not absent:
            return True
        limit = os.environ.get("OLLAMA_MAX_LOADED_MODELS", "")
        if not is_local(self.root) or (limit.isdecimal() and 0 < int(limit) < len(wanted)):
            return False
        sizes = {_name(model): count_at(model, "size") for model in listed}
        known = [size for name in absent if (size := sizes.get(name))]
        return len(known) == len(absent) and sum(map(memory_for, known)) < free_memory()

    def missing_remedy(self, name: str) -> str:
        return f"Choose one with --model, or have Ollama pull it: `tether setup --model {shlex.quote(name)}`."

    async def configured_window(self, name: str) -> int | None:
        """The `num_ctx` of its Modelfile."""
        return _num_ctx(await self._show(name))

    async def progress(self, action: str, body: Json) -> AsyncIterator[Json]:
        """Run `pull` or `create`, giving each report of progress."""
        finished = False
        async with self.link.stream(f"{self.root}/api/{action}", body) as data:
            async for frame in read_frames(data):
                if frame.get("error"):
                    raise self.link.refusal(HttpResponse(200, frame))
                finished = frame.get("status") == "success"
                yield frame
        if not finished:
            raise ModelError(f"Ollama stopped in the middle of the {action}.", "Run the command again.")

    async def _list(self, what: str) -> list[Json]:
        return objects_at((await self.link.ask(f"{self.root}/api/{what}")).body, "models")

    async def _show(self, name: str) -> Any:
        answer = await self.link.ask(f"{self.root}/api/show", {"model": name}, seconds=60)
        if answer.status in (400, 404):
            offers = await self.offers()
            denied = "model" in answer.message and "not found" in answer.message
            if (offers or denied) and not self.offer_for(name, offers):
                raise self.unknown_model(name, offers)
        return answer.body


def _name(model: Json) -> str:
    return full_name(text_at(model, "name") or text_at(model, "model"))


def _chats(model: Json) -> bool:
    return "bert" not in text_at(model, "details", "family")


def _resident(running: list[Json], name: str, shown: Any) -> Json | None:
    """Models made from the same weights share one runner, listed under the name that came first."""

    def weights(model: Any) -> list[str]:
        return [text_at(model, "details", key) for key in ("family", "parameter_size", "quantization_level")]

    named = [model for model in running if _name(model) == full_name(name)]
    alike = [model for model in running if any(weights(shown)) and weights(model) == weights(shown)]
    return min(named or alike, key=lambda model: count_at(model, "context_length") or 0, default=None)


def _trained_window(shown: Any) -> int | None:
    architecture = text_at(shown, "model_info", "general.architecture")
    return count_at(shown, "model_info", f"{architecture}.context_length")


def _num_ctx(shown: Any) -> int | None:
    found = _NUM_CTX.search(text_at(shown, "parameters"))
    return int(found[1]) if found else None
