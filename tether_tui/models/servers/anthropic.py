"""Anthropic, which says of each model how long it may write and in which ways it can think."""

from dataclasses import replace
from urllib.parse import quote

from tether_tui.core.chat import Json
from tether_tui.core.events import Emit
from tether_tui.models.payload import count_at, dig, flag_at, objects_at
from tether_tui.models.servers.compatible import Hosted, Loaded


class Anthropic(Hosted):
    async def load(self, name: str, emit: Emit, window: int | None = None) -> Loaded:
        # The list has no aliases, such as a name without its date.
        answer = await self.link.ask(f"{self.link.target.address}/models/{quote(name, safe='')}")
        entry = answer.body if answer.ok else await self._entry(name)

        types = dig(entry, "capabilities", "thinking", "types")
        names = types if isinstance(types, dict) else ()
        supported = tuple(name for name in names if flag_at(types, name, "supported"))
        return replace(
            self._listed(entry), longest_reply=count_at(entry, "max_tokens"), thinking_types=supported
        )

    async def _entries(self) -> list[Json]:
        # A page has 20 models unless more are asked for.
        query = "?limit=1000" if self.link.target.at_provider else ""
        return objects_at((await self.link.ask(f"{self.link.target.address}/models{query}")).body, "data")
