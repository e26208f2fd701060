"""Tether's own CPU time for each streamed update: with a hosted agent, against its own loop.

python -m tests.benchmarks.bench_hosted

The same scripted stream comes from a server in another process. The scripted agent only passes it on.
"""

import asyncio
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import repeat
from pathlib import Path

from tests.support.acp import scripted
from tests.support.gates import UNITTEST
from tests.support.server import ScriptedServer, Stream, delta, finish
from tether_tui.config.folders import bundled
from tether_tui.core import events as ev
from tether_tui.core.settings import Job, Settings
from tether_tui.session.launch import start

ROUNDS = 3
PACES = {"200 a second": (400, 0.005), "as fast as possible": (5000, 0)}


def serve(count, pause):
    def chunks():
        for number in range(count):
            yield delta(content=f"word{number} ")
            time.sleep(pause)
        yield finish()

    with ScriptedServer(repeat(lambda body: Stream(chunks())), window=2**20) as server:
        print(server.url, flush=True)
        sys.stdin.read()


async def cpu_seconds(project, **settings):
    """From the first update to the end of the reply."""
    run, clock = start(Job("Fix.", str(project)), Settings(verify=(UNITTEST,), max_steps=1, **settings)), {}
    run.subscribe(lambda event: clock.setdefault(type(event), time.process_time()))
    await run.play()
    return clock[ev.ReplyFinished] - clock[ev.TextStreamed]


async def measure(scratch, project, url, count):
    command, model = json.dumps(scripted(scratch, [["relay"]])), f"llamacpp/m@{url}"
    config = f'[agents.relay]\ncommand = {command}\nenv.URL = "{url}"\n'
    config += 'model.env = {URL = "{url}", KEY = "{key}"}'
    (scratch / "home/config.toml").write_text(config)
    workers = {
        "Tether's own loop": {"model": model, "strategy": "agent"},
        "an ACP agent": {"agent": "relay"},
        "an ACP agent, through the proxy": {"agent": f"relay={model}"},
    }
    rounds = [[await cpu_seconds(project, **each) for each in workers.values()] for _ in range(ROUNDS)]
    costs = [statistics.median(seconds) / count for seconds in zip(*rounds, strict=True)]
    for name, cost in zip(workers, costs, strict=True):
        print(f"  {name:<34}{cost * 1e6:6.0f} µs {cost / costs[0]:6.2f}  (at most 1.5)")


def main(scratch):
    os.environ["TETHER_HOME"] = str(scratch / "home")
    (scratch / "home").mkdir()
    project = shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", scratch / "prices")
    for name, (count, pause) in PACES.items():
        print(f"{count:,} updates, {name}")
        command = [sys.executable, "-m", __spec__.name, str(count), str(pause)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            asyncio.run(measure(scratch, project, server.stdout.readline().strip(), count))


if __name__ == "__main__":
    if sys.argv[1:]:
        serve(int(sys.argv[1]), float(sys.argv[2]))
    else:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder))
