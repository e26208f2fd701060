"""Finding out whether a backend works here."""

import subprocess
from collections.abc import Sequence

from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line

_PATIENCE = 60


class Unavailable(TetherError):
    def __init__(self, name: str, reason: str, remedy: str) -> None:
        super().__init__(f"The {name} sandbox cannot be used: {reason.rstrip('.')}.", remedy)


def failure_of(argv: Sequence[str]) -> str:
    """Why the program failed, in one line. Empty if it did not."""
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE)
    except OSError as error:
        return str(error.strerror)
    except subprocess.TimeoutExpired:
        return f"it did not answer in {_PATIENCE} seconds"
    if done.returncode == 0:
        return ""
    return one_line(done.stderr.decode(errors="replace"), 240) or f"it exited with {done.returncode}"
