"""The container backend, for docker and podman."""

import csv
import io
import os
import shlex
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from tether_tui.core.settings import Settings
from tether_tui.sandbox.backends.common import Backend
from tether_tui.sandbox.backends.image import DEFAULT_IMAGE, find_engine, has_image
from tether_tui.sandbox.backends.probe import Unavailable, failure_of
from tether_tui.sandbox.base import Limit
from tether_tui.sandbox.environment import environment, home_inside, launcher
from tether_tui.sandbox.mounts import Planner
from tether_tui.sandbox.ports import INSIDE, with_ports
from tether_tui.sandbox.profile import Limits, bundled_text
from tether_tui.sandbox.scratch import keep_scratch_in, preparing, scratch_folder
from tether_tui.sandbox.supervise import Launch, Setup
from tether_tui.sandbox.toolchains import allowed_variables
from tether_tui.sandbox.visible import Mount

_NOBODY = 65534
_MAX_CPUS = 4
# These describe the host's system. The image has its own.
_HOST_ONLY = (
    *("PATH", "LANG", "LANGUAGE", "LC_", "LD_LIBRARY_PATH", "JAVA_HOME", "GOROOT"),
    *("CC", "CXX", "CFLAGS", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH", "CGO_"),
)


class Container(Backend):
    def __init__(self, engine: str, settings: Settings, limits: Limits) -> None:
        self.name = engine
        super().__init__(settings, limits)
        self._program = find_engine(engine)
        self._image = settings.image or DEFAULT_IMAGE
        self._planner = Planner(settings, own_system=True)
        self._user = f"{os.getuid()}:{os.getgid()}" if os.getuid() else f"{_NOBODY}:{_NOBODY}"
        self._cpus = [f"--cpus={min(_MAX_CPUS, os.cpu_count() or 1)}"]
        if self._try_sharing():
            self._adapt()

    def _adapt(self) -> None:
        """Find out which of the usual options this engine cannot take."""
        if failure_of([*self._start(), "--", self._image, "-c", ":"]):
            # Its virtual machine has fewer cores, or it is rootless and may not limit them.
            self._cpus = []
            if failure := failure_of([*self._start(), "--", self._image, "-c", ":"]):
                raise self._diagnose(failure)
        if self.name == "docker" and os.getuid() and self._is_rootless():
            # There, the container's root is the user, and the user's own number is somebody else.
            self._user = "0:0"
        if self._try_sharing():
            # Colima shares only the home folder with its virtual machine.
            shared = Path.home() / ".cache/tether"
            with preparing():
                shared.mkdir(mode=0o700, parents=True, exist_ok=True)
            if failure := self._try_sharing(shared):
                raise Unavailable(self.name, failure, "Share your home folder with it, writable.")
            keep_scratch_in(shared)

    def _try_sharing(self, parent: Path | None = None) -> str:
        """Why a container cannot read and write a temporary folder. Empty if it can."""
        with scratch_folder("trial", "seen", parent=parent) as folder:
            _hand_over([folder])
            option = _mount_option(Mount("write", folder, INSIDE), folder)
            return failure_of([*self._start(), option, "--", self._image, "-c", f": >{INSIDE}/seen/file"])

    def _is_rootless(self) -> bool:
        argv = [self._program, "info", "--format={{.SecurityOptions}}"]
        return b"rootless" in subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True).stdout

    def _launch(self, setup: Setup) -> Launch:
        command, name, network = setup.command, setup.scratch.name, self._has_network(setup.command)
        own = [Mount("write", command.tmp, Path("/tmp"))] if command.tmp else []
        mounts, variables = self._planner.plan(setup, own)
        variables |= {"HOME": str(home_inside()), "TMPDIR": "/tmp"}
        env = environment(command, self._settings, variables, network=network)
        named = command.env.keys() | allowed_variables(self._settings)
        passed = {key: env[key] for key in env if key in named or not key.startswith(_HOST_ONLY)}
        # In a file, because values can be secrets, and every user can read a command line.
        exports = (f"export {shlex.quote(f'{k}={v}')}\n" for k, v in ({"LANG": "C.UTF-8"} | passed).items())
        (setup.scratch / "run/env").write_bytes(os.fsencode("".join(exports)))
        _hand_over(mount.source for mount in mounts if mount.kind == "write")
        ports = [] if command.network else self._ports(command)
        # The engine relays the two streams apart, which would mix up the order of their lines.
        join_streams = "" if setup.interactive else "exec 2>&1\n"
        argv = [
            *self._start("host" if command.network else "" if network else "none"),
            *([] if command.tmp else [f"--tmpfs=/tmp:rw,exec,mode=1777,size={self._limits.written}"]),
            *(f"--interactive={setup.interactive}", f"--name={name}", f"--workdir={command.tree.project}"),
            *(_mount_option(mount, setup.scratch / "shm") for mount in mounts),
            *("--", self._image, "-c", join_streams + bundled_text("container-init.sh"), "sh"),
            *with_ports(launcher(command.script, self._limits), ports, sys.executable),
        ]
        return Launch(
            argv,
            os.environ,
            terminate=lambda: failure_of(
                [self._program, "exec", name, "/bin/sh", "-c", "kill -s TERM -- -1"]
            ),
            exceeded=lambda: _reported_limit(setup.scratch / "run/limit"),
            cleanup=[self._program, "rm", "--force", name],
            ports=ports,
        )

    def _start(self, network: str = "none") -> list[str]:
        """An empty `network` is the engine's default."""
        limits = self._limits
        return [
            *(self._program, "run", "--rm", "--pull=never", "--log-driver=none", "--entrypoint=/bin/sh"),
            *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", f"--user={self._user}"),
            "--stop-timeout=0",
            # Relabelling for SELinux would change the user's own files.
            "--security-opt=label=disable",
            *([f"--network={network}"] if network else []),
            *(["--userns=keep-id"] if self.name == "podman" and os.getuid() else []),
            # Podman would pass on the host's proxy settings, passwords and all.
            *(["--http-proxy=false"] if self.name == "podman" else []),
            *(f"--memory={limits.memory}", f"--memory-swap={limits.memory}"),
            *(f"--pids-limit={limits.processes}", *self._cpus),
        ]

    def _diagnose(self, failure: str) -> Unavailable:
        if failure_of([self._program, "info"]) or has_image(self.name, self._image):
            return Unavailable(
                self.name, failure, f"Check that `{self.name} run` works, or choose another --sandbox."
            )
        remedy = f"Build it with `tether setup --sandbox {self.name}`, or name another with --image."
        if self._image != DEFAULT_IMAGE:
            remedy = f"Build it or fetch it with `{self.name} pull` first."
        return Unavailable(self.name, f"there is no image {self._image}", remedy)


