"""Control over commands that are processes of this machine, as those of bubblewrap and subprocess are."""

import signal

from tether_tui.sandbox.base import Limit
from tether_tui.sandbox.process_tree import Guarded, send
from tether_tui.sandbox.profile import Limits
from tether_tui.sandbox.usage import process_limit


class LocalControl:
    def __init__(self, family: Guarded, limits: Limits) -> None:
        self._family = family
        self._limits = limits

    def started(self, pid: int) -> None:
        self._family.lead(pid)

    def exceeded(self) -> Limit:
        return process_limit(self._family.members(), self._limits)

    def terminate(self) -> None:
        send(self._family.members(), signal.SIGTERM)

    def kill(self) -> None:
        self._family.kill()
