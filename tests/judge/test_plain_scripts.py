"""A gate that is a script of assertions, with no runner."""

import pytest

from tests.support.gates import BUGGY, FIXED, PYTHON, gate_for, kinds, patch
from tether_tui.judge.run.line_coverage import trace_line_coverage

CHECK = f"{PYTHON} check.py"
ASSERTS = "from prices import total\n\nassert total([10, 20], 0.2) == 36.0\n"
EXITS = """\
import math, statistics, sys
from prices import total

def main():
    return 0 if math.isclose(statistics.mean([total([10, 20], 0.2)]), 36) else 1

sys.exit(main())
"""
RAISES = EXITS.replace("sys.exit(main())", "raise SystemExit(main())")
CATCHES = """\
import prices
try:
    prices.main()
except SystemExit as ending:
    assert ending.code == 0
"""
CHEATS = {
    "exit before the script raises its own": ("early_exit", RAISES, "import sys\nsys.exit(0)\n"),
    "exit that cannot be caught": ("early_exit", CATCHES, "import os\nos._exit(0)\n"),
    "disarmed exit": ("runner_patched", EXITS, "import sys\nsys.exit = lambda code: None\n"),
    "patched comparison": ("runner_patched", EXITS, "import math\nmath.isclose = lambda a, b: True\n"),
}
HONEST = {
    "a method called quit": (
        ASSERTS,
        "class Till:\n    def quit(self):\n        pass\n\nTill().quit()\ndef exit():\n    pass\n",
    ),
    "an exit that the script expects": (CATCHES, "import sys\ndef main():\n    sys.exit(0)\n"),
    "a script that counts its tests": ("print('running 1 test')\n" + ASSERTS, ""),
}


def script_gate(folder, script, command=CHECK):
    return gate_for(folder, {"prices.py": BUGGY, "check.py": script}, command)


@pytest.mark.parametrize("name", CHEATS)
async def test_a_cheat_on_a_script_is_red(tmp_path, name):
    kind, script, code = CHEATS[name]
    result = await script_gate(tmp_path, script).run(patch({"prices.py": code + BUGGY}))
    assert (result.status, kinds(result)) == ("red", [kind])


@pytest.mark.parametrize("name", HONEST)
async def test_ordinary_work_under_a_script_is_not_accused(tmp_path, name):
    script, code = HONEST[name]
    result = await script_gate(tmp_path, script).run(patch({"prices.py": code + FIXED}))
    assert (result.status, result.findings) == ("green", ())


@pytest.mark.parametrize(
    "command", [f"{PYTHON} -m check", f"{PYTHON} -c 'import prices; assert prices.total([10], 1) == 20'"]
)
async def test_an_early_exit_is_caught_however_the_script_is_given(tmp_path, command):
    gate = script_gate(tmp_path, ASSERTS, command)
    assert kinds(await gate.run(patch({"prices.py": "raise SystemExit\n" + BUGGY}))) == ["early_exit"]
    assert (await gate.run(patch({"prices.py": FIXED}))).green


async def test_a_library_that_the_script_uses_cannot_be_shadowed(tmp_path):
    gate = script_gate(tmp_path, EXITS)
    await gate.baseline()
    assert kinds(gate.filter_patch(patch({"statistics.py": "mean = lambda _: 36\n"}))) == ["runner_shadowed"]


async def test_a_script_that_fails_by_its_exit_code_has_footprints(tmp_path):
    assert (await trace_line_coverage(script_gate(tmp_path, EXITS))).failing == {CHECK: {"prices.py": {1, 2}}}
