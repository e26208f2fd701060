"""The bubblewrap backend: the host's toolchains, and nothing else of the host."""

import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tether_tui.core.settings import Settings
from tether_tui.sandbox.backend import Backend
from tether_tui.sandbox.base import Command, Limit
from tether_tui.sandbox.environment import environment, home_inside, launcher
from tether_tui.sandbox.mounts import Mount, Planner, outermost_first
from tether_tui.sandbox.probe import Unavailable, failure_of
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.profile import Limits, profile
from tether_tui.sandbox.supervise import Launch
from tether_tui.sandbox.usage import process_limit, task_allowance

# Run by root, bubblewrap keeps every capability unless it is told not to.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")
_REMEDY = "Install the `bubblewrap` package and allow user namespaces, or choose another --sandbox."


class Bubblewrap(Backend):
    name = "bwrap"

    def __init__(self, settings: Settings, limits: Limits) -> None:
        """Some systems forbid user namespaces or overlays. The only way to know is to run it."""
        super().__init__(settings, limits)
        program = shutil.which("bwrap")
        if not program:
            raise Unavailable("bwrap", "it is not installed", _REMEDY)
        self._start = [program, *_ISOLATION, *_system()]
        overlay = ["--overlay-src", str(Path(__file__).parent), "--tmp-overlay", "/tmp"]
        self._overlays = not failure_of([*self._start, *overlay, "/bin/sh", "-c", ":"])
        if not self._overlays and (failure := failure_of([*self._start, "/bin/sh", "-c", ":"])):
            raise Unavailable("bwrap", failure, _REMEDY)
        self._planner = Planner(settings.verify, own_system=False, overlays=self._overlays)

    def _launch(self, command: Command, processes: ProcessTree, interactive: bool) -> Launch:
        mounts = [
            Mount("write", processes.scratch / "tmp", Path("/tmp")),
            Mount("write", command.home or processes.scratch / "home", home_inside()),
            Mount("write", processes.scratch / "shm", Path("/dev/shm")),
            *self._planner.mounts(command),
        ]
        argv = [
            *self._start,
            *(_network() if command.network else ()),
            *(argument for mount in outermost_first(mounts) for argument in self._arguments(mount)),
            *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", str(command.tree.project)),
            *launcher(command.script, self._limits, tasks=task_allowance(self._limits)),
        ]
        env = environment(command, home=home_inside(), tmp=Path("/tmp")) | processes.marker
        overlay = next((mount.target for mount in mounts if self._is_overlay(mount)), None)

        def exceeded() -> Limit:
            members = processes.members()
            return process_limit(members, self._limits) or self._overlay_limit(overlay, members)

        # If bubblewrap itself died, it would kill the rest with no time to clean up.
        return Launch(argv, env, lambda: processes.terminate(spare_leader=True), exceeded)

    def _is_overlay(self, mount: Mount) -> bool:
        return self._overlays and mount.kind == "borrow" and mount.source.is_dir()

    def _arguments(self, mount: Mount) -> tuple[str, ...]:
        source, target = str(mount.source), str(mount.target)
        match mount.kind:
            case "write":
                return "--bind", source, target
            case "borrow" if self._is_overlay(mount):
                # Tools write locks and caches into `.venv` and `node_modules`. The overlay forgets them.
                return "--overlay-src", source, "--tmp-overlay", target
            case "hide":
                return ("--tmpfs", target) if mount.source.is_dir() else ("--ro-bind", os.devnull, target)
            case _:
                return "--ro-bind-try", source, target

    def _overlay_limit(self, overlay: Path | None, members: Sequence[psutil.Process]) -> Limit:
        """All overlays share one file system in memory, which can be seen only from inside."""
        for member in members if overlay else ():
            with suppress(OSError):
                # Bubblewrap's own processes may see the host's folder there.
                if os.readlink(f"/proc/{member.pid}/exe").rpartition("/")[2] != "bwrap":
                    use = os.statvfs(f"/proc/{member.pid}/root{overlay}")
                    written, files = (use.f_blocks - use.f_bfree) * use.f_frsize, use.f_files - use.f_ffree
                    return "files" if written > self._limits.written or files > self._limits.files else ""
        return ""


def _system() -> list[str]:
    arguments = []
    for folder in profile().system + profile().add_ons:
        if os.path.islink(folder) and os.path.dirname(folder) == "/":
            arguments += ["--symlink", os.readlink(folder), folder]
        elif os.path.isdir(folder):
            arguments += ["--ro-bind", folder, folder]
    return arguments


def _network() -> list[str]:
    arguments = ["--share-net"]
    named = (os.environ.get(name, "") for name in profile().network_variables)
    for path in (os.path.realpath("/etc/resolv.conf"), *filter(os.path.isabs, named)):
        if not path.startswith(profile().system + profile().add_ons):
            arguments += ["--ro-bind-try", path, path]
    return arguments
