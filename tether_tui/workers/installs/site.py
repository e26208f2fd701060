"""Where an install runs: a layer's copy of the project, in the sandbox, with the network."""

import posixpath
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

from tether_tui.core.files import Layer, Tree
from tether_tui.core.text import printable
from tether_tui.judge.runners.log import trimmed_log
from tether_tui.sandbox.base import Command, OnOutput, Sandbox
from tether_tui.sandbox.registries import registry_paths, registry_variables
from tether_tui.workspace.nofollow import read_file
from tether_tui.workspace.source import text_of

SECONDS = 900.0


class InstallFailed(Exception):
    """The message is for the worker and for the user."""


@dataclass(frozen=True)
class Site:
    sandbox: Sandbox
    tree: Tree
    layer: Layer
    scratch: Path
    """Has the same path inside the sandbox. Its `home` holds the user's registry settings."""
    gate_commands: Sequence[str]
    on_output: OnOutput

    async def run(self, folder: str, script: str, **variables: str) -> str:
        """What `script` printed in `folder`."""
        targets = (self.layer.python, *self.layer.caches.values())
        command = Command(
            f"cd ./{shlex.quote(folder)} && {script}",
            self.tree,
            SECONDS,
            env=registry_variables() | variables,
            shared=(self.scratch / "work", *filter(Path.is_dir, targets)),
            readable=registry_paths(),
            home=self.scratch / "home",
            network=True,
            role="patched",
        )
        done = await self.sandbox.run(command, self.on_output)
        if done.limit:
            raise InstallFailed(f"It was stopped at the limit on {done.limit}.")
        if done.exit_code:
            raise InstallFailed(trimmed_log(done.output))
        return printable(done.output)

    def text(self, *path: str) -> str:
        return text_of(read_file(self.tree.root, posixpath.join(*path)))

    def hand_over(self, name: str, lines: Sequence[str]) -> str:
        """The quoted path of a new file with these lines, which so stay out of any command line."""
        folder = Path(mkdtemp(dir=self.scratch / "work"))
        (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return shlex.quote(str(folder / name))
