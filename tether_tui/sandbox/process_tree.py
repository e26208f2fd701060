"""All the processes that a command started, and the end of them, even if Tether itself is killed."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.scratch import preparing, scratch_path

MARKER = "TETHER_COMMAND"
_SWEEPS = 20


class ProcessTree:
    """A process that leaves its group and its parent still carries the marker in its environment."""

    def __init__(self, scratch: Path, strangers: Iterable[int] = ()) -> None:
        self.scratch = scratch
        self.marker = {MARKER: scratch.name}
        self.leader: int | None = None
        self._strangers = set(strangers)

    def members(self) -> list[psutil.Process]:
        pids = set(psutil.pids())
        # The number of a stranger that has ended may go to one of ours.
        self._strangers &= pids
        newcomers: dict[int, list[psutil.Process]] = {}
        found: dict[int, psutil.Process] = {}
        for pid in pids - self._strangers:
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.status() == psutil.STATUS_ZOMBIE:
                    continue
                newcomers.setdefault(process.ppid(), []).append(process)
                if os.getsid(pid) == self.leader or process.environ().get(MARKER) == self.scratch.name:
                    found[pid] = process
        queue = list(found)
        for pid in queue:
            children = [child for child in newcomers.get(pid, ()) if child.pid not in found]
            found |= {child.pid: child for child in children}
            queue += [child.pid for child in children]
        return list(found.values())

    def kill(self) -> None:
        for _ in range(_SWEEPS):
            # Stopped first, the group can neither fork nor orphan its children while it is being listed.
            self._signal_group(signal.SIGSTOP)
            members = self.members()
            self._signal_group(signal.SIGKILL)
            if not members:
                return
            send(members, signal.SIGKILL)

    def _signal_group(self, number: signal.Signals) -> None:
        if self.leader:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader, number)

    def clear_scratch(self) -> None:
        try:
            shutil.rmtree(self.scratch)
        except (OSError, RecursionError):
            # A command left folders that are read-only, or deeper than Python will go.
            for program in (("chmod", "-R", "u+rwx"), ("rm", "-rf")):
                subprocess.run([*program, self.scratch], stderr=subprocess.DEVNULL)


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


class Guarded(ProcessTree):
    """A family that ends when Tether does, however it dies: a shell is waiting for its pipe to close."""

    def __init__(self) -> None:
        super().__init__(scratch_path("tether"), psutil.pids())
        cleanup = [sys.executable, "-P", "-m", __name__, str(self.scratch)]
        self._undertaker = subprocess.Popen(
            ["/bin/sh", "-c", 'read -r leader; read -r _ || exec "$@" "$leader"', "sh", *cleanup],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        # Only now, so that there is no moment at which the folder would be left behind.
        self.scratch.mkdir(mode=0o700)
        for name in ("home", "tmp", "shm"):
            (self.scratch / name).mkdir()

    def lead(self, pid: int) -> None:
        self.leader = pid
        if self._undertaker.stdin:
            with suppress(BrokenPipeError):
                self._undertaker.stdin.write(b"%d\n" % pid)

    def dismiss(self) -> None:
        if self.leader is None:
            # It may have been cancelled while its first process was starting.
            self.kill()
        self.clear_scratch()
        self._undertaker.communicate(b"\n\n")


@asynccontextmanager
async def new_process_tree() -> AsyncIterator[Guarded]:
    with preparing():
        family = Guarded()
    try:
        yield family
    finally:
        await to_the_end(family.dismiss)


if __name__ == "__main__":
    orphans = ProcessTree(Path(sys.argv[1]))
    orphans.leader = int(sys.argv[2] or 0) or None
    orphans.kill()
    orphans.clear_scratch()
