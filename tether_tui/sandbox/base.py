"""The interface between code that needs a command run and the backend that runs it."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from tether_tui.core.files import Tree

Limit = Literal["", "time", "memory", "output", "files", "processes"]
Role = Literal["", "worker", "originals", "patched"]
OnOutput = Callable[[str], None]


@dataclass(frozen=True)
class Command:
    script: str
    """Run by a shell inside the sandbox, in the tree's root."""
    tree: Tree
    timeout: float
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the scrubbed environment."""
    python_path: tuple[Path, ...] = ()
    """Put first on PYTHONPATH, and visible inside."""
    shared: tuple[Path, ...] = ()
    """Host folders that are visible and writable at the same path inside."""
    readable: tuple[Path, ...] = ()
    """Host files and folders that are visible, read-only, at the same path inside."""
    home: Path | None = None
    """A host folder to use as the home folder. By default it is a new, empty one."""
    tmp: Path | None = None
    """A host folder to show as /tmp, on a backend that has mounts. By default it is a new, empty one."""
    network: bool | None = None
    """By default, the session's setting. True is the host's own network, with its loopback."""
    ports: tuple[int, ...] = ()
    """Ports of the host's loopback to let through, beside those that the user allows."""
    role: Role = ""
    """The worker, or the gate on the originals or on a patch. Each gets git and its own build caches."""


class Exit(NamedTuple):
    code: int | None
    """None when a limit ended the process."""
    limit: Limit = ""


@dataclass(frozen=True)
class Completed:
    exit_code: int | None
    """None when a limit ended the command."""
    output: str
    """Standard output and error together. Long output keeps only its start and its end."""
    seconds: float
    limit: Limit = ""


class Process(Protocol):
    """When it exits, its descendants are killed and its output streams end."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader

    async def wait(self) -> Exit:
        """Cancelling the wait does not affect the process."""

    async def stop(self) -> Exit:
        """Send TERM to the process and its descendants, and KILL after a short time."""


class Sandbox(Protocol):
    name: str
    isolated: bool
    fallback_reason: str
    """Why `auto` could not use a better sandbox, and how to mend that. Otherwise empty."""
    caveat: str
    """Where it isolates less than the others do. Otherwise empty."""

    def inside(self, tree: Tree) -> Path:
        """Where commands see the tree's root."""

    def start(self, command: Command) -> AbstractAsyncContextManager[Process]:
        """Start a long-lived process, or raise OSError. Leaving the block kills it and its descendants."""

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        """Run a command with no stdin. No process outlives the call, even if the call is cancelled."""
