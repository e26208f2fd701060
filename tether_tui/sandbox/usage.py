"""Measuring a running command against its limits."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from tether_tui.sandbox.base import Limit
from tether_tui.sandbox.profile import Limits


def process_limit(members: Sequence[psutil.Process], limits: Limits) -> Limit:
    if len(members) > limits.processes:
        return "processes"
    memory = 0
    for member in members:
        with suppress(psutil.Error):
            memory += member.memory_info().rss
    return "memory" if memory > limits.memory else ""


def disk_limit(folders: Iterable[Path], since: float, limits: Limits) -> Limit:
    """Counts what was written in `folders` after the time `since`."""
    files = written = 0
    queue = [str(folder) for folder in folders]
    while queue:
        with suppress(OSError), os.scandir(queue.pop()) as entries:
            for entry in entries:
                status = entry.stat(follow_symlinks=False)
                if entry.is_dir(follow_symlinks=False):
                    queue.append(entry.path)
                if status.st_mtime < since:
                    continue
                files += 1
                written += status.st_blocks * 512
                if files > limits.files or written > limits.written or status.st_size >= limits.file_size:
                    return "files"
    return ""


def task_allowance(limits: Limits) -> int:
    """A `ulimit -u` that stops a fork bomb between two measurements. It counts all the user's tasks."""
    try:
        running = int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])
    except OSError:
        running = len(psutil.pids())
    return running + 4 * limits.processes
