import os
import subprocess
import sys

TETHER = [sys.executable, "-m", "tether_tui"]


def tether(*args, cwd=None, env=None):
    """Run the real command in a process of its own."""
    done = subprocess.run(
        [*TETHER, *map(str, args)],
        cwd=cwd,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done
