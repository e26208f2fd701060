"""The bubblewrap backend: the host's toolchains, and nothing else of the host."""

import asyncio
import os
import shutil
import signal
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command, Completed, Limit, OnOutput
from tether_tui.sandbox.environment import environment, launcher
from tether_tui.sandbox.local import LocalControl
from tether_tui.sandbox.mounts import Mount, Planner, outermost_first
from tether_tui.sandbox.probe import Unavailable, failure_of
from tether_tui.sandbox.process_tree import Guarded, new_process_tree, send
from tether_tui.sandbox.profile import Limits, profile
from tether_tui.sandbox.supervise import Launch, supervise
from tether_tui.sandbox.usage import task_allowance

# Run by root, bubblewrap keeps every capability unless it is told not to.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")
_REMEDY = "Install the `bubblewrap` package and allow user namespaces, or choose another --sandbox."


class Bubblewrap:
    name = "bwrap"
    isolated = True

    def __init__(self, limits: Limits, *, network: bool = False, gates: Sequence[str] = ()) -> None:
        """Some systems forbid user namespaces or overlays, so only running it can tell."""
        program = shutil.which("bwrap")
        if not program:
            raise Unavailable("bwrap", "it is not installed", _REMEDY)
        self._start = [program, *_ISOLATION, *(["--share-net"] if network else []), *_system(network)]
        overlay = ["--overlay-src", str(Path(__file__).parent), "--tmp-overlay", "/tmp"]
        self._overlays = not failure_of([*self._start, *overlay, "/bin/sh", "-c", ":"])
        if not self._overlays and (failure := failure_of([*self._start, "/bin/sh", "-c", ":"])):
            raise Unavailable("bwrap", failure, _REMEDY)
        self._limits = limits
        self._network = network
        self._planner = Planner(gates, own_system=False, overlays=self._overlays)

    def inside(self, tree: Tree) -> Path:
        return tree.project

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        mounts = await asyncio.to_thread(self._planner.mounts, command)
        home = Path.home() if len(Path.home().parts) > 1 else Path("/tmp")
        env = environment(command, network=self._network, home=home, tmp=Path("/tmp"))
        async with new_process_tree() as family:
            own = [
                Mount("write", family.scratch / "tmp", Path("/tmp")),
                Mount("write", family.scratch / "home", home),
                Mount("write", family.scratch / "shm", Path("/dev/shm")),
            ]
            ordered = outermost_first([*own, *mounts])
            argv = [
                *self._start,
                *(argument for mount in ordered for argument in self._arguments(mount)),
                *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", str(command.tree.project)),
                *launcher(command.script, self._limits, tasks=task_allowance(self._limits)),
            ]
            folders = (command.tree.root, family.scratch, *command.shared)
            launch = Launch(argv, env | family.marker, folders, command.timeout)
            borrowed = [mount.target for mount in mounts if mount.kind == "borrow" and mount.source.is_dir()]
            control = _Control(family, self._limits, borrowed if self._overlays else [])
            return await supervise(launch, control, self._limits, on_output)

    def _arguments(self, mount: Mount) -> tuple[str, ...]:
        source, target = str(mount.source), str(mount.target)
        match mount.kind:
            case "write":
                return "--bind", source, target
            case "borrow" if self._overlays and mount.source.is_dir():
                # Tools write locks and caches into `.venv` and `node_modules`. The overlay forgets them.
                return "--overlay-src", source, "--tmp-overlay", target
            case "hide":
                return ("--tmpfs", target) if mount.source.is_dir() else ("--ro-bind", os.devnull, target)
            case _:
                return "--ro-bind-try", source, target


class _Control(LocalControl):
    def __init__(self, family: Guarded, limits: Limits, overlays: Sequence[Path]) -> None:
        super().__init__(family, limits)
        self._overlays = overlays

    def exceeded(self) -> Limit:
        return super().exceeded() or ("files" if self._overlays_are_full() else "")

    def _overlays_are_full(self) -> bool:
        """They share one file system in memory, which can be seen only from inside."""
        if not self._overlays:
            return False
        for member in self._family.members():
            inside = f"/proc/{member.pid}/root{self._overlays[0]}"
            with suppress(OSError):
                # Bubblewrap's own processes may see the host's folder there.
                if os.readlink(f"/proc/{member.pid}/exe").rpartition("/")[2] != "bwrap":
                    use = os.statvfs(inside)
                    written = (use.f_blocks - use.f_bfree) * use.f_frsize
                    return written > self._limits.written or use.f_files - use.f_ffree > self._limits.files
        return False

    def terminate(self) -> None:
        """Bubblewrap itself is spared, for its death would kill the rest with no time to clean up."""
        family = self._family
        send((member for member in family.members() if member.pid != family.leader), signal.SIGTERM)


def _system(network: bool) -> list[str]:
    arguments = []
    for folder in profile().system + profile().add_ons:
        if os.path.islink(folder) and os.path.dirname(folder) == "/":
            arguments += ["--symlink", os.readlink(folder), folder]
        elif os.path.isdir(folder):
            arguments += ["--ro-bind", folder, folder]
    if network:
        named = (os.environ.get(name, "") for name in profile().network_variables)
        for path in (os.path.realpath("/etc/resolv.conf"), *filter(os.path.isabs, named)):
            if not path.startswith(profile().system + profile().add_ons):
                arguments += ["--ro-bind-try", path, path]
    return arguments
