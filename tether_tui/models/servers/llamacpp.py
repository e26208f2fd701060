"""llama.cpp's server, with one model or as a router for several."""

from collections.abc import Sequence
from urllib.parse import urlencode

from tether_tui.core.events import ActivityChanged, Emit
from tether_tui.models.payload import count_at, flag_at, text_at
from tether_tui.models.servers.compatible import LOAD_SECONDS, Loaded, Offer, Server


class LlamaCpp(Server):
    provider = "llamacpp"
    product = "llama.cpp"
    reports_loading = True
    continues_replies = True

    def offer_for(self, name: str, offers: Sequence[Offer]) -> Offer | None:
        """With one model, it answers to any name."""
        return offers[0] if len(offers) == 1 else super().offer_for(name, offers)

    async def load(self, name: str, emit: Emit, window: int | None = None) -> Loaded:
        props = (await self.link.ask(f"{self.root}/props")).body
        if text_at(props, "role") == "router":
            emit(ActivityChanged("loading", name))
            url = f"{self.root}/props?{urlencode({'model': name})}"
            props = (await self.link.ask(url, seconds=LOAD_SECONDS)).body
        tools = flag_at(props, "chat_template_caps", "supports_tool_calls")
        if tools is None:
            tools = flag_at(props, "chat_template_caps", "supports_tools")
        entries = await self._entries()
        own = (entry for entry in entries if len(entries) == 1 or entry.get("id") == name)
        parameters = count_at(next(own, None), "meta", "n_params")
        loaded = count_at(props, "default_generation_settings", "n_ctx")
        return Loaded(loaded, "llama.cpp /props", tools, parameters)

    async def holds_together(self, names: Sequence[str]) -> bool:
        props = (await self.link.ask(f"{self.root}/props")).body
        return len(set(names)) <= (count_at(props, "max_instances") or len(names))
