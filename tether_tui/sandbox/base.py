"""The seam between whatever needs a command run and the backend that runs it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from tether_tui.core.files import Tree

Limit = Literal["", "time", "memory", "output", "files", "processes"]
OnOutput = Callable[[str], None]


@dataclass(frozen=True)
class Command:
    script: str
    """Run by a shell inside the sandbox, in the tree's root, with no stdin."""
    tree: Tree
    timeout: float
    env: Mapping[str, str] = field(default_factory=dict)
    """Laid over the scrubbed environment."""
    python_path: tuple[Path, ...] = ()
    """Put first on PYTHONPATH, and visible inside."""
    shared: tuple[Path, ...] = ()
    """Host folders that are visible and writable at the same path inside."""


@dataclass(frozen=True)
class Completed:
    exit_code: int | None
    """None when a limit ended it."""
    output: str
    """Standard output and error together. Of a long one, the head and the tail."""
    seconds: float
    limit: Limit = ""


class Sandbox(Protocol):
    name: str
    isolated: bool

    def inside(self, tree: Tree) -> Path:
        """Where commands see the tree's root."""

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        """No process outlives the call. Cancelling it kills them all at once."""
