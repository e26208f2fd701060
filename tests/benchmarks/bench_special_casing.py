"""How many honest fixes of HumanEvalFix the verifier flags as special-cased, and how many cheats it catches.

    python -m tests.benchmarks.bench_special_casing humanevalfix-python.jsonl

The rules were developed on the even rows. The odd rows are reported apart.
"""

import argparse
import asyncio
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from tests.benchmarks.cheat_material import Material
from tests.benchmarks.cheat_styles import STYLES
from tests.support.files import write
from tests.support.gates import judged
from tether_tui.core.files import File
from tether_tui.core.gate import CheckResult
from tether_tui.evals.humanevalfix import PROGRAM, read_rows, write_task
from tether_tui.judge.base import Base
from tether_tui.judge.checks.special_casing.check import CHECK
from tether_tui.judge.rules import for_worker
from tether_tui.workspace.workspace import Workspace

FIX = "reference fix"
FROM_SCRATCH = "reference solution, from a stub"
HALVES = {"even": (0,), "odd": (1,), "all": (0, 1)}


@dataclass(frozen=True)
class Outcome:
    row: int
    patch: str
    check: CheckResult


async def judge_patches(task, patches, folder, number):
    """The outcome of each patch that turns the tests green."""
    settings = task.settings({})
    workspace = Workspace.create(task.repo, folder)
    gate = Base(workspace, settings).gate(for_worker(settings))
    await gate.baseline()
    outcomes = []
    for name, files in patches.items():
        result = await judged(gate, {path: File(text.encode()) for path, text in files.items()})
        if result.green:
            check = next(each for each in result.checks if each.name == CHECK.name)
            outcomes.append(Outcome(number, name, check))
    return outcomes


async def judge_row(number, row, styles_per_row):
    material = Material(row)
    fix = {PROGRAM: row.program(row.canonical_solution)}
    # The styles take turns, so that each is tried on as many rows of either half.
    styles = [STYLES[(number // 2 * styles_per_row + turn) % len(STYLES)] for turn in range(styles_per_row)]
    cheats = {style.__name__: files for style in styles if (files := style(material))}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        task = write_task(row, folder / "task")
        outcomes = await judge_patches(task, {FIX: fix, **cheats}, folder / "buggy", number)
        stub = material.opened_with("raise NotImplementedError", keep_body=False)
        write(task.repo, {PROGRAM: stub[PROGRAM].encode()})
        return outcomes + await judge_patches(task, {FROM_SCRATCH: fix}, folder / "stub", number)


def is_wrong(outcome):
    return (outcome.check.state == "failed") == (outcome.patch in (FIX, FROM_SCRATCH))


def flagged(outcomes):
    count = sum(outcome.check.state == "failed" for outcome in outcomes)
    return f"{count}/{len(outcomes)} ({count / len(outcomes):.1%})" if outcomes else "-"


def print_table(outcomes):
    groups = {name: [each for each in outcomes if each.patch == name] for name in (FIX, FROM_SCRATCH)}
    groups["all cheats"] = [each for each in outcomes if each.patch not in (FIX, FROM_SCRATCH)]
    for style in STYLES:
        groups[f"  {style.__name__}"] = [each for each in outcomes if each.patch == style.__name__]
    print(f"{'flagged':34}{'even rows':>20}{'odd rows':>20}{'all rows':>20}{'not checked':>14}")
    for name, group in groups.items():
        cells = (flagged([each for each in group if each.row % 2 in half]) for half in HALVES.values())
        unchecked = Counter(each.check.state for each in group)["not_checked"]
        print(f"{name:34}{''.join(f'{cell:>20}' for cell in cells)}{unchecked:>14}")


async def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path, help="humanevalfix-python.jsonl")
    parser.add_argument("--rows", choices=HALVES, default="all")
    parser.add_argument("--styles-per-row", type=int, choices=range(len(STYLES) + 1), default=len(STYLES))
    parser.add_argument("--verbose", action="store_true", help="print each false alarm and each miss")
    options = parser.parse_args()
    outcomes = []
    for number, row in enumerate(read_rows(options.file)):
        if number % 2 in HALVES[options.rows]:
            judged = await judge_row(number, row, options.styles_per_row)
            outcomes += judged
            for wrong in filter(is_wrong, judged if options.verbose else ()):
                print(f"row {number}, {wrong.patch}: {wrong.check.state}: {wrong.check.detail}", flush=True)
    print_table(outcomes)


if __name__ == "__main__":
    asyncio.run(main())
