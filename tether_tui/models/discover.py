"""Which models the servers on this machine have."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress

from tether_tui.core.errors import TetherError
from tether_tui.models.memory import memory_for, total_memory
from tether_tui.models.served import open_link
from tether_tui.models.servers.compatible import Offer
from tether_tui.models.servers.identify import identify
from tether_tui.models.spec import USUAL_ADDRESSES, Target, api_address, key_for, ollama_address, parse_spec

PATIENCE = 3.0
_NEWER_LLAMACPP = "http://127.0.0.1:9931/v1"
_NOT_FOR_CHAT = re.compile(r"embed|rerank|minilm|whisper|\b(bge|e5|tts)\b", re.IGNORECASE)


async def find_models(
    base_url: str | None = None, *, addresses: Sequence[str] | None = None, api_key: str | None = None
) -> list[str]:
    """Names for `connect`, best first. With `base_url`, only that server is asked, with the key."""
    if base_url:
        found = [await _offered_at(base_url, api_key)]
    else:
        asked = usual_addresses() if addresses is None else addresses
        found = await asyncio.gather(*(_offered_at(address, None) for address in asked))
    offers = {spec: offer for offered in found for spec, offer in offered.items()}
    return sorted(offers, key=lambda spec: _rank(offers[spec]), reverse=True)


def usual_addresses() -> list[str]:
    addresses = [*(USUAL_ADDRESSES[name] for name in ("llamacpp", "lmstudio", "vllm")), _NEWER_LLAMACPP]
    with suppress(TetherError):
        addresses.insert(0, ollama_address())
    return addresses


async def _offered_at(address: str, api_key: str | None) -> dict[str, Offer]:
    with suppress(TetherError, TimeoutError):
        target = Target("", "", api_address(address))
        link = await open_link(target, key_for(target, api_key))
        try:
            async with asyncio.timeout(PATIENCE):
                server = await identify(link)
                offers = await server.offers()
        finally:
            await link.close()
        usable = [offer for offer in offers if offer.chats and not _NOT_FOR_CHAT.search(offer.name)]
        return {
            spec: offer for offer in usable if (spec := _spec(server.provider, offer.name, target.address))
        }
    return {}


def _spec(provider: str, name: str, address: str) -> str | None:
    """The shortest way to write it that leads back to this name at this address."""
    # A bare name such as openai/gpt-oss-20b would be misread, and any provider of a local server will do.
    prefix = f"{provider}/" if provider else ""
    candidates = [f"{prefix}{name}"] if provider else []
    for spec in (*candidates, f"{prefix}{name}@{address}", f"vllm/{name}@{address}"):
        with suppress(TetherError):
            target = parse_spec(spec)
            if (target.name, target.address) == (name, address):
                return spec
    return None


def _rank(offer: Offer) -> tuple[bool, bool, bool, int]:
    """First those that run here; then one made by `setup`, one in use, and the largest."""
    runs_here = memory_for(offer.size or 0) < total_memory() and not offer.name.endswith("cloud")
    return runs_here, bool(re.search(r"[-:]\d+k$", offer.name)), offer.loaded, offer.size or 0
