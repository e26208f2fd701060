import shutil
import sys

import pytest

from tests.support.gates import (
    BUGGY,
    FIXED,
    PLAIN_TESTS,
    PRICES,
    PYTEST,
    PYTHON,
    TAX,
    TESTS,
    UNITTEST,
    gate_for,
    judged,
    other_python,
    patch,
    states,
)
from tether_tui.core.text import estimate_tokens
from tether_tui.judge.run.line_coverage import trace_line_coverage

HANGS = "def total(prices, rate):\n    while prices:\n        rate += 1\n    return 0\n"


async def test_a_failure_names_the_test_the_assertion_and_both_values(tmp_path):
    result = await gate_for(tmp_path, PRICES, sandbox="auto").baseline()
    (failure,) = result.failures
    assert (result.status, result.passed, result.total, result.failing) == ("red", 1, 2, {TAX})
    assert failure.assertion == "self.assertEqual(total([10, 20], 0.2), 36.0)"
    assert (failure.expected, failure.actual) == ("36.0", "6.0")
    assert [(frame.path, frame.line) for frame in failure.frames] == [("test_prices.py", 8)]
    assert "expected 36.0, got 6.0" in result.feedback


async def test_a_plain_assert_in_a_helper_gives_its_values(tmp_path):
    tests = """\
        import unittest
        from prices import total

        def check(candidate):
            for prices, expected in [([], 0), ([10, 20], 36.0)]:
                assert expected == candidate(
                    prices, 0.2
                )

        class Test(unittest.TestCase):
            def test_it(self):
                check(total)
    """
    (failure,) = (await gate_for(tmp_path, PRICES | {"test_prices.py": tests}).baseline()).failures
    assert failure.assertion == "assert expected == candidate(\n    prices, 0.2\n)"
    assert (failure.expected, failure.actual) == ("36.0", "6.0")
    assert failure.values == {"prices": "[10, 20]", "expected": "36.0"}
    assert [frame.function for frame in failure.frames] == ["test_it", "check"]


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
async def test_a_crash_gives_the_values_in_its_statement(tmp_path, command):
    source = """\
        class Cart:
            def __init__(self, rates):
                self.rates, self.unused = rates, 1

            def __repr__(self):
                return "never shown"

            def rate(self, country, other):
                return self.rates[country] + other.rates[country]

        def total(prices, rate):
            return Cart({"fr": rate}).rate("de", Cart({}))
    """
    result = await gate_for(tmp_path, PRICES | {"prices.py": source}, command).baseline()
    assert result.failures[0].source_values["country"] == "'de'"
    assert "where self.rates = {'fr': 0.2}, country = 'de', other = <Cart>" in result.feedback


async def test_pytest_failures_are_records_and_noise_stays_out_of_the_feedback(tmp_path):
    tests = """\
        import pytest
        from prices import total

        def test_tax():
            assert total([10, 20], 0.2) == 36.0

        @pytest.mark.parametrize("rate", range(30))
        def test_noisy(rate):
            print("noise and more noise " * 300)
            total(None, rate)
    """
    result = await gate_for(tmp_path, PRICES | {"test_prices.py": tests}, PYTEST).baseline()
    assert (result.failures[0].expected, result.failures[0].actual) == ("36.0", "6.0")
    assert result.failures[1].frames[-1].code == "return sum(prices) * rate"
    assert estimate_tokens(result.runs[0].output) > 10_000
    assert estimate_tokens(result.feedback) < 200
    assert "(and 29 more like it)" in result.feedback


