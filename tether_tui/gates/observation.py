"""Make one account of a finished command from the probe's report, report files and the output."""

import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.files import Tree
from tether_tui.core.gate import Failure
from tether_tui.core.text import printable
from tether_tui.gates.evidence import Evidence, read_probe, stuck_frames
from tether_tui.gates.failures import complete
from tether_tui.gates.formats.cargo import read_cargo
from tether_tui.gates.formats.frames import Locate
from tether_tui.gates.formats.junit import printed_junit, read_junit
from tether_tui.gates.formats.python import read_pytest, read_unittest
from tether_tui.gates.formats.tap import read_tap
from tether_tui.gates.protection.roles import Roles
from tether_tui.gates.report import Report
from tether_tui.gates.sources import Sources
from tether_tui.gates.staging import read_output
from tether_tui.sandbox.base import Completed

_KEPT_FAILURES = 100
_CLOCK_TICK = 0.02
_LARGEST_REPORT = 200_000_000
_OTHER_RUNNERS = frozenset({"node", "npm", "yarn", "pnpm", "npx", "cargo", "prove", "bats"})


@dataclass(frozen=True)
class Scene:
    """Where and when a command ran."""

    command: str
    tree: Tree
    inside: Path
    probe_folder: Path
    started: float


@dataclass
class Observation:
    command: str
    completed: Completed
    report: Report
    evidence: Evidence
    missing_program: str = ""

    @property
    def is_probed(self) -> bool:
        """Did a runner report through the probe, which can then also choose its tests?"""
        return bool(self.evidence.python or self.report.paths)


def observe(completed: Completed, output: str, scene: Scene, sources: Sources, roles: Roles) -> Observation:
    locate = _locator(scene, sources)
    report, evidence = read_probe(read_output(scene.probe_folder / "report.jsonl", _LARGEST_REPORT))
    if not report.runner:
        printed = _unprobed(printable(output), scene, sources, locate)
        report = printed if printed.runner else report
    elif roles.invoked.words & _OTHER_RUNNERS:
        report.absorb(read_cargo(printable(output), locate))
        report.absorb(read_tap(printable(output), locate))
    if completed.limit:
        _note_limit(report, evidence, completed, scene, locate)
    elif completed.exit_code == 0 and not report.runner:
        report.failures.clear()  # A script may well expect one of its helpers to crash.
    report.failures = [
        complete(failure, sources, roles.is_test_side) for failure in report.failures[:_KEPT_FAILURES]
    ]
    return Observation(scene.command, completed, report, evidence)


def _unprobed(output: str, scene: Scene, sources: Sources, locate: Locate) -> Report:
    report = read_cargo(output, locate)
    report.absorb(read_tap(output, locate))
    if not report.runner:
        for document in (printed_junit(output), *_new_xml(scene, sources)):
            report.absorb(read_junit(document, locate))
    if not report.runner:
        report = read_pytest(output, locate)
    return report if report.runner else read_unittest(output, locate)


def _new_xml(scene: Scene, sources: Sources) -> Iterator[bytes]:
    """Only what this command wrote: a report that was already lying there proves nothing."""
    for folder, folders, names in os.walk(scene.tree.root):
        folders[:] = sorted(name for name in folders if name not in ("node_modules", ".git", ".venv"))
        for path in (Path(folder, name) for name in sorted(names) if name.endswith(".xml")):
            if path.lstat().st_ctime < scene.started - _CLOCK_TICK:
                continue
            document = read_output(path, _LARGEST_REPORT)
            if document != sources.data(path.relative_to(scene.tree.root).as_posix()):
                yield document


def _locator(scene: Scene, sources: Sources) -> Locate:
    roots = [f"{root}/" for root in (scene.inside, os.path.realpath(scene.inside), scene.tree.project)]

    def locate(name: str) -> str:
        path = posixpath.normpath(next((name[len(root) :] for root in roots if name.startswith(root)), name))
        return path if path in sources.paths else ""

    return locate


def _note_limit(
    report: Report, evidence: Evidence, completed: Completed, scene: Scene, locate: Locate
) -> None:
    frames = stuck_frames(read_output(scene.probe_folder / "stacks.txt").decode(errors="replace"), locate)
    if completed.limit == "time":
        kind, message = "Timeout", f"still running after {completed.seconds:.0f} s; it may loop without end"
    else:
        kind, message = "Runaway", f"stopped at the limit on {completed.limit}"
    if evidence.unfinished:
        report.record(evidence.unfinished[-1], "error")
        report.failures.insert(0, Failure(evidence.unfinished[-1], kind, message, frames=frames))
    elif frames:
        loading = bool(report.runner) and not report.outcomes
        report.failures.insert(0, Failure(frames[0].path, kind, message, frames=frames, collection=loading))
