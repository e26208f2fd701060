"""The container backend, for docker and podman."""

import csv
import io
import os
from collections.abc import Iterable
from pathlib import Path

from tether_tui.core.settings import Settings
from tether_tui.sandbox.backend import Backend
from tether_tui.sandbox.base import Command, Limit
from tether_tui.sandbox.environment import environment, home_inside, launcher
from tether_tui.sandbox.image import DEFAULT_IMAGE, find_engine, has_image
from tether_tui.sandbox.mounts import Mount, Planner, outermost_first
from tether_tui.sandbox.probe import Unavailable, failure_of
from tether_tui.sandbox.process_tree import ProcessTree
from tether_tui.sandbox.profile import Limits, bundled_text
from tether_tui.sandbox.supervise import Launch

_NOBODY = 65534
_MAX_CPUS = 4
# These describe the host's system. The image has its own.
_HOST_ONLY = ("PATH", "LANG", "LANGUAGE", "LC_", "LD_LIBRARY_PATH", "JAVA_HOME", "GOROOT")


class Container(Backend):
    def __init__(self, engine: str, settings: Settings, limits: Limits) -> None:
        super().__init__(settings, limits)
        self.name = engine
        self._program = find_engine(engine)
        self._image = settings.image or DEFAULT_IMAGE
        self._planner = Planner(settings.verify, own_system=True)
        if failure := failure_of([*self._start(settings.network), "--", self._image, "-c", ":"]):
            raise self._diagnose(failure)

    def _launch(self, command: Command, processes: ProcessTree, interactive: bool) -> Launch:
        name, report, empty = processes.scratch.name, processes.scratch / "tmp", processes.scratch / "home"
        mounts = [Mount("write", command.home, home_inside())] if command.home else []
        mounts += [*self._planner.mounts(command), Mount("write", report, Path("/run/tether"))]
        if os.getuid() == 0:
            _hand_over(mount.source for mount in mounts if mount.kind == "write")
        env = environment(command, home=home_inside() if command.home else Path("/tmp"), tmp=Path("/tmp"))
        passed = {key: env[key] for key in env if key in command.env or not key.startswith(_HOST_ONLY)}
        active = f"{env['VIRTUAL_ENV']}/bin" if "VIRTUAL_ENV" in env else ""
        argv = [
            *self._start(bool(command.network)),
            *(f"--interactive={interactive}", f"--name={name}", f"--workdir={command.tree.project}"),
            *(f"--env={key}={value}" for key, value in ({"LANG": "C.UTF-8"} | passed).items()),
            *{mount.target: _mount_option(mount, empty) for mount in outermost_first(mounts)}.values(),
            *("--", self._image, "-c", bundled_text("container-init.sh"), "sh", active),
            *launcher(command.script, self._limits),
        ]
        return Launch(
            argv,
            os.environ,
            terminate=lambda: failure_of(
                [self._program, "exec", name, "/bin/sh", "-c", "kill -s TERM -- -1"]
            ),
            exceeded=lambda: _reported_limit(report / "limit"),
            cleanup=[self._program, "rm", "--force", name],
        )

    def _start(self, network: bool) -> list[str]:
        limits = self._limits
        user = f"{os.getuid()}:{os.getgid()}" if os.getuid() else f"{_NOBODY}:{_NOBODY}"
        return [
            *(self._program, "run", "--rm", "--pull=never", "--log-driver=none", "--entrypoint=/bin/sh"),
            *("--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges", f"--user={user}"),
            "--stop-timeout=0",
            # Relabelling for SELinux would change the user's own files.
            "--security-opt=label=disable",
            *([] if network else ["--network=none"]),
            *(["--userns=keep-id"] if self.name == "podman" and os.getuid() else []),
            # Podman would pass on the host's proxy settings, passwords and all.
            *(["--http-proxy=false"] if self.name == "podman" else []),
            *(f"--memory={limits.memory}", f"--memory-swap={limits.memory}"),
            *(f"--pids-limit={limits.processes}", f"--cpus={min(_MAX_CPUS, os.cpu_count() or 1)}"),
            f"--tmpfs=/tmp:rw,exec,mode=1777,size={limits.written}",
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
