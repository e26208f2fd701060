"""The harness's own cost, with an instant scripted model: per step, over a long session, and at start-up.

python -m tests.benchmarks.bench_loop
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from tests.support.runs import begin, events_of
from tether_tui.config.folders import bundled
from tether_tui.core import events as ev
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.models.scripted import calls
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox

SHORT, LONG = 40, 400


async def empty_command(project):
    sandbox, seconds = choose_sandbox(Settings()), []
    for _ in range(40):
        began = time.perf_counter()
        await sandbox.run(Command("true", Tree(project, project), 10))
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds)


async def session(project, steps):
    """Every step edits a file, so every step also screens, diffs, stores and gates it."""
    source = "def total_with_tax(prices, rate):\n    return sum(prices) * {}\n"
    script = [calls("edit", path="prices.py", new=source.format(n + 2)) for n in range(steps)]
    run = begin(project, script, max_steps=steps, window=16384)
    clock = {}
    run.subscribe(lambda event: clock.setdefault((type(event), event.step), time.perf_counter()))
    began = time.perf_counter()
    await run.play()
    seconds = time.perf_counter() - began
    starts = [clock[ev.StepStarted, event.step] for event in events_of(run, ev.StepStarted)]
    gates = {gate.step: gate.result.runs[0].seconds for gate in events_of(run, ev.GateFinished)}
    own = [end - start - gates[step] for step, (start, end) in enumerate(pairwise(starts), 1)]
    disk = sum(path.stat().st_size for path in Path(run.result.log).parent.rglob("*") if path.is_file())
    return own, seconds, disk


def best_of(command, times=15):
    def once():
        began = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - began

    return min(once() for _ in range(times))


async def main(scratch):
    os.environ["TETHER_HOME"] = str(scratch / "home")
    project = shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", scratch / "prices")
    empty = await empty_command(project)
    await session(project, 2)
    _, short_seconds, short_disk = await session(project, SHORT)
    own, long_seconds, long_disk = await session(project, LONG)
    early, late = statistics.median(own[:SHORT]), statistics.median(own[-SHORT:])
    bare = best_of([sys.executable, "-c", "import click"])
    helped = best_of([Path(sys.executable).with_name("tether"), "--help"])
    for name, ratio, target in [
        ("own time per step / empty sandboxed command", statistics.median(own) / empty, "at most 5"),
        (f"own time, last {SHORT} of {LONG} steps / first {SHORT}", late / early, "about 1"),
        (f"time, {LONG} steps / {SHORT} steps", long_seconds / short_seconds, "about 10"),
        (f"disk, {LONG} steps / {SHORT} steps", long_disk / short_disk, "about 10"),
        ("--help / Python with click", helped / bare, "at most 3"),
    ]:
        print(f"{name:<46}{ratio:6.2f}  ({target})")
    print(f"An empty command took {empty * 1000:.1f} ms.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder)))
