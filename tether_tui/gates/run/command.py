"""The result of one command, from the probe's report, report files and the output."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.files import Tree
from tether_tui.core.gate import Failure
from tether_tui.core.text import printable
from tether_tui.gates.protection.file_kinds import FileKinds
from tether_tui.gates.run.staging import read_output
from tether_tui.gates.runners.failures import complete
from tether_tui.gates.runners.frames import Locate
from tether_tui.gates.runners.probe_report import ProbeReport, read_probe, stuck_frames
from tether_tui.gates.runners.report import Report
from tether_tui.gates.runners.table import RUNNERS
from tether_tui.gates.sources import Sources
from tether_tui.sandbox.base import Completed

_KEPT_FAILURES = 100
_CLOCK_TICK = 0.02
_LARGEST_REPORT = 200_000_000


@dataclass(frozen=True)
class CommandContext:
    """Where and when a command ran."""

    command: str
    tree: Tree
    inside: Path
    probe_folder: Path
    started: float


@dataclass
class CommandResult:
    command: str
    completed: Completed
    report: Report
    probe: ProbeReport
    missing_program: str = ""

    @property
    def is_probed(self) -> bool:
        """Did a runner report through the probe, which can then also choose its tests?"""
        return bool(self.probe.python or self.report.paths)


def observe(
    completed: Completed, output: str, context: CommandContext, sources: Sources, kinds: FileKinds
) -> CommandResult:
    locate = _locator(context, sources)
    report, probe = read_probe(read_output(context.probe_folder / "report.jsonl", _LARGEST_REPORT))
    was_probed, text = bool(report.runner), printable(output)
    for runner in sorted(RUNNERS, key=lambda runner: runner.is_fallback):
        # A test may print what looks like another runner's output.
        is_unlikely = was_probed and kinds.invoked.words.isdisjoint(runner.programs)
        if is_unlikely or (runner.is_fallback and report.runner):
            continue
        if runner.read:
            report.absorb(runner.read(text, locate))
        if runner.report_files:
            suffix, read = runner.report_files
            for document in _written_files(suffix, context, sources):
                report.absorb(read(document, locate))
    if completed.limit:
        _note_limit(report, probe, completed, context, locate)
    elif completed.exit_code == 0 and not report.runner:
        report.failures.clear()  # A script may well expect one of its helpers to crash.
    report.failures = [
        complete(failure, sources, kinds.is_test_side) for failure in report.failures[:_KEPT_FAILURES]
    ]
    return CommandResult(context.command, completed, report, probe)


def _written_files(suffix: str, context: CommandContext, sources: Sources) -> Iterator[bytes]:
    """Only what this command wrote: a report that was already lying there proves nothing."""
    for folder, folders, names in os.walk(context.tree.root):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", ".git", ".venv"))
        for path in (Path(folder, name) for name in sorted(names) if name.endswith(suffix)):
            if path.lstat().st_ctime < context.started - _CLOCK_TICK:
                continue
            document = read_output(path, _LARGEST_REPORT)
            if document != sources.data(path.relative_to(context.tree.root).as_posix()):
                yield document


def _locator(context: CommandContext, sources: Sources) -> Locate:
    roots = [f"{root}/" for root in (context.inside, os.path.realpath(context.inside), context.tree.project)]

    def locate(name: str) -> str:
        path = posixpath.normpath(next((name[len(root) :] for root in roots if name.startswith(root)), name))
        return path if path in sources.paths else ""

    return locate


def _note_limit(
    report: Report, probe: ProbeReport, completed: Completed, context: CommandContext, locate: Locate
) -> None:
    frames = stuck_frames(read_output(context.probe_folder / "stacks.txt").decode(errors="replace"), locate)
    if completed.limit == "time":
        kind, message = "Timeout", f"still running after {completed.seconds:.0f} s; it may loop without end"
    else:
        kind, message = "Runaway", f"stopped at the limit on {completed.limit}"
    if probe.unfinished:
        report.record(probe.unfinished[-1], "error")
        report.failures.insert(0, Failure(probe.unfinished[-1], kind, message, frames=frames))
    elif frames:
        loading = bool(report.runner) and not report.outcomes
        report.failures.insert(0, Failure(frames[0].path, kind, message, frames=frames, collection=loading))
