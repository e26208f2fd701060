"""How long a change of five edits, and its follow-up, spend on a slow suite. The model is scripted.

python -m tests.benchmarks.bench_waiting [SECONDS]

The suite's tests sleep, so that its time does not depend on what else the machine does. Every file of tests
imports the changed module, and each change adds a test to one of them.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.files import commit_all, write
from tests.support.gates import PYTEST
from tests.support.runs import DONE, begin
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.launch import resume

FILES, TESTS_IN_A_FILE = 10, 10
WINDOW = 131_072


def project(folder, seconds):
    pause = seconds / FILES / TESTS_IN_A_FILE
    test = "\n\ndef test_{n}():\n    time.sleep({pause})\n    assert shop.price({n}) == {n}\n"
    tests = "import time\n\nimport shop\n" + "".join(
        test.format(n=n, pause=pause) for n in range(TESTS_IN_A_FILE)
    )
    files = {f"test_{n}.py": tests for n in range(FILES)} | {"shop.py": "def price(n):\n    return n\n"}
    commit_all(write(folder, files))
    return folder


def five_edits(name):
    functions = (f"def {name}_{n}(n):\n    return n + {n}\n\n\ndef price(" for n in range(4))
    test = f"def test_{name}():\n    assert shop.{name}_1(1) == 2\n\n\ndef test_0("
    return [
        *(calls("edit", path="shop.py", old="def price(", new=function) for function in functions),
        calls("edit", path="test_0.py", old="def test_0(", new=test),
        DONE,
    ]


async def timed(run):
    began = time.perf_counter()
    result = await run.play()
    assert result.reason == "verified" and result.applied, result
    return time.perf_counter() - began


async def main(seconds):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TETHER_HOME"] = f"{scratch}/state"
        folder = project(Path(scratch, "shop"), seconds)

        began = time.perf_counter()
        subprocess.run(
            f"{PYTEST} -p no:cacheprovider", shell=True, cwd=folder, check=True, capture_output=True
        )
        suite = time.perf_counter() - began

        first = begin(folder, five_edits("net"), job="change", verify=(PYTEST,), window=WINDOW)
        change = await timed(first)
        model = ScriptedModel(five_edits("gross"), window=WINDOW)
        follow_up = await timed(resume(first.id, nudge="Add the gross price.", model=model))

    print(f"The suite takes {suite:.1f} s. The whole session, as a multiple of that:")
    print(f"  a change of five edits  {change / suite:.2f}")
    print(f"  its follow-up           {follow_up / suite:.2f}")


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]) if sys.argv[1:] else 30))
