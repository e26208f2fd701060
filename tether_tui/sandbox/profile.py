"""The bundled description of what a sandbox lets through, and the limits that it sets."""

import os
from dataclasses import dataclass, field
from functools import cache

import msgspec

from tether_tui.config.folders import bundled

MB = 1024 * 1024


class Toolchain(msgspec.Struct, frozen=True):
    folder: str
    variable: str = ""
    parts: tuple[str, ...] = ("",)
    writable_for: tuple[str, ...] = ()


class Profile(msgspec.Struct, frozen=True):
    variables: tuple[str, ...]
    network_variables: tuple[str, ...]
    secrets: tuple[str, ...]
    system: tuple[str, ...]
    add_ons: tuple[str, ...]
    system_secrets: tuple[str, ...]
    toolchains: tuple[Toolchain, ...]


def _half_the_memory() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2


@dataclass(frozen=True)
class Limits:
    """What one command may use. Sizes are in bytes."""

    memory: int = field(default_factory=lambda: min(4096 * MB, _half_the_memory()))
    processes: int = 512
    output: int = 128 * MB
    file_size: int = 1024 * MB
    written: int = 4096 * MB
    files: int = 100_000
    grace: float = 2.0
    """Seconds between TERM and KILL."""


@cache
def profile() -> Profile:
    return msgspec.toml.decode(bundled_text("profile.toml"), type=Profile)


@cache
def bundled_text(name: str) -> str:
    return (bundled("sandbox") / name).read_text(encoding="utf-8")
