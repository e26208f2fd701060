"""The home screen and search, as ratios within one run: `python -m tests.benchmarks.bench_home [NAME ...]`.

The screen's figures are taken from outside, on the real command in a 160x50 pseudo-terminal. The stored
sessions are copies of the bundled recordings, and the running ones are scripted streams into real logs.
"""

import itertools
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from tests.benchmarks.bench_ui import SIZE, best_of, drain, report, seconds_to, tokens
from tests.support.cli import TETHER
from tests.support.sessions import STARTED, save
from tests.support.terminal import Terminal
from tether_tui.cli.demo import COMPARED
from tether_tui.core import events as ev
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log
from tether_tui.session.search import search

RUNNING = 20
DELTAS_A_SECOND = 30
LETTERS = "абвгдежзиклмнопрстуф"
ARROWS = ("\x1b[B", "\x1b[A")


def use(home):
    os.environ["TETHER_HOME"] = str(home)


def fill(home, count, length=1):
    """`length` repeats each session's steps."""
    use(home)
    if store.session_ids():
        return

    recordings = itertools.cycle([read_log(path) for path in COMPARED])
    for number, (first, *rest) in zip(range(count), recordings, strict=False):
        job = replace(first.job, goal=f"Job number {number}", project=os.getcwd(), task_id=None)
        save([replace(first, id=store.create_session(), job=job, started=STARTED + number), *rest * length])
    list_sessions()


def opening(folder):
    def seconds(count):
        fill(folder / str(count), count)
        return seconds_to("Job number")

    few, many = best_of(partial(seconds, 20), partial(seconds, 2000))
    report("Opening the home screen: 2,000 sessions / 20", few, many, "s", 1.5)


@contextmanager
def streaming(ids):
    journals = [Journal(id) for id in ids]
    stop = threading.Event()

    def stream():
        words = tokens()
        while not stop.wait(1 / DELTAS_A_SECOND):
            for journal in journals:
                journal.emit(ev.TextStreamed(next(words)))

    for journal in journals:
        journal.inherit([ev.SessionResumed(journal.state.settings)])
        journal.emit(ev.StepStarted())
        journal.emit(ev.ActivityChanged("writing"))

    thread = threading.Thread(target=stream)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()
        for journal in journals:
            journal.close()


def latencies(terminal, count=20):
    """In milliseconds, of letters and of arrows. The cursor is on a session, which is previewed."""
    pauses = random.Random(2)

    def press(key, sign):
        drain(terminal, 0.1 + pauses.uniform(0, 0.1))
        seen = len(terminal.output)
        started = time.perf_counter()
        terminal.send(key)
        terminal.wait_for(sign, seen)
        return (time.perf_counter() - started) * 1000

    letters = [press(letter, letter) for letter in LETTERS[:count]]
    terminal.send("\x15")
    arrows = [press(arrow, "▸ \x1b") for arrow in itertools.islice(itertools.cycle(ARROWS), count)]
    return letters + arrows


def keys(folder):
    fill(folder / "keys", RUNNING)
    idle = []
    busy = []

    with Terminal(size=SIZE) as terminal:
        terminal.wait_for("Job number")
        terminal.send(ARROWS[0] * 3)
        for _ in range(3):
            drain(terminal, 1.5)
            idle += latencies(terminal)
            with streaming(store.session_ids()):
                terminal.wait_for(f"{RUNNING} working", len(terminal.output))
                busy += latencies(terminal)

    for name, pick in (("median", 9), ("95th percentile", 18)):
        base, measured = (statistics.quantiles(found, n=20)[pick] for found in (idle, busy))
        report(f"Key to frame, {name}: 20 running / none", base, measured, "ms", 2)


def cpu_seconds():
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def timed(work):
    """Milliseconds of CPU. The logs are in the page cache, so neither side waits for the disk."""
    before = cpu_seconds()
    work()
    return (cpu_seconds() - before) * 1000


def searching(folder):
    fill(folder / "2000", 2000)
    report_search()
    fill(folder / "long", 2000, length=8)
    report_search()


def report_search():
    sessions = list_sessions()
    size = sum(os.path.getsize(session.log) for session in sessions)
    print(f"2,000 logs, {size / 1e6:.0f} MB")

    def command(*line):
        # Into a pipe: grep stops at its first match when it writes to /dev/null.
        return partial(timed, partial(subprocess.run, line, stdout=subprocess.PIPE))

    def in_process(text):
        return partial(timed, lambda: list(search(sessions, text)))

    for kind, text in (("in no log", "rounding mode"), ("in every log", "sum(prices)")):
        grep, screen, listed = best_of(
            command("grep", "-r", "-F", text, store.sessions_folder()),
            in_process(text),
            command(*TETHER, "list", "--search", text),
            rounds=5,
        )
        report(f"Search, {kind}: the search / grep -r", grep, screen, "ms", 3)
        report(f"Search, {kind}: whole command / grep -r", grep, listed, "ms", 3)


if __name__ == "__main__":
    benchmarks = {each.__name__: each for each in (opening, keys, searching)}
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TETHER_MODEL"] = "vllm/unused"  # So that typing asks no server for its models.
        for name in sys.argv[1:] or benchmarks:
            benchmarks[name](Path(folder))