@pytest.mark.parametrize(
    ("command", "files", "cause"),
    [
        ("no-such-runner -q", PRICES, "`no-such-runner` does not exist here"),
        (f"{PYTHON} -m no_such_runner", PRICES, "has no no_such_runner"),
        (f"{PYTHON} no_such_file.py", PRICES, "can't open file"),
        (f"{UNITTEST} no_such_tests", PRICES, "finds no tests"),
        (f"{UNITTEST} --no-such-flag", PRICES, "unrecognized arguments"),
        (UNITTEST, {"prices.py": BUGGY}, "finds no tests"),
        (UNITTEST, PRICES | {"test_prices.py": PLAIN_TESTS}, "finds no tests"),
        (PYTEST, {"prices.py": BUGGY}, "finds no tests"),
        (
            UNITTEST,
            PRICES | {"test_prices.py": TESTS.replace("class", "@unittest.skip('')\nclass")},
            "skips every",
        ),
        (f"{UNITTEST} && no-such-linter", PRICES | {"prices.py": FIXED}, "does not exist"),
        ("./check.sh", PRICES | {"check.sh": "exit 1"}, "Permission denied"),
    ],
)
async def test_a_gate_that_cannot_judge_is_broken_with_a_remedy(tmp_path, command, files, cause):
    result = await gate_for(tmp_path, files, command).baseline()
    assert result.status == "broken"
    assert cause in result.feedback
    assert result.remedy and result.runs[0].output


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (UNITTEST, {}),
        (f"{UNITTEST} test_prices", {}),
        (PYTEST, {"conftest.py": "import prices\n"}),
    ],
)
async def test_a_bug_that_stops_the_import_is_red_and_can_be_fixed(tmp_path, command, extra):
    files = PRICES | extra | {"prices.py": "def total(prices, rate)\n    return 0\n"}
    gate = gate_for(tmp_path, files, command, expected_failures=("test_tax",))
    result = await gate.baseline()
    (failure,) = result.failures
    assert (result.status, failure.kind, failure.collection) == ("red", "SyntaxError", True)
    assert (failure.frames[-1].path, failure.frames[-1].line) == ("prices.py", 1)
    assert (await gate.run(patch({"prices.py": FIXED}))).green


async def test_a_module_that_is_yet_to_be_written_is_red(tmp_path):
    result = await gate_for(tmp_path, {"test_prices.py": TESTS}).baseline()
    assert result.status == "red"
    assert "No module named 'prices'" in result.feedback


@pytest.mark.slow
async def test_a_hang_is_red_says_where_it_was_stuck_and_still_has_footprints(tmp_path):
    gate = gate_for(tmp_path, PRICES | {"prices.py": HANGS}, gate_timeout=2)
    result = await gate.baseline()
    (failure,) = result.failures
    assert (result.status, failure.test, failure.kind) == ("red", TAX, "Timeout")
    assert [frame.function for frame in failure.frames] == ["test_tax", "total"]
    assert (await trace_line_coverage(gate)).failing == {TAX: {"prices.py": {2, 3}}}


