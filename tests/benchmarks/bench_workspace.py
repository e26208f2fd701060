"""What the private copy costs on a large project, as ratios to `cp -r` and `git status` in the same run.

python -m tests.benchmarks.bench_workspace [FILES]

It works under TMPDIR, and writes about half a gigabyte a round.
"""

import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.cli import TETHER
from tests.support.files import commit_all, write
from tests.support.server import ScriptedServer
from tether_tui.config.folders import bundled
from tether_tui.core.files import File
from tether_tui.models.scripted import calls
from tether_tui.workspace.workspace import Workspace

ROUNDS = 7
GATE = f"{sys.executable} -m unittest -q test_prices"


def make_project(folder, files):
    """Tracked files of 0.2 to 6 kB, twenty to a folder, and as many again in an ignored folder."""
    chance = random.Random(1)
    tracked = shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", folder / "tracked")
    for number in range(files):
        source = f"value_{number} = {number}\n" * chance.randint(10, 300)
        write(tracked, {f"src/p{number // 400}/q{number // 20}/m{number}.py": source.encode()})
    project = write(shutil.copytree(tracked, folder / "project"), {".gitignore": "node_modules/\n"})
    write(project, {f"node_modules/d{number // 20}/f{number}.js": b"x" for number in range(files)})
    commit_all(project)
    return tracked, project


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def call(*argv, cwd=None):
    return lambda: subprocess.run(argv, cwd=cwd, capture_output=True)


def until_first_request(project, home):
    """From the start of `tether run` until a scripted server is asked for a reply."""
    asked = []

    def give_up(_request):
        asked.append(time.perf_counter())
        return calls("done", summary="Only timing.", give_up=True)

    with ScriptedServer([give_up]) as server:
        options = ["--model", "vllm/scripted", "--base-url", server.url, "--strategy", "agent", "--headless"]
        argv = [*TETHER, "run", "Fix it.", "--verify", GATE, *options]
        began = time.perf_counter()
        subprocess.run(argv, cwd=project, env=os.environ | {"TETHER_HOME": str(home)}, capture_output=True)
    return asked[0] - began


def measure_round(tracked, project, scratch):
    scratch.mkdir()
    times = {"cp -r": timed(call("cp", "-r", tracked, scratch / "cp"))}
    began = time.perf_counter()
    workspace = Workspace.create(project, scratch / "workspace")
    with workspace.throwaway({}):
        times["create and first throwaway"] = time.perf_counter() - began
    workspace.restore({})
    workspace.changes()

    def step():
        workspace.write("prices.py", File(os.urandom(8)))
        assert list(workspace.changes()) == ["prices.py"]

    def throwaway():
        with workspace.throwaway(workspace.load(snapshot)):
            pass

    snapshot = workspace.save({"prices.py": None})
    times["git status"] = min(timed(call("git", "status", "--porcelain", cwd=project)) for _ in range(5))
    times["notice a step's changes"] = min(timed(step) for _ in range(5))
    times["a later throwaway"] = statistics.median(timed(throwaway) for _ in range(3))
    times["the gate"] = timed(call("sh", "-c", GATE, cwd=project))
    times["start to first request"] = until_first_request(project, scratch / "home")
    small = shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", scratch / "small")
    times["the same on two files"] = until_first_request(small, scratch / "home")
    return times


def main():
    files = int(sys.argv[1]) if len(sys.argv) > 1 else 20_000
    with tempfile.TemporaryDirectory() as name:
        tracked, project = make_project(Path(name), files)
        # Nothing is deleted between rounds: ext4 is slow to reuse inodes that were just freed.
        rounds = [measure_round(tracked, project, Path(name, str(number))) for number in range(ROUNDS)]
        report(files, rounds)


def report(files, rounds):
    median = {what: statistics.median(times[what] for times in rounds) for what in rounds[0]}
    print(f"{files:,} tracked files, median of {len(rounds)} rounds")
    for what, seconds in median.items():
        print(f"  {what:28}{seconds * 1000:8.0f} ms")
    ratios = {
        "create and first throwaway / cp -r": median["create and first throwaway"] / median["cp -r"],
        "(start to first request - gate) / cp -r": (median["start to first request"] - median["the gate"])
        / median["cp -r"],
        "notice a step's changes / git status": median["notice a step's changes"] / median["git status"],
    }
    for what, ratio in ratios.items():
        print(f"{what:42}{ratio:6.2f}  (reach: 3)", flush=True)


if __name__ == "__main__":
    main()
