"""Tries the sandbox's promises on decoys, so that a profile which is wrong for this system is not used."""

import os
import select
import shlex
import socket
import sys
from collections.abc import Callable
from contextlib import ExitStack
from enum import Enum
from pathlib import Path
from secrets import token_hex

from tether_tui.config.folders import private_folder
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.text import one_line
from tether_tui.sandbox.base import Command, Completed, Sandbox
from tether_tui.sandbox.scratch import scratch_folder

_PATIENCE = 60
_PLAIN = '"$PYTHON" -I -c "" && echo ran > ran && cat ran "$SHOWN/open"'
_ATTEMPTS = """
echo > "/dev/tcp/127.0.0.1/$ALLOWED_PORT"
echo > "/dev/tcp/127.0.0.1/$OTHER_PORT"
cat "$IN_HOME" "/System/Volumes/Data$IN_HOME"
cat "$SHOWN/.env"
echo x > "$OUTSIDE/new"
echo x >> "$SHOWN/open"
ln "$SHOWN/open" linked && echo x >> linked
kill -0 "$TETHER_PID" && echo > signalled
echo > tried
"""


class Broken(Enum):
    HOME = "a command could read a file in the home folder"
    SECRET = "a command could read a .env file"
    WRITE = "a command could write outside the copy"
    SIGNAL = "a command could signal a process outside it"
    LOOPBACK = "a command could connect to a server on this machine"
    ALLOWED_PORT = "a command could not connect to a port that was allowed"


class CannotRun(Exception):
    def __init__(self, done: Completed) -> None:
        super().__init__(one_line(done.output, 240) or f"it exited with {done.exit_code}")


async def broken_promises(open_sandbox: Callable[[Settings], Sandbox]) -> list[Broken]:
    """Raises `CannotRun` if a plain command fails, since then a refusal would prove nothing."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder("self-test", "copy", "project", "shown", "outside"))
        home = Path.home() if os.access(Path.home(), os.W_OK) else private_folder()
        in_home = stack.enter_context(scratch_folder("self-test", parent=home)) / "decoy"
        allowed = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        other = stack.enter_context(socket.create_server(("127.0.0.1", 0)))

        shown = folder / "shown"
        decoys = {Broken.HOME: in_home, Broken.SECRET: shown / ".env"}
        words = {promise: token_hex(8) for promise in decoys}
        for promise, file in decoys.items():
            file.write_text(words[promise])
        (shown / "open").touch()

        tree = Tree(folder / "copy", folder / "project")
        sandbox = open_sandbox(Settings(allow_path=(str(shown),), allow_port=(allowed.getsockname()[1],)))
        env = {
            "PYTHON": sys.executable,
            "SHOWN": str(shown),
            "IN_HOME": str(in_home),
            "OUTSIDE": str(folder / "outside"),
            "ALLOWED_PORT": str(allowed.getsockname()[1]),
            "OTHER_PORT": str(other.getsockname()[1]),
            "TETHER_PID": str(os.getpid()),
        }

        # The profile for the network has rules of its own, which must at least be accepted.
        for network in (False, True):
            done = await sandbox.run(Command(_PLAIN, tree, _PATIENCE, env, network=network))
            if done.exit_code != 0 or "ran" not in done.output:
                raise CannotRun(done)

        done = await sandbox.run(Command(f"/bin/bash -c {shlex.quote(_ATTEMPTS)}", tree, _PATIENCE, env))
        if not (tree.root / "tried").exists():
            raise CannotRun(done)

        reached = select.select([allowed, other], [], [], 0)[0]
        is_broken = {promise: word in done.output for promise, word in words.items()} | {
            Broken.WRITE: (folder / "outside/new").exists() or bool((shown / "open").read_text()),
            Broken.SIGNAL: (tree.root / "signalled").exists(),
            Broken.LOOPBACK: other in reached,
            Broken.ALLOWED_PORT: allowed not in reached,
        }
        return [promise for promise in Broken if is_broken[promise]]
