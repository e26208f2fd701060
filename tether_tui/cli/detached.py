"""The process of a detached session. `session.detach` starts it with the session's id and its lock."""

import os
import sys

from tether_tui.cli.signals import run_until_signalled
from tether_tui.core.errors import TetherError
from tether_tui.core.events import Noted
from tether_tui.session.dependencies import assemble
from tether_tui.session.journal import Journal
from tether_tui.session.run import Run
from tether_tui.session.variables import with_values


def play(id: str, lock: int) -> None:
    os.set_inheritable(lock, False)
    journal = Journal(id, lock)
    state = journal.state

    try:
        needs = assemble(state.job, with_values(id, state.settings), attended=True, state=state)
    except TetherError as error:
        journal.emit(Noted(str(error), warning=True))
        raise

    run_until_signalled(Run(journal, needs).play(), outlives_terminal=True)


if __name__ == "__main__":
    try:
        play(sys.argv[1], int(sys.argv[2]))
    except TetherError as error:
        sys.exit(str(error))
