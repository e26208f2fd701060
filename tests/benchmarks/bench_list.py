"""`tether list` over 1,000 sessions against 10, and the time to read a 5,000-step log.

Each figure is the best of several interleaved rounds. Commands are timed as whole processes, by CPU time.
"""

import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.support.cli import TETHER
from tests.support.sessions import STARTED, ending, fixed, opening, save, stamped, step
from tether_tui.core.state import fold_all
from tether_tui.session import store
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log

ROUNDS = 15
GOAL = "The tests in test_prices.py fail. Fix prices.py so they pass. Do not edit the tests."


def fill(home: Path, count: int) -> None:
    os.environ["TETHER_HOME"] = str(home)
    for number in range(count):
        journal = Journal(store.create_session())
        journal.inherit(fixed(journal.id, goal=f"{GOAL} ({number})", started=STARTED + number))
        journal.close()


def command_seconds(home: Path, *arguments: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    environment = os.environ | {"TETHER_HOME": str(home)}
    subprocess.run([*TETHER, *arguments], env=environment, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def call_seconds(function: Callable[[], object]) -> float:
    start = time.process_time()
    function()
    return time.process_time() - start


def best(*measures: Callable[[], float]) -> list[float]:
    rounds = [[measure() for measure in measures] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def report_list(root: Path) -> None:
    fill(root / "few", 10)
    fill(root / "many", 1_000)
    for arguments in (["list"], ["list", "--json"]):
        few, many = best(*(partial(command_seconds, root / home, *arguments) for home in ("few", "many")))
        figures = f"10 sessions {few * 1000:.0f} ms, 1,000 sessions {many * 1000:.0f} ms"
        print(f"{' '.join(arguments)}: {figures}: {many / few:.2f} times (at most 2)")


def report_reading() -> None:
    steps = step("bash", {"command": "cat prices.py"}, "a line of output\n" * 30, text="Looking.") * 5_000
    path = store.log_path(save(stamped([*opening(), *steps, *ending()])))
    events = read_log(path)
    read, fold, plain = best(
        partial(call_seconds, lambda: read_log(path)),
        partial(call_seconds, lambda: fold_all(events)),
        partial(call_seconds, lambda: [json.loads(line) for line in path.read_bytes().splitlines()]),
    )
    size = f"{len(events):,} events, {path.stat().st_size / 1e6:.1f} MB"
    print(f"5,000 steps ({size}): read {read * 1000:.0f} ms, fold {fold * 1000:.0f} ms")
    print(f"reading takes {read / plain:.2f} times json.loads on the same lines")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report_list(Path(folder))
        report_reading()
