"""What Tether adds to one warm gate run of a real project.

    python -m tests.benchmarks.bench_runners PROJECT FILE COMMAND [ROUNDS]

Each round adds another comment to FILE, a source file of PROJECT. It then runs COMMAND in PROJECT as a user
would, and the whole gate on the same change. FILE is put back at the end.
"""

import asyncio
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tether_tui.core.files import File
from tether_tui.core.settings import Settings
from tether_tui.judge.base import Base
from tether_tui.judge.rules import for_worker
from tether_tui.workspace.workspace import Workspace


def plain_run(project, file, text, command):
    original = file.read_bytes()
    try:
        file.write_bytes(text)
        started = time.monotonic()
        subprocess.run(
            command, shell=True, cwd=project, env=os.environ | {"CI": "true"}, capture_output=True, check=True
        )
        return time.monotonic() - started
    finally:
        file.write_bytes(original)


async def main(project, path, command, rounds="5"):
    project, settings = Path(project).resolve(), Settings(verify=(command,), gate_timeout=600)
    file, plain, gated = project / path, [], []
    with tempfile.TemporaryDirectory() as scratch:
        gate = Base(Workspace.create(project, Path(scratch, "workspace")), settings).gate(
            for_worker(settings)
        )
        baseline = await gate.baseline()
        assert baseline.green, baseline.feedback
        plain_run(project, file, file.read_bytes(), command)
        for _ in range(int(rounds)):
            text = file.read_bytes() + f"// {time.time_ns()}\n".encode()
            plain.append(plain_run(project, file, text, command))
            started = time.monotonic()
            run = await gate.trials.run({path: File(text)})
            gated.append(time.monotonic() - started)
            assert run.exited_zero and run.report.passes == baseline.passed, run.results[0].completed.output
    before, after = statistics.median(plain), statistics.median(gated)
    print(f"{project.name}: {baseline.passed} tests, lines measured: {path in run.measured}")
    print(f"plain {before:.2f} s, gate {after:.2f} s, allowed {1.5 * before + 1:.2f} s (medians)")


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