def _mount_option(mount: Mount, empty: Path) -> str:
    source = mount.source
    if mount.kind == "hide":
        source = empty if source.is_dir() else Path(os.devnull)
    fields = ["type=bind", f"source={source}", f"target={mount.target}"]
    # The option is a row of CSV, and a path may hold a comma.
    row = io.StringIO()
    csv.writer(row, lineterminator="").writerow(fields if mount.kind == "write" else [*fields, "readonly"])
    return f"--mount={row.getvalue()}"


def _hand_over(folders: Iterable[Path]) -> None:
    """When Tether is root the container's user is not, and must own what it is to write."""
    for folder in () if os.getuid() else folders:
        for _, subfolders, files, handle in os.fwalk(folder):
            for name in (".", *subfolders, *files):
                if os.lstat(name, dir_fd=handle).st_uid != _NOBODY:
                    os.chown(name, _NOBODY, _NOBODY, dir_fd=handle, follow_symlinks=False)


def _reported_limit(file: Path) -> Limit:
    """The command could have put anything there, so only a small plain file is read."""
    if file.is_symlink() or not file.is_file():
        return ""
    with file.open("rb") as report:
        limits: dict[bytes, Limit] = {b"memory": "memory", b"processes": "processes"}
        return limits.get(report.read(16).strip(), "")
