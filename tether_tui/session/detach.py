"""Handing a run to a process of its own, which no terminal can end."""

import subprocess
import sys
import threading

from tether_tui.core.result import Result
from tether_tui.session.journal import Journal
from tether_tui.session.run import Run
from tether_tui.session.store import errors_path

_PROGRAM = "tether_tui.cli.detached"


def detach(run: Run) -> Result:
    """Play `run` in the background, and give its result so far. Its questions wait for an answer.

    `run` comes straight from `launch`, with `attended=True`, and is of no further use here.
    """
    run.slot.log_if_queued()
    result = run.result
    try:
        _start_process(run.journal)
    except OSError:
        run.journal.close()
        raise

    run.journal.hand_over()
    return result


def _start_process(journal: Journal) -> None:
    # The process inherits the session's lock, so there is no moment at which the session looks dead.
    with errors_path(journal.id).open("ab") as errors:
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", _PROGRAM, journal.id, str(journal.lock)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            pass_fds=[journal.lock],
            start_new_session=True,
        )

    # The home screen outlives many sessions, and must not collect their zombies.
    threading.Thread(target=process.wait, daemon=True).start()
