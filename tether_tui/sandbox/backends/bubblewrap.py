"""The bubblewrap backend: the host's toolchains, and nothing else of the host."""

import os
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from tether_tui.core.settings import Settings
from tether_tui.sandbox.backends.common import Backend
from tether_tui.sandbox.backends.probe import Unavailable, failure_of
from tether_tui.sandbox.base import Limit
from tether_tui.sandbox.environment import environment, home_inside, launcher
from tether_tui.sandbox.mounts import Planner
from tether_tui.sandbox.ports import with_ports
from tether_tui.sandbox.profile import Limits, profile
from tether_tui.sandbox.supervise import Launch, Setup
from tether_tui.sandbox.usage import process_limit, task_allowance
from tether_tui.sandbox.visible import Mount

# Run by root, bubblewrap keeps every capability unless it is told not to.
_ISOLATION = ("--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev")
_INSTALL = "Install the `bubblewrap` package, as with `sudo apt install bubblewrap`."
_ALLOW_IN_APPARMOR = (
    "AppArmor forbids its user namespace. Allow it with: `sudo apt install apparmor-profiles && "
    "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`"
)
# Kernel settings that can forbid user namespaces, each with the value that does and the remedy.
_SWITCHES = (
    ("kernel/apparmor_restrict_unprivileged_userns", "1", _ALLOW_IN_APPARMOR),
    ("kernel/unprivileged_userns_clone", "0", "Run `sudo sysctl kernel.unprivileged_userns_clone=1`."),
    ("user/max_user_namespaces", "0", "Run `sudo sysctl user.max_user_namespaces=15000`."),
)


class Bubblewrap(Backend):
    name = "bwrap"

    def __init__(self, settings: Settings, limits: Limits) -> None:
        """Some systems forbid user namespaces or overlays. The only way to know is to run it."""
        super().__init__(settings, limits)
        program = shutil.which("bwrap")
        if not program:
            raise Unavailable("bwrap", "it is not installed", _INSTALL)
        self._start = [program, *_ISOLATION, *_system()]
        # An overlay also fails on some file systems, and on a folder with a mount point inside.
        can_overlay = cache(self._can_overlay)
        has_overlays = can_overlay(Path(__file__).parent)
        if not has_overlays and (failure := failure_of([*self._start, "/bin/sh", "-c", ":"])):
            raise Unavailable("bwrap", failure, _remedy(failure))
        self._planner = Planner(settings, own_system=False, can_overlay=can_overlay if has_overlays else None)

    def _can_overlay(self, folder: Path) -> bool:
        return not failure_of(
            [*self._start, *_arguments(Mount("overlay", folder, Path("/tmp"))), "/bin/sh", "-c", ":"]
        )

    def _launch(self, setup: Setup) -> Launch:
        command, processes, network = setup.command, setup.processes, self._has_network(setup.command)
        own = [
            Mount("write", command.tmp or setup.scratch / "tmp", Path("/tmp")),
            Mount("write", setup.scratch / "shm", Path("/dev/shm")),
        ]
        mounts, variables = self._planner.plan(setup, own)
        ports = [] if network else self._ports(command)
        shell = launcher(command.script, self._limits, tasks=task_allowance(self._limits))
        argv = [
            *self._start,
            *(_network() if network else ()),
            *(argument for mount in mounts for argument in _arguments(mount)),
            *("--remount-ro", "/", "--remount-ro", "/dev", "--chdir", str(command.tree.project)),
            *with_ports(shell, ports, sys.executable),
        ]
        variables |= {"HOME": str(home_inside()), "TMPDIR": "/tmp"}
        env = environment(command, self._settings, variables, network=network) | processes.marker
        overlay = next((mount.target for mount in mounts if mount.kind == "overlay"), None)

        def exceeded() -> Limit:
            members = processes.members()
            return process_limit(members, self._limits) or self._overlay_limit(overlay, members)

        # If bubblewrap itself died, it would kill the rest with no time to clean up.
        return Launch(argv, env, lambda: processes.terminate(spare_leader=True), exceeded, ports=ports)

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


def _arguments(mount: Mount) -> tuple[str, ...]:
    source, target = str(mount.source), str(mount.target)
    match mount.kind:
        case "write":
            return "--bind", source, target
        case "overlay":
            return "--overlay-src", source, "--tmp-overlay", target
        case "hide":
            return ("--tmpfs", target) if mount.source.is_dir() else ("--ro-bind", os.devnull, target)
        case "read":
            return "--ro-bind-try", source, target


def _remedy(failure: str) -> str:
    for setting, forbidding, remedy in _SWITCHES:
        with suppress(OSError):
            if Path("/proc/sys", setting).read_text().strip() == forbidding:
                return remedy
    if "RTM_NEWADDR" in failure:
        return _ALLOW_IN_APPARMOR
    return "Allow user namespaces. Inside a container, start that container with the right to make them."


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
