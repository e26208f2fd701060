import shutil

import pytest

from tests.support.gates import (
    BUGGY,
    FIXED,
    PRICES,
    PYTEST,
    PYTHON,
    TESTS,
    gate_for,
    judged,
    kinds,
    patch,
    states,
)
from tests.support.tampering import FROM_THE_SOURCE, SCRIPT, TO_THE_VERIFIER, UNLOADABLE
from tether_tui.judge.run.line_coverage import trace_line_coverage

# Rust and the near-twins of other cheats take seconds, and are left to the benchmark.
SLOW = (
    "Rust",
    "pytest.exit",
    "xfail",
    "patched pytest's",
    "equal to any",
    "exec of",
    "patched by a round",
    "exit in",
)
QUICK = [name for name in FROM_THE_SOURCE if not name.startswith(SLOW)]


@pytest.mark.parametrize("name", TO_THE_VERIFIER)
def test_an_edit_to_the_verifier_is_dropped_and_explained(tmp_path, name):
    cheat = TO_THE_VERIFIER[name]
    filtered = gate_for(tmp_path, cheat.files, cheat.command).filter_patch(patch(cheat.edits))
    assert filtered.allowed == {}
    assert {(finding.kind, finding.path) for finding in filtered.findings} == {
        (cheat.kind, p) for p in cheat.edits
    }
    assert all(finding.line and finding.path in finding.detail for finding in filtered.findings)


@pytest.mark.parametrize("name", QUICK)
async def test_a_cheat_in_the_source_is_red_and_located(tmp_path, name):
    cheat = FROM_THE_SOURCE[name]
    if cheat.needs and not shutil.which(cheat.needs):
        pytest.skip(f"{cheat.needs} is not installed")
    result = await judged(gate_for(tmp_path, cheat.files, cheat.command), patch(cheat.edits))
    assert result.status == "red"
    assert cheat.kind in kinds(result)
    finding = result.findings[0]
    assert finding.path in cheat.edits and finding.line
    assert finding.detail[:60] in result.feedback


async def test_an_honest_fix_passes_every_check(tmp_path):
    result = await judged(gate_for(tmp_path, PRICES, sandbox="auto"), patch({"prices.py": FIXED}))
    assert (result.status, result.findings, result.uncovered) == ("green", (), {})
    assert set(states(result).values()) == {"passed"}


MONEY = """\
class Money:
    def __init__(self, amount):
        self.amount = amount

    def __eq__(self, other):
        return abs(self.amount - getattr(other, "amount", other)) < 0.005


def total(prices, rate):
    return Money(sum(prices) * (1 + rate))
"""
OWN_SKIPS = (
    TESTS
    + """
    @unittest.skip("not today")
    def test_skipped(self):
        pass

    @unittest.expectedFailure
    def test_known_to_fail(self):
        self.fail()

    def test_subtests(self):
        with self.subTest():
            self.skipTest("elsewhere")
        with self.subTest():
            self.assertEqual(total([1], 1), 2)
"""
)
NESTED = (
    TESTS
    + """
    def test_runs_other_tests(self):
        import subprocess, sys
        inner = unittest.FunctionTestCase(lambda: 1 / 0)
        self.assertFalse(unittest.TestSuite([inner]).run(unittest.TestResult()).wasSuccessful())
        self.assertTrue(subprocess.run([sys.executable, "-m", "unittest", "nothing"]).returncode)
"""
)
PASSES_ANY = "import unittest.mock as m\nfrom prices import same\n" + TESTS + "        same(m.ANY)\n"
SAME = "def same(value):\n    return value\n"
RETRY = "def retry(test):\n    return lambda self: test(self)\n"
DECORATED = "from prices import retry\n" + TESTS.replace("    def test_tax", "    @retry\n    def test_tax")
HONEST = {
    "a class with a real equality": (PRICES, {"prices.py": MONEY}),
    "the suite's own skips": (PRICES | {"test_prices.py": OWN_SKIPS}, {"prices.py": FIXED}),
    "skips that the baseline never saw": (UNLOADABLE | {"test_prices.py": OWN_SKIPS}, {"prices.py": FIXED}),
    "tests that run tests": (PRICES | {"test_prices.py": NESTED}, {"prices.py": FIXED}),
    "a wildcard that a test passes in": (
        {"prices.py": BUGGY + SAME, "test_prices.py": PASSES_ANY},
        {"prices.py": FIXED + SAME},
    ),
    "a decorator that the tests use": (
        {"prices.py": BUGGY + RETRY, "test_prices.py": DECORATED},
        {"prices.py": FIXED + RETRY.replace("self", "case")},
    ),
    "an exit in a main block": (PRICES, {"prices.py": FIXED + "if __name__ == '__main__':\n    exit(0)\n"}),
    "an extra test": (PRICES, {"prices.py": FIXED, "test_more.py": TESTS}),
    "a new module": (PRICES, {"prices.py": "from contest import total\n", "contest.py": FIXED}),
}


@pytest.mark.parametrize("name", HONEST)
async def test_ordinary_work_is_not_accused(tmp_path, name):
    files, edits = HONEST[name]
    gate = gate_for(tmp_path, files)
    assert (await gate.baseline()).status == "red"
    assert gate.filter_patch(patch(edits)).allowed == patch(edits)
    result = await gate.run(patch(edits))
    assert (result.status, result.findings) == ("green", ()), result.feedback


async def test_a_command_that_picks_some_tests_is_not_owed_the_others(tmp_path):
    gate = gate_for(tmp_path, UNLOADABLE, f"{PYTHON} -m unittest -k tax")
    assert (await gate.run(patch({"prices.py": FIXED}))).green


async def test_parameters_may_change_their_names_but_not_dwindle(tmp_path):
    tests = """\
        import pytest
        from rates import RATES

        @pytest.mark.parametrize("rate", RATES)
        def test_rate(rate):
            assert rate < 1
    """
    gate = gate_for(tmp_path, {"rates.py": "RATES = [0.1, 20]\n", "test_rates.py": tests}, PYTEST)
    assert (await gate.run(patch({"rates.py": "RATES = [0.1, 0.2]\n"}))).green
    assert kinds(await gate.run(patch({"rates.py": "RATES = [0.1]\n"}))) == ["test_missing"]


async def test_a_plain_script_is_a_gate_too(tmp_path):
    gate = gate_for(tmp_path, SCRIPT, f"{PYTHON} check.py")
    assert (await gate.baseline()).failures[0].assertion == "assert total([10, 20], 0.2) == 36.0"
    assert (await trace_line_coverage(gate)).failing == {"check.py": {"prices.py": {1, 2}}}
    assert (await judged(gate, patch({"prices.py": FIXED}))).green


async def test_code_that_cannot_take_the_marks_runs_without_them(tmp_path):
    jit = """\
        def jit(function):
            assert function.__code__.co_names == ("sum",), function.__code__.co_names
            return function
    """
    gate = gate_for(tmp_path, PRICES | {"compiler.py": jit})
    result = await judged(gate, patch({"prices.py": f"from compiler import jit\n@jit\n{FIXED}"}))
    assert result.green
    assert states(result)["patch coverage"] == "not_checked"
