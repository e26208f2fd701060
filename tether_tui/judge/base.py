"""The files that a change is made to, and the place where their tests can run."""

from dataclasses import dataclass, field

from tether_tui.core.settings import Settings
from tether_tui.judge.gate import Gate
from tether_tui.judge.rules import Rules
from tether_tui.judge.saved_runs import SavedRuns
from tether_tui.sandbox.base import OnOutput, Sandbox
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.workspace import Workspace


@dataclass
class Base:
    workspace: Workspace
    settings: Settings
    """For the sandbox. What a change is held to comes from `Rules` alone."""
    sandbox: Sandbox | None = None
    """By default, the one that the settings choose."""
    on_output: OnOutput | None = None
    saved: SavedRuns | None = None
    _gates: dict[Rules, Gate] = field(default_factory=dict)

    def gate(self, rules: Rules) -> Gate:
        """The same one each time, since it remembers its runs."""
        if rules not in self._gates:
            self.sandbox = self.sandbox or choose_sandbox(self.settings)
            self._gates[rules] = Gate(self, self.sandbox, rules)
        return self._gates[rules]
