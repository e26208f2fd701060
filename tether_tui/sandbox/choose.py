"""Choosing the backend."""

from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.sandbox.base import Sandbox
from tether_tui.sandbox.bubblewrap import Bubblewrap
from tether_tui.sandbox.container import Container
from tether_tui.sandbox.plain import Subprocess
from tether_tui.sandbox.probe import Unavailable
from tether_tui.sandbox.profile import Limits

_ENGINES = ("podman", "docker")


def choose_sandbox(settings: Settings, limits: Limits | None = None) -> Sandbox:
    """Only `auto` falls back. With an image, it tries only the container engines."""
    limits = limits or Limits()
    if settings.sandbox != "auto":
        return _open(settings.sandbox, settings, limits)
    refusals = []
    for name in _ENGINES if settings.image else ("bwrap", *_ENGINES):
        try:
            return _open(name, settings, limits)
        except Unavailable as refusal:
            refusals.append(refusal)
    if settings.image:
        causes = " ".join(refusal.cause for refusal in refusals)
        raise TetherError(causes, "Make the image available to one of them, or leave out --image.")
    return _open("subprocess", settings, limits)


def _open(name: str, settings: Settings, limits: Limits) -> Sandbox:
    if name == "bwrap":
        return Bubblewrap(settings, limits)
    if name in _ENGINES:
        return Container(name, settings, limits)
    if name == "subprocess":
        return Subprocess(settings, limits)
    raise TetherError(
        f"There is no sandbox called {name!r}.", "Choose auto, bwrap, docker, podman or subprocess."
    )
