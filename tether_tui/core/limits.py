"""How much a worker is given. A small window gets the least, and the rest grows with the window."""

import re
from dataclasses import dataclass

from tether_tui.core.chat import ModelInfo
from tether_tui.core.settings import HOSTED_MAX_STEPS, SOLVE_MAX_STEPS, Job, Settings

SMALL_BILLIONS = 4.0
"""Below this many parameters, models write a function better than they drive tools."""
SMALL_WINDOW = 16_384
ROOMY_WINDOW = 60_000
LARGEST_WINDOW = 200_000
"""Beyond this, longer results and more steps would only add to the bill."""
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b\b", re.I)


@dataclass(frozen=True)
class WorkLimits:
    steps: int
    command_seconds: float
    result_tokens: int
    """The most that one call's result may take."""
    suspect_tokens: int
    """For the code that the first message shows."""
    files_listed: int
    roomy: bool
    """The model has room for more tools and a few words on how to work, and is left to finish by itself."""


def billions_of(model: ModelInfo) -> float | None:
    """Its number of parameters, if its server or its name tells."""
    named = _SIZE_IN_NAME.search(model.name)
    return model.billions or (float(named[1]) if named else None)


def is_small(model: ModelInfo) -> bool:
    return (billions_of(model) or SMALL_BILLIONS) < SMALL_BILLIONS


def work_limits(job: Job, settings: Settings, model: ModelInfo | None) -> WorkLimits:
    """What the user set always wins."""
    window = _usable_window(model)
    is_least = window <= SMALL_WINDOW
    roomy = window >= ROOMY_WINDOW

    if settings.agent and not settings.agent.startswith("cli:"):
        steps = HOSTED_MAX_STEPS
    elif job.task_id:
        steps = SOLVE_MAX_STEPS
    else:
        steps = 15 if is_least else window // 1000

    # A capable model runs the suite itself, so its commands get as long as the gate's do.
    command_seconds = max(60.0, settings.gate_timeout) if roomy else 60.0
    return WorkLimits(
        steps=settings.max_steps or steps,
        command_seconds=settings.command_timeout or command_seconds,
        result_tokens=min(2000, window // 5) if is_least else window // 8,
        suspect_tokens=min(700, window // 10) if is_least else window // 23,
        files_listed=30 if is_least else window // 400,
        roomy=roomy,
    )


def _usable_window(model: ModelInfo | None) -> int:
    """A small model loses its way in a long prompt, however much its server would take."""
    if model is None or not model.window:
        return SMALL_WINDOW
    return min(model.window, SMALL_WINDOW if is_small(model) else LARGEST_WINDOW)
