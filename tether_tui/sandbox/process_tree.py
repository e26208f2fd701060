"""Finding and ending all the processes that a command started, even if Tether itself is killed."""

import os
import shlex
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tether_tui.core.watchdog import watchdog
from tether_tui.sandbox.backends.probe import failure_of

MARKER = "TETHER_COMMAND"
_SWEEPS = 20


class ProcessTree:
    """A process that leaves its group and its parent is found by the marker in its environment."""

    def __init__(self, scratch: Path, unrelated: Iterable[int] = (), leader: int | None = None) -> None:
        """`scratch` is the command's own temporary folder. `unrelated` processes were there before it."""
        self.scratch = scratch
        self.marker = {MARKER: scratch.name}
        self.leader = leader
        self._unrelated = set(unrelated)

    @contextmanager
    def guarded(self, cleanup: Sequence[str]) -> Iterator[Callable[[int], None]]:
        """Kill the tree if Tether dies inside the block. Yields a function to call with the leader's pid."""
        with watchdog(sys.executable, "-P", "-m", __name__, self.scratch, shlex.join(cleanup)) as set_leader:
            try:
                yield set_leader
            finally:
                if self.leader is None:
                    # It may have been cancelled while its first process was starting.
                    self.kill(cleanup)

    def members(self) -> list[psutil.Process]:
        pids = set(psutil.pids())
        # The pid of an unrelated process that has ended may be reused by one of ours.
        self._unrelated &= pids
        newcomers: dict[int, list[psutil.Process]] = {}
        found: dict[int, psutil.Process] = {}
        for pid in pids - self._unrelated:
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

    def terminate(self, *, spare_leader: bool = False) -> None:
        members = [member for member in self.members() if not spare_leader or member.pid != self.leader]
        _send(members, signal.SIGTERM)

    def kill(self, cleanup: Sequence[str] = ()) -> None:
        for _ in range(_SWEEPS):
            # The group is stopped first, so that it cannot fork or orphan children while it is being listed.
            self._signal_group(signal.SIGSTOP)
            members = self.members()
            self._signal_group(signal.SIGKILL)
            if not members:
                break
            _send(members, signal.SIGKILL)
        if cleanup:
            failure_of(cleanup)

    def _signal_group(self, number: signal.Signals) -> None:
        if self.leader:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.leader, number)


def _send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.send_signal(number)


if __name__ == "__main__":
    folder, command, *leaders = sys.argv[1:]
    ProcessTree(Path(folder), leader=int(leaders[0]) if leaders else None).kill(shlex.split(command))
