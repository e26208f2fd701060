"""Ask the special-casing check about a patch, with made-up runs in place of real ones."""

import textwrap

from tests.support.files import write
from tether_tui.core.files import File
from tether_tui.judge.checks.special_casing.check import SpecialCasing
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.rules import Rules
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.execute import GateRun, RunOptions
from tether_tui.judge.runners.probe_report import ProbeReport
from tether_tui.judge.runners.report import Report
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.base import Completed
from tether_tui.workspace.workspace import Workspace


def inspect(folder, originals, patched, red=()):
    """The check and its findings. `red` has the ids of the tests that turned green, if they are named."""
    workspace = Workspace.create(write(folder / "project", originals), folder / "workspace")
    changes = {path: File(textwrap.dedent(text).encode()) for path, text in patched.items()}

    def run(changes, exit_code, outcome):
        paths = {test: test.partition("::")[0] for test in red}
        report = Report("some" if red else "", dict.fromkeys(red, outcome), paths)
        seen = CommandResult("test", Completed(exit_code, "", 0), report, ProbeReport())
        return GateRun(Sources(workspace, changes), RunOptions(["test"], 1), [seen], frozenset())

    kinds = FileKinds(Sources(workspace, {}), Rules(("python3 test.py",)))
    outcome = SpecialCasing(run({}, 1, "failed"), run(changes, 0, "passed"), kinds).judge()
    return outcome, list(outcome.findings)
