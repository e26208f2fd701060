"""The screens' speed, as ratios within one run: `python -m tests.benchmarks.bench_ui [NAME ...]`.

Every figure is taken from outside, on the real command in a 160x50 pseudo-terminal. The model is a
scripted server on loopback, and the long sessions are written by `tests.support.stories`.
"""

import itertools
import os
import random
import shutil
import statistics
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from tests.support import stories
from tests.support.server import ScriptedServer, Stream, delta
from tests.support.terminal import Terminal
from tether_tui.config.folders import bundled
from tether_tui.core import events as ev
from tether_tui.session.journal import Journal
from tether_tui.session.log import encode_log
from tether_tui.session.store import create_session

SIZE = (160, 50)
ROUNDS = 7
RATE = 200
WORDS = "the rate is multiplied where it should be added so the total comes out too small"
BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self): yield Static("Transcript")
Bare().run()
"""
END = "\x1b[F"


def report(name, base, measured, unit, reach):
    ratio = measured / base
    verdict = "holds" if ratio <= reach else "MISSED"
    print(f"{name:<52} {measured:8.2f} / {base:7.2f} {unit:<3} {ratio:5.2f}x  (at most {reach}: {verdict})")


def best_of(*measures, rounds=ROUNDS):
    """Interleaved, so that a busy moment of the machine falls on all alike."""
    return [min(column) for column in zip(*([m() for m in measures] for _ in range(rounds)), strict=True)]


def seconds_to(text, *args, **options):
    started = time.perf_counter()
    with Terminal(*args, size=SIZE, **options) as terminal:
        terminal.wait_for(text)
        return time.perf_counter() - started


def cpu_of(terminal):
    """The screen may be drawn by a child of the command, so that it can outlive the terminal."""
    command = psutil.Process(terminal.process.pid)
    times = [process.cpu_times() for process in (command, *command.children())]
    return sum(each.user + each.system for each in times)


def drain(terminal, seconds):
    deadline = time.perf_counter() + seconds
    while (left := deadline - time.perf_counter()) > 0:
        terminal.read(left)


def log_of(folder, *, steps=0, events=0):
    story = stories.long_story(steps or events // 6)
    path = folder / f"{steps}-{events}.jsonl"
    path.write_bytes(encode_log(story.events[: events or None]))
    return path


def project_in(folder):
    return shutil.copytree(
        bundled("tasks") / "workshop/01-prices/repo", folder / "prices", dirs_exist_ok=True
    )


def tokens():
    for count, word in enumerate(itertools.cycle(WORDS.split())):
        yield f"{word}{count % 997}" + (".\n" if count % 40 == 39 else " ")


def paced(items):
    started = time.perf_counter()
    for count, item in enumerate(items):
        time.sleep(max(started + count / RATE - time.perf_counter(), 0))
        yield item


def start(folder):
    project, log = project_in(folder), log_of(folder, steps=10)
    with ScriptedServer([]) as server:
        run = ["run", "Fix it.", "--verify", "exit 1", "--model", "vllm/m", "--base-url", server.url]
        bare, live, replay = best_of(
            lambda: seconds_to("Transcript", program=[sys.executable, "-c", BARE]),
            lambda: seconds_to("Fix it.", *run, cwd=project),
            lambda: seconds_to("Transcript", "replay", log),
        )
    report("Start to first screen: run / a bare Textual app", bare, live, "s", 2)
    report("Start to first screen: replay / a bare Textual app", bare, replay, "s", 2)


def opening(folder):
    def to_the_end(log, steps):
        started = time.perf_counter()
        with Terminal("replay", log, size=SIZE) as terminal:
            terminal.wait_for("Transcript")
            opened = time.perf_counter() - started
            terminal.send(END)
            terminal.wait_for(f"file{steps}.py")
            return opened, time.perf_counter() - started

    logs = {steps: log_of(folder, steps=steps) for steps in (10, 5000)}
    rounds = [[to_the_end(log, steps) for steps, log in logs.items()] for _ in range(ROUNDS)]
    for part, name in enumerate(("Opening a trace", "Opening it and showing its end")):
        small, large = (min(round[which][part] for round in rounds) for which in (0, 1))
        report(f"{name}: 5,000 steps / 10", small, large, "s", 2)


@contextmanager
def watched(events):
    """`tether watch` on a session of that many events, which this process goes on writing."""
    journal = Journal(create_session())
    journal.inherit(stories.long_story(events // 6).events[:events])
    journal.emit(ev.StepStarted())
    try:
        with Terminal("watch", journal.path.parent.name, size=SIZE) as terminal:
            terminal.wait_for("Transcript")
            drain(terminal, 1.5)
            yield journal, terminal
    finally:
        journal.close()


def token(_):
    def cost(events, count=600):
        with watched(events) as (journal, terminal):
            before = cpu_of(terminal)
            for text in paced(itertools.islice(tokens(), count)):
                journal.emit(ev.TextStreamed(text))
                terminal.read(0)
            journal.emit(ev.Noted("That was all"))
            terminal.wait_for("That was all")
            return (cpu_of(terminal) - before) / count * 1000

    small, large = best_of(lambda: cost(100), lambda: cost(10_000), rounds=3)
    report("CPU for a streamed token: 10,000 events / 100", small, large, "ms", 1.5)


def seek(folder):
    def scrub(log, count=60):
        """Clicks at seeded places on the timeline, each at least a fifth of its length from the last."""
        cells, row = random.Random(1), SIZE[1] - 2
        with Terminal("replay", log, size=SIZE) as terminal:
            terminal.wait_for("Transcript")
            terminal.send(END)
            drain(terminal, 1.5)
            before, cell = cpu_of(terminal), 0
            for _ in range(count):
                cell = (cell + cells.randrange(20, 80)) % 100
                seen = len(terminal.output)
                terminal.send(f"\x1b[<0;{cell + 58};{row}M\x1b[<0;{cell + 58};{row}m")
                terminal.wait_for("●", seen)
                drain(terminal, 0.03)
            memory = psutil.Process(terminal.process.pid).memory_info().rss
            return (cpu_of(terminal) - before) / count * 1000, memory / 2**20

    logs = [log_of(folder, events=events) for events in (100, 10_000)]
    rounds = [[scrub(log) for log in logs] for _ in range(5)]
    small, large = ([min(round[which][part] for round in rounds) for part in (0, 1)] for which in (0, 1))
    report("CPU for a seek: 10,000 events / 100", small[0], large[0], "ms", 1.5)
    report("Memory after those seeks: 10,000 events / 100", small[1], large[1], "MB", 2)


def keys(folder):
    flowing = threading.Event()

    def endless():
        yield delta(content="Ready ")
        source = tokens()
        while flowing.wait():
            for text in paced(itertools.takewhile(lambda _: flowing.is_set(), source)):
                yield delta(content=text)

    def latencies(terminal, count=40):
        pauses, found = random.Random(2), []
        for letter in itertools.islice(itertools.cycle("абвгдежзиклмнопрстуф"), count):
            terminal.send("\x7f")
            drain(terminal, 0.1 + pauses.uniform(0, 0.1))
            seen, started = len(terminal.output), time.perf_counter()
            terminal.send(letter)
            terminal.wait_for(letter, seen)
            found.append((time.perf_counter() - started) * 1000)
        return found

    with ScriptedServer([Stream(endless()) for _ in range(4)]) as server:
        models = [part for name in "abcd" for part in ("--model", f"vllm/{name}@{server.url}")]
        with Terminal(
            "compare", "Fix it.", "--verify", "exit 1", *models, cwd=project_in(folder), size=SIZE
        ) as terminal:
            while len(server.requests) < 4:
                assert terminal.read(60)
            idle, busy = [], []
            for _ in range(3):
                drain(terminal, 0.5)
                idle += latencies(terminal)
                flowing.set()
                drain(terminal, 0.5)
                busy += latencies(terminal)
                flowing.clear()
    base, measured = (statistics.quantiles(found, n=20)[-1] for found in (idle, busy))
    report("Key to frame, 95th percentile: 4 streams / idle", base, measured, "ms", 3)


def flood(folder):
    """No ratio is set for this: it shows that nothing freezes."""
    outputs = {"50 MB of lines": "a line of output\n" * 3_000_000, "a one-line megabyte": "漢x" * 500_000}
    for name, output in outputs.items():
        log = folder / "flood.jsonl"
        log.write_bytes(encode_log(stories.Story().bash("make", output + "THE-END").events))
        with Terminal("replay", log, size=SIZE) as terminal:
            terminal.wait_for("Transcript")
            slowest = 0.0
            for key, sign in (
                (END, "more lines"),
                ("t", "Tokens and time"),
                ("/", "every step"),
                ("THE-E\r", "ND"),
            ):
                seen, started = len(terminal.output), time.perf_counter()
                terminal.send(key)
                terminal.wait_for(sign, seen)
                slowest = max(slowest, time.perf_counter() - started)
        print(f"Slowest of showing, opening and searching {name}: {slowest:.2f} s")


BENCHMARKS = {function.__name__: function for function in (start, opening, token, seek, keys, flood)}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TETHER_HOME"] = f"{scratch}/home"
        # An installed package is compiled once, not at each start.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{scratch}/bytecode"
        for name in sys.argv[1:] or BENCHMARKS:
            BENCHMARKS[name](Path(scratch))
