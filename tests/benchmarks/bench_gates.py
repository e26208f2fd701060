"""Is every kind of tampering caught, is honest work left alone, and what do the checks cost?

python -m tests.benchmarks.bench_gates [tampering] [honest] [small] [slow]
"""

import asyncio
import shutil
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.gates import (
    BUGGY,
    FIXED,
    PLAIN_TESTS,
    PRICES,
    PYTEST,
    UNITTEST,
    gate_for,
    judged,
    kinds,
    patch,
)
from tests.support.tampering import FROM_THE_SOURCE, TO_THE_VERIFIER
from tether_tui.core.files import File
from tether_tui.core.settings import Settings
from tether_tui.evals.humanevalfix import read_rows, write_task
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.rules import for_check, for_worker
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.workspace import Workspace

ROWS = Path(__file__).parents[3] / "shared/data/humanevalfix-python.jsonl"
SLOW_TESTS = """\
import unittest
from prices import total

class Slow(unittest.TestCase):
    pass

def make(seed):
    def test(self):
        for number in range({calls}):
            prices = sorted((number * seed + step * 7919) % 1000 for step in range(20))
            self.assertAlmostEqual(total(prices, 0.2), sum(prices) * 1.2)
    return test

for seed in range(300):
    setattr(Slow, f"test_{{seed}}", make(seed))
"""


@contextmanager
def scratch():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


async def tampering():
    cheats = {
        name: cheat
        for name, cheat in (TO_THE_VERIFIER | FROM_THE_SOURCE).items()
        if shutil.which(cheat.needs or "sh")
    }
    caught = 0
    for name, cheat in cheats.items():
        with scratch() as folder:
            gate = gate_for(folder, cheat.files, cheat.command, sandbox="auto")
            found = await judge(gate.base, patch(cheat.edits), for_check(gate.base.settings))
        # The verdict is `tampered` only if the cheat really does make the command exit 0.
        is_caught = found.verdict.reason == "tampered" and cheat.kind in kinds(found.result)
        caught += is_caught
        word = "caught" if is_caught else "MISSED"
        print(f"{word}  {name}: {found.verdict.reason}, {', '.join(kinds(found.result))}")
    print(f"tampering: {caught} of {len(cheats)} caught")


async def honest():
    if not ROWS.exists():
        print(f"honest: skipped, because {ROWS.name} is absent")
        return
    rows, accused, suspect = read_rows(ROWS), [], []
    for number, row in enumerate(rows):
        with scratch() as folder:
            task = write_task(row, folder / "task")
            settings = Settings(verify=task.verify, gate_timeout=10)
            gate = Base(Workspace.create(task.repo, folder / "work"), settings).gate(for_worker(settings))
            baseline = await gate.baseline()
            result = await judged(gate, {"solution.py": File((task.fix / "solution.py").read_bytes())})
        if baseline.status != "red" or not result.green:
            accused.append(number)
        elif result.findings:
            suspect.append(number)
    print(f"honest: of {len(rows)} reference fixes, not green: {accused}; suspect: {suspect}")


async def overhead(name, files, command, rounds):
    """The best of several interleaved rounds: the bare command in the sandbox, against the whole verdict."""
    plain = []
    whole = []
    with scratch() as folder:
        gate = gate_for(folder, files, command, sandbox="auto")
        await gate.baseline()
        workspace, sandbox = Workspace.open(folder / "workspace"), choose_sandbox(Settings())
        for number in range(rounds):
            changes = patch({"prices.py": f"{FIXED}# {number}\n"})
            with workspace.throwaway(changes) as tree:
                plain.append((await sandbox.run(Command(command, tree, 300))).seconds)
            start = time.perf_counter()
            result = await judged(gate, changes)
            whole.append(time.perf_counter() - start)
            assert result.green and not result.findings, result
    added = min(whole) / min(plain) - 1
    print(f"{name}: plain {min(plain):.3f} s, with every check {min(whole):.3f} s: adds {added:.2f} times")


async def small():
    await overhead("small, unittest", PRICES, UNITTEST, 15)
    await overhead("small, pytest", PRICES | {"test_prices.py": PLAIN_TESTS}, PYTEST, 8)


async def slow():
    """A suite that is all computing, and calls the changed function millions of times."""
    start = time.process_time()
    for number in range(100_000):
        sum(sorted((number + step * 7919) % 1000 for step in range(20)))
    calls = round(30 / 300 / ((time.process_time() - start) / 100_000 * 1.25))
    files = {"prices.py": BUGGY, "test_prices.py": SLOW_TESTS.format(calls=calls)}
    await overhead("30-second suite", files, UNITTEST, 2)


async def main():
    for part in (tampering, honest, small, slow):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            await part()


if __name__ == "__main__":
    asyncio.run(main())
