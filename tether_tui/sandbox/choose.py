"""Choosing the backend."""

import sys
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.sandbox.backends.bubblewrap import Bubblewrap
from tether_tui.sandbox.backends.container import Container
from tether_tui.sandbox.backends.plain import Subprocess
from tether_tui.sandbox.backends.probe import Unavailable
from tether_tui.sandbox.backends.seatbelt.backend import open_seatbelt
from tether_tui.sandbox.base import Sandbox
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.toolchains import too_wide

_ENGINES = ("podman", "docker")


def choose_sandbox(settings: Settings, limits: Limits | None = None) -> Sandbox:
    """Only `auto` falls back. With an image, it tries only the container engines."""
    limits = limits or Limits()
    for path in settings.allow_path:
        if too_wide(Path(path)):
            raise TetherError(
                f"--allow-path {path} would show the sandbox far more than tests need.",
                "Name the file or folder inside it that they read.",
            )
    if settings.sandbox != "auto":
        return _open(settings.sandbox, settings, limits)

    native = "seatbelt" if sys.platform == "darwin" else "bwrap"
    refusals: list[Unavailable] = []
    for name in _ENGINES if settings.image else (native, *_ENGINES, "subprocess"):
        try:
            sandbox = _open(name, settings, limits)
        except Unavailable as refusal:
            refusals.append(refusal)
            continue
        # The system's own sandbox is the one to mend, since only it can run the user's toolchains and agents.
        if refusals and not settings.image and (native == "seatbelt" or not sandbox.isolated):
            sandbox.fallback_reason = str(refusals[0])
        return sandbox

    causes = " ".join(refusal.cause for refusal in refusals)
    raise TetherError(causes, "Make the image available to one of them, or leave out --image.")


def _open(name: str, settings: Settings, limits: Limits) -> Sandbox:
    if name == "bwrap":
        return Bubblewrap(settings, limits)
    if name == "seatbelt":
        return open_seatbelt(settings, limits)
    if name in _ENGINES:
        return Container(name, settings, limits)
    if name == "subprocess":
        return Subprocess(settings, limits)
    raise TetherError(
        f"There is no sandbox called {name!r}.", "Choose auto, bwrap, seatbelt, docker, podman or subprocess."
    )
