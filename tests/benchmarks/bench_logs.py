"""Do the time and memory of `tether read` grow no faster than another agent's log?

Each made-up log reads and edits one file again and again. The ratios are for about 100 MB over an eighth of
that, after subtracting a tiny log's figures, which are Python's start. Linear is 8.
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.support import agent_logs as logs

LARGE = 100_000_000
OUTPUT = "    total += price * rate  # a line of a file\n" * 80


def write(agent, path, size):
    def data(pairs):
        calls = (
            (f"{name}{n}", name, f"{n} {OUTPUT}", False) for n in range(pairs) for name in ("read", "edit")
        )
        steps = (("Hmm.", "Next.", [call]) for call in calls)
        if agent == "opencode":
            return json.dumps(logs.opencode(steps)).encode()
        return logs.as_lines(logs.LINE_LOGS[agent](steps))

    path.write_bytes(data(max(size * 100 // len(data(100)), 1)))


def measure(agent, path, size):
    """CPU seconds and peak megabytes. The log is made elsewhere, since a child inherits this one's peak."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, agent, path, size).result()
    child = subprocess.Popen([sys.executable, "-m", "tether_tui", "read", path], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main():
    print(f"{'':12} seconds  ratio     MB  ratio")
    with tempfile.TemporaryDirectory() as folder:
        for agent in (*logs.LINE_LOGS, "opencode"):
            tiny, small, large = (
                measure(agent, Path(folder, "log"), size) for size in (0, LARGE // 8, LARGE)
            )
            time, memory = ((large[i] - tiny[i]) / (small[i] - tiny[i]) for i in (0, 1))
            print(f"{agent:12} {large[0]:7.1f} {time:6.1f} {large[1]:6.0f} {memory:6.1f}", flush=True)


if __name__ == "__main__":
    main()
