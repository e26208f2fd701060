"""Who plays the critic."""

from dataclasses import dataclass

from msgspec.structs import replace

from tether_tui.config.agents import find_agent
from tether_tui.core.chat import ModelInfo
from tether_tui.core.limits import billions_of
from tether_tui.core.settings import Settings
from tether_tui.models.spec import parse_spec

CAPABLE_BILLIONS = 27.0
"""A weak critic costs time, and its wrong tests hold up right patches."""
_HOW_TO_NAME_ONE = "Name one with --critic."


@dataclass(frozen=True)
class Off:
    why: str


def choose_critic(settings: Settings, model: ModelInfo | None = None) -> Settings | Off:
    """Settings in which the critic is the worker. `model` is the worker's, as its server describes it."""
    name = settings.critic
    if name == "off":
        return Off("Off, as asked.")

    own = replace(settings, then=(), approve=False, write_test=False, frozen_check=None, job="fix", target=())
    if name.startswith("agent:"):
        return replace(own, agent=name.removeprefix("agent:"))
    if name != "auto":
        return replace(own, model=name, agent=None)

    if settings.agent and settings.approve:
        return Off(f"Off, since its commands could not be approved. {_HOW_TO_NAME_ONE}")
    if not _is_capable(settings, model):
        return Off(f"Off, since {settings.worker} is not known to be capable enough. {_HOW_TO_NAME_ONE}")
    return own


def _is_capable(settings: Settings, model: ModelInfo | None) -> bool:
    name = settings.model
    if settings.agent:
        agent = find_agent(settings.agent)
        if not agent.recipe.install:  # Only a preset says how it is installed.
            return False
        if not agent.model:
            return True
        name = agent.model

    if model and model.playback:
        return False
    billions = billions_of(model or ModelInfo(name))
    if billions is not None:
        return billions >= CAPABLE_BILLIONS
    target = parse_spec(name, settings.base_url)
    return target.at_provider or target.is_openrouter
