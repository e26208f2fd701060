"""Twenty detached sessions at once on one project, and what a waiting session costs. Linux only.

The model is scripted, so this shows the plumbing and not a model's skill at mending. Each job either adds its
name to one of a few shared lines, which conflicts, or takes the next free number in a file of its own, which
merges cleanly and turns the suite red. Three processes are killed at random moments.

    python -m tests.benchmarks.bench_sessions [SEEDS]    # 0 measures only the waiting session
"""

import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import psutil

from tests.support.cli import tether
from tests.support.files import commit_all, write
from tests.support.gates import UNITTEST
from tests.support.server import ScriptedServer, calls
from tests.support.terminal import Terminal
from tether_tui.core.events import Rebased
from tether_tui.session.index import list_sessions
from tether_tui.session.log import read_log
from tether_tui.workspace import transaction

SESSIONS = 20
KILLED = 3
SHARED_LINES = 6
QUIET_SECONDS = 30
TESTS = """\
import pathlib, unittest
import shared

class Shop(unittest.TestCase):
    def test_no_name_is_listed_twice(self):
        names = [name for k, line in vars(shared).items() if k.startswith("LINE") for name in line.split()]
        self.assertEqual(len(names), len(set(names)))

    def test_no_number_is_taken_twice(self):
        numbers = [path.read_text() for path in pathlib.Path("numbers").iterdir()]
        self.assertEqual(len(numbers), len(set(numbers)))
"""
all_started = threading.Event()


def reply(body):
    """Looks, changes, and is done. Being told that the project has changed starts it over."""
    all_started.wait()
    messages = body["messages"]
    name, line = re.search(r"Add (job\d+) to (\w+)", str(messages)).groups()
    earlier_calls = [call["function"] for message in messages for call in message.get("tool_calls") or ()]
    last_call = earlier_calls[-1] if earlier_calls else {"name": "done", "arguments": ""}

    if line == "numbers":
        if last_call["name"] == "bash":
            return calls("done", summary="Took a number.")
        return calls(
            "bash", command=f"n=$(cat numbers/* | sort -n | tail -1); echo $((n + 1)) > numbers/{name}"
        )
    if last_call["name"] == "read":
        old = re.search(rf'{line} = "[^"]*', messages[-1]["content"])[0]
        return calls("edit", path="shared.py", old=old, new=f"{old} {name}")
    if last_call["name"] == "edit":
        return calls("done", summary="Added it.")
    return calls("read", path="shared.py")


def make_project(root):
    os.environ["TETHER_HOME"] = str(root / "home")
    write(root / "home", {"config.toml": f"max_sessions = {SESSIONS}"})
    shared = "\n\n".join(f'LINE{number} = "first{number}"\n' for number in range(SHARED_LINES))
    write(root / "shop", {"shared.py": shared, "numbers/first": "0\n", "test_shop.py": TESTS})
    commit_all(root / "shop")
    return root / "shop"


def run_arguments(server, goal):
    model = f"vllm/m@{server.url}"
    return ["run", goal, "--verify", UNITTEST, "--allow-green", "--model", model, "--strategy", "agent"]


def process_of(id):
    """The process of a session that this benchmark started: the one that has its lock open."""
    lock = f"{os.environ['TETHER_HOME']}/sessions/{id}/lock"
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.pid != os.getpid() and any(file.path == lock for file in process.open_files()):
                return process
    return None


def files_of(project):
    with transaction.exclusively():
        paths = [project / "shared.py", *(project / "numbers").iterdir()]
        return {str(path.relative_to(project)): path.read_text() for path in paths}


def is_green(files, folder):
    shutil.rmtree(folder, ignore_errors=True)
    write(folder, files | {"test_shop.py": TESTS})
    return subprocess.run(UNITTEST, shell=True, cwd=folder, capture_output=True).returncode == 0


def crowd(seed, root, server):
    chance = random.Random(seed)
    project = make_project(root)
    places = [f"LINE{number}" for number in range(SHARED_LINES)] + ["numbers"] * 2

    names = {}
    all_started.clear()
    for number in range(SESSIONS):
        goal = f"Add job{number:02} to {chance.choice(places)}."
        done = tether(*run_arguments(server, goal), "--detach", cwd=project)
        names[done.stdout.strip()] = f"job{number:02}"
    all_started.set()

    # Each kill comes a moment after a random landing, and so in the thick of the queue.
    kills_after = sorted(chance.sample(range(1, SESSIONS - 2 * KILLED), KILLED))
    states = [files_of(project)]
    killed = set()
    while active := sorted(result.id for result in list_sessions() if result.active):
        for _ in range(20):
            if (files := files_of(project)) != states[-1]:
                states.append(files)
            time.sleep(0.02)
        if kills_after and len(states) > kills_after[0]:
            id = chance.choice(active)
            if process := process_of(id):
                process.kill()
                killed.add(id)
                kills_after.pop(0)
    if (files := files_of(project)) != states[-1]:
        states.append(files)

    results = list_sessions()
    in_project = " ".join([*files, *files.values()])
    wrong = [result.id for result in results if in_project.count(names[result.id]) != result.applied]
    silent = [
        result.id for result in results if not (result.applied or result.message or result.id in killed)
    ]
    red = sum(not is_green(state, root / "trial") for state in states[1:])
    rounds = sum(isinstance(event, Rebased) for result in results for event in read_log(Path(result.log)))

    endings = dict(Counter(result.reason or result.status for result in results))
    print(f"seed {seed}: {endings}, {len(killed)} killed, {rounds} rounds of mending")
    print(f"  {len(states) - 1} states of the project seen, {red} red")
    print(f"  {len(wrong)} not in the project exactly as often as they say, {len(silent)} gave no reason")
    return not (red or wrong or silent)


def waiting_session():
    while not (result := next(iter(list_sessions()), None)) or not result.waiting:
        time.sleep(0.2)
    return result.id


def report_cpu(label, id):
    process = process_of(id)
    time.sleep(2)
    before = sum(process.cpu_times()[:2])
    time.sleep(QUIET_SECONDS)
    share = (sum(process.cpu_times()[:2]) - before) / QUIET_SECONDS
    print(f"waiting, {label}: {share:.2%} of a core (under 0.5%), {process.memory_info().rss / 1e6:.0f} MB")
    tether("abort", id)


def report_waiting(root, server):
    project = make_project(root)
    arguments = [*run_arguments(server, "Add job00 to LINE0."), "--approve"]

    tether(*arguments, "--detach", cwd=project)
    report_cpu("detached", waiting_session())

    with Terminal(*arguments, cwd=project) as terminal:
        terminal.wait_for("Allow")
        terminal.close()
        report_cpu("after its terminal closed", waiting_session())


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if sys.argv[1:] else 10
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(repeat(reply)) as server:
        held = sum(crowd(seed, Path(folder, str(seed)), server) for seed in range(seeds))
        print(f"{held} of {seeds} seeds held")
        all_started.set()
        report_waiting(Path(folder, "waiting"), server)
