"""The container backend, for docker and podman."""

import asyncio
import csv
import io
import os
import secrets
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command, Completed, Limit, OnOutput
from tether_tui.sandbox.environment import environment, launcher
from tether_tui.sandbox.image import DEFAULT_IMAGE, find_engine, has_image
from tether_tui.sandbox.mounts import Mount, Planner
from tether_tui.sandbox.probe import Unavailable, failure_of
from tether_tui.sandbox.process_tree import new_process_tree
from tether_tui.sandbox.profile import Limits, bundled_text
from tether_tui.sandbox.supervise import Launch, supervise

_NOBODY = 65534
_MAX_CPUS = 4
_PATIENCE = 10
# These describe the host's system. The image has its own.
_HOST_ONLY = ("PATH", "LANG", "LANGUAGE", "LC_", "LD_LIBRARY_PATH", "JAVA_HOME", "GOROOT")


class Container:
    isolated = True

    def __init__(
        self,
        engine: str,
        limits: Limits,
        *,
        image: str | None = None,
        network: bool = False,
        gates: Sequence[str] = (),
    ) -> None:
        self.name = engine
        self._program = find_engine(engine)
        self._image = image or DEFAULT_IMAGE
        self._limits = limits
        self._network = network
        self._planner = Planner(gates, own_system=True)
        if failure := failure_of([*self._start(), "--", self._image, "-c", ":"]):
            raise self._diagnose(failure)

    def inside(self, tree: Tree) -> Path:
        return tree.project

    async def run(self, command: Command, on_output: OnOutput | None = None) -> Completed:
        mounts = await asyncio.to_thread(self._planner.mounts, command)
        async with new_process_tree() as family:
            report = family.scratch / "tmp"
            mounts.append(Mount("write", report, Path("/run/tether")))
            if os.getuid() == 0:
                await asyncio.to_thread(_hand_over, [command.tree.root, report, *command.shared])
            with _Control(self._program) as control:
                argv = self._arguments(command, mounts, control.container, family.scratch / "home")
                folders = (command.tree.root, *command.shared)
                launch = Launch(argv, os.environ, folders, command.timeout, control.stdin)
                completed = await supervise(launch, control, self._limits, on_output)
            if completed.exit_code != 0 and (limit := _reported_limit(report / "limit")):
                return replace(completed, exit_code=None, limit=limit)
            return completed

    def _start(self) -> list[str]:
        limits = self._limits
        user = f"{os.getuid()}:{os.getgid()}" if os.getuid() else f"{_NOBODY}:{_NOBODY}"
        return [
            *(self._program, "run", "--rm", "--pull=never", "--log-driver=none", "--entrypoint=/bin/sh"),
            *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", f"--user={user}"),
            # Relabelling for SELinux would change the user's own files.
            "--security-opt=label=disable",
            *([] if self._network else ["--network=none"]),
            *(["--userns=keep-id"] if self.name == "podman" and os.getuid() else []),
            # Podman would pass on the host's proxy settings, passwords and all.
            *(["--http-proxy=false"] if self.name == "podman" else []),
            *(f"--memory={limits.memory}", f"--memory-swap={limits.memory}"),
            *(f"--pids-limit={limits.processes}", f"--cpus={min(_MAX_CPUS, os.cpu_count() or 1)}"),
            f"--tmpfs=/tmp:rw,exec,mode=1777,size={limits.written}",
        ]

    def _arguments(self, command: Command, mounts: Iterable[Mount], name: str, empty: Path) -> list[str]:
        env = environment(command, network=self._network, home=Path("/tmp"), tmp=Path("/tmp"))
        passed = {key: env[key] for key in env if key in command.env or not key.startswith(_HOST_ONLY)}
        active = f"{env['VIRTUAL_ENV']}/bin" if "VIRTUAL_ENV" in env else ""
        return [
            *self._start(),
            *("--interactive", f"--name={name}", f"--workdir={command.tree.project}"),
            *(f"--env={key}={value}" for key, value in ({"LANG": "C.UTF-8"} | passed).items()),
            *(_mount_option(mount, empty) for mount in {mount.target: mount for mount in mounts}.values()),
            *("--", self._image, "-c", bundled_text("container-init.sh"), "sh", active),
            *launcher(command.script, self._limits),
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


class _Control:
    """Speaks to the container's first process, which ends everything when its standard input closes."""

    def __init__(self, program: str) -> None:
        self.container = f"tether-{secrets.token_hex(6)}"
        self._program = program
        self._client: psutil.Process | None = None

    def __enter__(self) -> "_Control":
        self.stdin, writer = os.pipe()
        self._lifeline = os.fdopen(writer, "wb", buffering=0)
        return self

    def __exit__(self, *_: object) -> None:
        self._lifeline.close()
        os.close(self.stdin)

    def started(self, pid: int) -> None:
        with suppress(psutil.Error):
            self._client = psutil.Process(pid)

    def exceeded(self) -> Limit:
        """The kernel holds the container to its caps."""
        return ""

    def terminate(self) -> None:
        self._lifeline.write(b"TERM\n")

    def kill(self) -> None:
        self._lifeline.close()
        if self._client and not _ends_soon(self._client):
            failure_of([self._program, "kill", self.container])
            failure_of([self._program, "rm", "--force", self.container])
            with suppress(psutil.Error):
                self._client.kill()


def _ends_soon(process: psutil.Process) -> bool:
    """Watches without waiting on it, which would take the exit code from asyncio."""
    deadline = time.monotonic() + _PATIENCE
    while process.is_running():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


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
    for folder in folders:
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
