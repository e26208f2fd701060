"""The result of one command, from the probe's report, report files and the output."""

import os
import signal
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from tether_tui.core.gate import Failure
from tether_tui.core.text import printable
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.staging import read_output
from tether_tui.judge.runners.failures import complete
from tether_tui.judge.runners.probe_report import ProbeReport, read_probe, stuck_frames
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch
from tether_tui.judge.runners.table import BY_NAME, RUNNERS
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.base import Completed

_KEPT_FAILURES = 100
_CLOCK_TICK = 0.02
_LARGEST_REPORT = 200_000_000
_CRASHED = (-signal.SIGSEGV, 128 + signal.SIGSEGV)


@dataclass(frozen=True)
class CommandContext:
    """Where and when a command ran."""

    command: str
    root: Path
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
        return bool(self.probe.runners)


def observe(
    completed: Completed, output: str, context: CommandContext, launch: Launch, kinds: FileKinds
) -> CommandResult:
    text = printable(output)
    report, probe = _read_probes(text, launch)
    _read_output(report, probe, text, context, launch)
    stacks = read_output(launch.folder / "stacks.txt").decode(errors="replace")
    if stacks and completed.exit_code in _CRASHED:
        # Python can crash while the watchdog reads the stack of a busy loop, just before the time limit.
        completed = replace(completed, exit_code=None, limit="time")
    if completed.limit:
        _note_limit(report, probe, completed, stacks, launch)
    elif completed.exit_code == 0:
        # A script may expect one of its helpers to crash, and a linter may allow some warnings.
        report.failures = [each for each in report.failures if report.runner and not each.diagnostic]
        report.problems = 0
    if report.runner and (family := BY_NAME[report.runner].family):
        report.family = family
    problems = (failure for failure in report.failures if failure.diagnostic or not report.runner)
    report.problems_by_rule = Counter((failure.test.partition(":")[0], failure.kind) for failure in problems)
    report.failures = [
        complete(failure, launch.sources, kinds.is_test_side) for failure in report.failures[:_KEPT_FAILURES]
    ]
    return CommandResult(context.command, completed, report, probe)


def _read_probes(text: str, launch: Launch) -> tuple[Report, ProbeReport]:
    report, probe = read_probe(read_output(launch.folder / "report.jsonl", _LARGEST_REPORT))
    if report.runner not in BY_NAME:
        report.runner = ""
    folder = launch.folder / "logs"
    files = [] if folder.is_symlink() else sorted(folder.glob("*"))
    logs = {file.name: read_output(file).decode(errors="replace") for file in files}
    for runner in RUNNERS:
        if runner.read_logs and (logged := runner.read_logs(text, logs, launch, probe)).runner:
            probe.runners.add(runner.name)
            report.absorb(logged)
    for test, files_run in probe.line_coverage.items():
        for path, lines in files_run.items():
            for line in lines.intersection(launch.orders.watched.get(path, ())):
                probe.reached.setdefault((path, line), set()).add(test)
    return report, probe


def _read_output(
    report: Report, probe: ProbeReport, text: str, context: CommandContext, launch: Launch
) -> None:
    repeats = {name for runner in RUNNERS if runner.name in probe.runners for name in runner.prints}
    for runner in sorted(RUNNERS, key=lambda runner: runner.is_fallback):
        # A test may print what looks like another runner's output.
        is_unlikely = (probe.runners or runner.is_linter) and launch.words.isdisjoint(runner.programs)
        if is_unlikely or runner.name in repeats or (runner.is_fallback and report.runner):
            continue
        if runner.read:
            found = runner.read(text, launch.locate)
            # `go vet` repeats what the compiler said.
            known = {failure.frames for failure in report.failures if failure.collection}
            found.failures = [each for each in found.failures if each.frames not in known]
            found.problems = min(found.problems, len(found.failures))
            report.absorb(found)
        if runner.report_files:
            suffix, read = runner.report_files
            for document in _written_files(suffix, context, launch.sources):
                report.absorb(read(document, launch.locate))


def _written_files(suffix: str, context: CommandContext, sources: Sources) -> Iterator[bytes]:
    """Only what this command wrote: a report that was already lying there proves nothing."""
    for folder, folders, names in os.walk(context.root):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", ".git", ".venv"))
        for path in (Path(folder, name) for name in sorted(names) if name.endswith(suffix)):
            if path.lstat().st_ctime < context.started - _CLOCK_TICK:
                continue
            document = read_output(path, _LARGEST_REPORT)
            if document != sources.data(path.relative_to(context.root).as_posix()):
                yield document


def _note_limit(
    report: Report, probe: ProbeReport, completed: Completed, stacks: str, launch: Launch
) -> None:
    # The stack was read while it changed, so a line number may be nonsense.
    stack = stuck_frames(stacks, launch.locate)
    frames = tuple(frame for frame in stack if launch.sources.line(frame.path, frame.line))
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
