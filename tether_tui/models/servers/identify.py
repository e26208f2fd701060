"""Which server is at an address. The provider in a model's name may be wrong, so the server is asked."""

import asyncio
from typing import TYPE_CHECKING

from tether_tui.models.faults import HttpResponse
from tether_tui.models.payload import dig, objects_at
from tether_tui.models.servers.anthropic import Anthropic
from tether_tui.models.servers.compatible import Hosted, Server, Vllm
from tether_tui.models.servers.llamacpp import LlamaCpp
from tether_tui.models.servers.lmstudio import LmStudio
from tether_tui.models.servers.ollama import Ollama

if TYPE_CHECKING:
    from tether_tui.models.link import Link


async def identify(link: "Link") -> Server:
    """Only GET requests are made. Raises `Unreachable`, or `StillLoading` for a server that says so."""
    target = link.target
    if target.at_provider:
        return Anthropic(link) if target.provider == "anthropic" else Hosted(link)
    urls = [f"{target.root}/{path}" for path in ("props", "api/v1/models", "api/ps", "api/tags")]
    props, studio, running, tags, models = await _ask_all(link, [*urls, f"{target.address}/models"])
    if props.is_loading:
        raise link.refusal(props)
    # llama.cpp imitates part of Ollama's API, so it is recognised first.
    if dig(props.body, "default_generation_settings") or dig(props.body, "role") == "router":
        return LlamaCpp(link)
    if any("key" in model for model in objects_at(studio.body, "models")):
        return LmStudio(link)
    if any(isinstance(dig(answer.body, "models"), list) for answer in (running, tags)):
        return Ollama(link)
    if any("max_model_len" in model for model in objects_at(models.body, "data")):
        return Vllm(link)
    return Anthropic(link) if target.provider == "anthropic" else Server(link)


async def _ask_all(link: "Link", urls: list[str]) -> list[HttpResponse]:
    results = await asyncio.gather(*map(link.ask, urls), return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if len(errors) == len(urls):
        raise errors[0]
    if errors:
        # The server began to listen between two of the requests, so ask for all the answers again.
        results = await asyncio.gather(*map(link.ask, urls), return_exceptions=True)
    return [result if isinstance(result, HttpResponse) else HttpResponse(0) for result in results]
