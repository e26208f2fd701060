"""The test command that a project appears to use."""

from pathlib import Path

from tether_tui.judge.runners.table import RUNNERS


def guess_gate(project: Path) -> str | None:
    return next(filter(None, (runner.guess(project) for runner in RUNNERS if runner.guess)), None)
