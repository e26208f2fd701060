"""LM Studio 0.4 and later."""

import shlex
from collections.abc import Sequence

from tether_tui.core.chat import Json
from tether_tui.core.events import Emit
from tether_tui.models.payload import count_at, flag_at, objects_at, text_at
from tether_tui.models.servers.compatible import Loaded, Offer, Server, parameter_count


class LmStudio(Server):
    provider = "lmstudio"
    product = "LM Studio"
    _own_instance = ""
    """The instance that Tether loaded. LM Studio never evicts one that was loaded on request."""
    _window: int | None = None

    async def offers(self) -> list[Offer]:
        return [
            Offer(name, count_at(model, "size_bytes"), bool(_instances(model)), _chats(model))
            for model in await self._models()
            if (name := text_at(model, "key"))
        ]

    async def load(self, name: str, emit: Emit, window: int | None = None) -> Loaded:
        model, self._window = await self._find(name), window
        if model is None:
            # Asked for a model that it lacks, it would answer with whichever one is loaded.
            raise self.unknown_model(name, await self.offers())
        if not _instances(model):
            size = (
                {"context_length": min(window, count_at(model, "max_context_length") or window)}
                if window
                else {}
            )
            answer = await self._request_load(name, "api/v1/models/load", size, emit)
            self._own_instance = text_at(answer.body, "instance_id")
            model = await self._find(name) or model
        instances = [each for each in _instances(model) if each.get("id") == name] or _instances(model)
        windows = filter(None, (count_at(each, "config", "context_length") for each in instances))
        tools = flag_at(model, "capabilities", "trained_for_tool_use")
        parameters = parameter_count(text_at(model, "params_string"))
        return Loaded(min(windows, default=None), "LM Studio /api/v1/models", tools, parameters)

    async def wake(self, name: str, emit: Emit) -> None:
        # Another session may have loaded the model, and unloaded it when it ended.
        if (model := await self._find(name)) and not _instances(model):
            await self.load(name, emit, self._window)

    async def release(self) -> None:
        instance, self._own_instance = self._own_instance, ""
        if instance:
            await self.link.ask(f"{self.root}/api/v1/models/unload", {"instance_id": instance})

    async def holds_together(self, names: Sequence[str]) -> bool:
        # Loading a model on demand evicts the last one that was loaded so.
        return len(set(names)) == 1 or all([_instances(await self._find(name)) for name in names])

    def missing_remedy(self, name: str) -> str:
        return f"Choose one with --model, or fetch it with `lms get {shlex.quote(name)}`."

    async def _models(self) -> list[Json]:
        return objects_at((await self.link.ask(f"{self.root}/api/v1/models")).body, "models")

    async def _find(self, name: str) -> Json | None:
        wanted = {name.lower(), name.lower().partition("@")[0]}
        for model in await self._models():
            key = text_at(model, "key").lower()
            known = {
                key,
                key.rpartition("/")[2],
                *(text_at(each, "id").lower() for each in _instances(model)),
            }
            if wanted & known:
                return model
        return None


def _instances(model: Json | None) -> list[Json]:
    return objects_at(model, "loaded_instances")


def _chats(model: Json) -> bool:
    return text_at(model, "type") in ("", "llm", "vlm")
