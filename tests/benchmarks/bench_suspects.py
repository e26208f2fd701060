"""How often the direct strategy's first suspects hold the place of a task's reference fix. Uses no model.

    python -m tests.benchmarks.bench_suspects SUITE... [--cache FOLDER] [--misses]

Make the suites with `tether tasks mine`. A suspect is right if its lines hold a line that the fix changes, or
both neighbours of lines that the fix adds. A whole file does not count if the fix is inside a function.
A missing function is right if the fix adds it to that class or file.
"""

import argparse
import asyncio
import pickle
from difflib import SequenceMatcher
from pathlib import Path

from tether_tui.evals.suite import load_suite
from tether_tui.evals.task_gate import gate_for, overlay
from tether_tui.judge.run.line_coverage import trace_line_coverage
from tether_tui.workers.direct.missing import MissingFunction
from tether_tui.workers.direct.project import Clues, Project
from tether_tui.workers.direct.source import CodeFile, Function
from tether_tui.workers.direct.suspects import find_suspects
from tether_tui.workspace.source import decode, text_of


async def observe(task):
    async with gate_for(task, task.settings({})) as gate:
        baseline = await gate.baseline()
        output = "\n".join(run.output for run in baseline.runs)
        clues = Clues(task.prompt, baseline.failures, output, await trace_line_coverage(gate))
        paths = list(overlay(task.repo))
        return clues, paths, set(filter(gate.is_protected, paths))


def project_of(task, paths, protected):
    return Project(paths, lambda path: decode((task.repo / path).read_bytes()), protected.__contains__)


def cached(task, folder):
    path = folder and folder / f"{task.id}.pickle".replace("/", "-")
    if path and path.exists():
        return pickle.loads(path.read_bytes())
    seen = asyncio.run(observe(task))
    if path:
        path.write_bytes(pickle.dumps(seen))
    return seen


def places_of_fix(task):
    """Each place as a file and a line. Added lines are at the line before them, plus a half."""
    places = []
    for path, file in overlay(task.fix).items():
        old = CodeFile(path, decode((task.repo / path).read_bytes()) if (task.repo / path).exists() else "")
        new = CodeFile(path, text_of(file)).lines
        for tag, start, end, new_start, _ in SequenceMatcher(None, old.lines, new, False).get_opcodes():
            if tag == "insert":
                # Indented lines right after a function's last line are added to that function.
                function = old.function_around(start)
                extends = function and new[new_start][: function.definition.node.start_point[1] + 1].isspace()
                places.append((old, start if extends and function.end == start else start + 0.5))
            elif tag != "equal":
                places += [(old, line) for line in range(start + 1, end + 1)]
    return places


def holds(unit, source, line):
    too_wide = not isinstance(unit, Function) and unit.whole_file and source.function_around(line)
    return unit.source.path == source.path and unit.start <= line <= unit.end and not too_wide


def is_right(task, unit):
    if isinstance(unit, MissingFunction):
        fixed = overlay(task.fix).get(unit.source.path)
        added = CodeFile(unit.source.path, text_of(fixed)).units
        return unit.name in [each.name for each in added]
    return any(holds(unit, *place) for place in places_of_fix(task))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="+")
    parser.add_argument(
        "--cache", type=Path, help="Keep each task's test results here, to rank again quickly."
    )
    parser.add_argument("--misses", action="store_true", help="Show each task whose first suspect is wrong.")
    options = parser.parse_args()
    ranks = {"all tasks": [], "fixes in an existing function": [], "other fixes": []}
    for task in (task for name in options.suites for task in load_suite(name).tasks):
        clues, paths, protected = cached(task, options.cache)
        project = project_of(task, paths, protected)
        suspects, places = find_suspects(project, clues), places_of_fix(task)
        hits = (n for n, each in enumerate(suspects, 1) if is_right(task, each.unit))
        rank = next(hits, None)
        fixed = {function.name for source, line in places if (function := source.function_around(line))}
        ranks["all tasks"].append(rank)
        ranks["fixes in an existing function" if fixed else "other fixes"].append(rank)
        if options.misses and rank != 1:
            first = ", ".join(f"{each.unit.name} {each.score:.2f}" for each in suspects[: max(3, rank or 0)])
            print(f"{task.id}: {', '.join(fixed) or 'no function'} is at {rank}; {first}")
    for group, found in ranks.items():
        first, three = (sum(rank is not None and rank <= most for rank in found) for most in (1, 3))
        print(f"{group}: first suspect {first}/{len(found)}, first three {three}/{len(found)}")


if __name__ == "__main__":
    main()