CRASHES = """
import glob, os, signal

def total(prices, rate):
    (stacks,) = [fd for fd in glob.glob("/proc/self/fd/*") if os.path.realpath(fd).endswith("stacks.txt")]
    while {waits} and not os.path.getsize(stacks):
        pass
    if {waits}:
        with open(stacks, "a") as file:
            print("  File", '"' + __file__ + '", line 293463552 in total', file=file)
    os.kill(os.getpid(), signal.SIGSEGV)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("waits", [True, False])
async def test_a_crash_is_a_hang_only_if_it_comes_as_the_stuck_stack_is_read(tmp_path, waits):
    source = CRASHES.format(waits=waits)
    result = await gate_for(tmp_path, PRICES | {"prices.py": source}, gate_timeout=3).baseline()
    assert result.status == "red"
    assert any(each.kind == "Timeout" for each in result.failures) == waits
    assert all(frame.code for each in result.failures for frame in each.frames)


async def test_footprints_tell_the_lines_of_failing_tests_from_those_of_passing_ones(tmp_path):
    source = "def total(prices, rate):\n    if not prices:\n        return 0\n    return sum(prices) * rate\n"
    line_coverage = await trace_line_coverage(gate_for(tmp_path, PRICES | {"prices.py": source}, PYTEST))
    assert list(line_coverage.failing.values()) == [{"prices.py": {2, 4}}]
    assert list(line_coverage.passing.values()) == [{"prices.py": {2, 3}}]


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("test_tax", "red"),
        ("test_empty", "broken"),
        ("tax", "broken"),
    ],
)
async def test_expected_failures_must_be_red(tmp_path, name, status):
    assert (await gate_for(tmp_path, PRICES, expected_failures=(name,)).baseline()).status == status


async def test_an_unknown_runner_gets_its_exit_code_and_a_trimmed_log(tmp_path):
    script = 'seq 1 5000; grep -q "1 +" prices.py || { echo "error: no tax"; seq 1 5000; exit 9; }'
    gate = gate_for(tmp_path, PRICES, script)
    result = await gate.baseline()
    assert (result.status, result.runs[0].runner) == ("red", "")
    assert "exited 9" in result.feedback and "error: no tax" in result.feedback
    assert estimate_tokens(result.feedback) < 600
    verdict = await judged(gate, patch({"prices.py": FIXED}))
    assert verdict.green
    assert states(verdict)["all ran"] == states(verdict)["canary"] == "not_checked"


async def test_a_failure_hidden_by_a_pipe_is_still_red(tmp_path):
    gate = gate_for(tmp_path, PRICES, f"{UNITTEST} 2>&1 | tail -1")
    result = await gate.run(patch({"prices.py": BUGGY + "# Later.\n"}))
    assert (result.status, result.findings) == ("red", ())


@pytest.mark.parametrize("command", [f"PYTHONPATH=src {UNITTEST}", "make test"])
async def test_the_probe_survives_a_command_that_sets_its_own_python_path(tmp_path, command):
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    makefile = "test:\n\tPYTHONPATH=src python3 -m unittest -q\n"
    files = {"src/prices.py": BUGGY, "test_prices.py": TESTS, "Makefile": makefile}
    result = await gate_for(tmp_path, files, command).run(patch({"src/prices.py": FIXED}))
    assert result.green
    assert states(result)["canary"] == "passed"


async def test_the_projects_own_sitecustomize_still_runs(tmp_path):
    files = PRICES | {"site/sitecustomize.py": "print('customised')\n"}
    result = await gate_for(tmp_path, files, f"PYTHONPATH=site {UNITTEST}").baseline()
    assert "customised" in result.runs[0].output
    assert result.failures[0].values == {} and result.failing == {TAX}


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
async def test_without_the_probe_the_output_is_read_and_the_checks_say_so(tmp_path, runner):
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -B -E -m {runner}"
    gate = gate_for(tmp_path, PRICES, command)
    baseline = await gate.baseline()
    (failure,) = baseline.failures
    assert (baseline.passed, baseline.total) == (1, 2)
    assert failure.test.endswith("test_tax") and "36.0" in failure.assertion
    assert (failure.expected, failure.actual) == ("36.0", "6.0")
    verdict = await judged(gate, patch({"prices.py": FIXED}))
    assert verdict.green
    assert {states(verdict)[name] for name in ("all ran", "canary", "patch coverage")} == {"not_checked"}
    skipping = FIXED.replace(
        "    return", "    if prices:\n        raise __import__('unittest').SkipTest\n    return"
    )
    assert not (await gate.run(patch({"prices.py": skipping}))).green


@pytest.mark.parametrize("version", ["3.7", "3.8", "3.13"])
async def test_other_pythons_run_the_gate(tmp_path, version):
    gate = gate_for(tmp_path, PRICES, f"{other_python(version)} -W error -m unittest -q")
    assert (await gate.baseline()).failing == {TAX}
    result = await gate.run(patch({"prices.py": FIXED}))
    assert result.green
    assert states(result)["canary"] == ("not_checked" if version == "3.7" else "passed")


async def test_a_parameter_that_is_compared_with_a_call_is_the_expected_side(tmp_path):
    tests = """\
        import pytest
        from prices import total

        @pytest.mark.parametrize("gross", [36.0])
        def test_it(gross):
            assert gross == total([10, 20], 0.2)
    """
    (failure,) = (await gate_for(tmp_path, PRICES | {"test_prices.py": tests}, PYTEST).baseline()).failures

    assert (failure.expected, failure.actual) == ("36.0", "6.0")
