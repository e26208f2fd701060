"""All the processes that a command started, and the end of them, even if Tether itself is killed."""

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import psutil

MARKER = "TETHER_COMMAND"
_SWEEPS = 20


class Family:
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

    def end(self) -> None:
        self.kill()
        shutil.rmtree(self.scratch, ignore_errors=True)


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


@asynccontextmanager
async def new_family() -> AsyncIterator[Family]:
    """A family with a scratch folder, which holds `home` and `tmp`. Both end with the block."""
    scratch = Path(tempfile.mkdtemp(prefix="tether-")).resolve()
    # This shell reads a pipe that closes when Tether dies, however it dies, and then cleans up instead.
    undertaker = subprocess.Popen(
        ["/bin/sh", "-c", 'read -r _ || exec "$@"', "sh", sys.executable, "-P", "-m", __name__, str(scratch)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def end() -> None:
        family.end()
        undertaker.communicate(b"\n")

    family = Family(scratch, psutil.pids())
    try:
        (scratch / "home").mkdir()
        (scratch / "tmp").mkdir()
        yield family
    finally:
        await asyncio.shield(asyncio.to_thread(end))


if __name__ == "__main__":
    Family(Path(sys.argv[1])).end()
