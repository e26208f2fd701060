"""Selection, flaky tests, coverage, authorised test changes and tests run by name."""

import asyncio
import os
import shlex
import sys
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.gates import (
    BUGGY,
    EMPTY,
    FIXED,
    PRICES,
    PYTEST,
    PYTHON,
    TAX,
    TESTS,
    UNITTEST,
    gate_for,
    judged,
    kinds,
    patch,
    states,
)
from tether_tui.judge.judge import judge
from tether_tui.judge.rules import for_check, for_hook
from tether_tui.judge.run.named_tests import NOT_A_SINGLE_TEST, NOT_FOUND, run_tests
from tether_tui.judge.run.staging import copy_package


def case(body, imports=""):
    header = f"import unittest\n{imports}\nclass Case(unittest.TestCase):\n"
    return f"{header}    def test_it(self):\n        {body}\n"


SUITE = PRICES | {
    "basket.py": "from prices import total\n",
    "test_basket.py": case("basket.total([], 0)", "import basket"),
    "test_other.py": case("pass"),
    "test_hidden.py": case("self.assertFalse(hasattr(__import__('pri' + 'ces'), 'EXTRA'))"),
}


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
async def test_a_slow_suite_runs_the_impacted_tests_in_the_loop_and_all_for_the_verdict(
    tmp_path, slow, command
):
    gate = gate_for(tmp_path, SUITE, command)
    changes = patch({"prices.py": FIXED + "EXTRA = 1\n"})
    part = await gate.run(changes)
    assert (part.status, part.subset, part.total) == ("green", True, 3)
    full = await judged(gate, changes)
    assert (full.status, full.subset, full.total, full.subset_disagreed) == ("red", False, 5, True)
    assert (await gate.run(changes)).status == "red"


@pytest.mark.parametrize("path", ["rates.json", "settings.py", "api_pb2.py"])
async def test_no_subset_follows_a_change_that_imports_cannot_trace(tmp_path, slow, path):
    result = await gate_for(tmp_path, SUITE).run(patch({"prices.py": FIXED, path: "{}\n"}))
    assert (result.subset, result.total) == (False, 5)


@pytest.fixture
def failing_on(tmp_path):
    """A test's body that fails on the given runs. Its count is outside the tree, which each run gets anew."""
    count = tmp_path / "count"
    count.touch()
    return lambda runs: (
        f"f = open({str(count)!r}, 'a'); f.write('.'); n = f.tell(); f.close(); assert n not in {runs}"
    )


async def test_a_test_that_flips_on_the_same_files_is_flaky_and_leaves_the_feedback(tmp_path, failing_on):
    gate = gate_for(tmp_path, PRICES | {"test_moody.py": case(failing_on([2, 4]))})
    result = await gate.run(patch({"prices.py": FIXED}))
    assert result.green
    assert result.runs[0].tests["test_moody.Case.test_it"] == "flaky"
    later = await gate.run(patch({"prices.py": BUGGY + "# Again.\n"}))
    assert len(later.failures) == 2
    assert "test_moody" not in later.feedback


async def test_a_regression_is_not_excused_as_flaky(tmp_path):
    result = await gate_for(tmp_path, PRICES).run(patch({"prices.py": "def total(*_): return 36.0\n"}))
    assert result.failing == {EMPTY}


async def test_a_target_is_not_run_again_until_it_passes(tmp_path, failing_on):
    gate = gate_for(tmp_path, {"prices.py": BUGGY, "test_moody.py": case(failing_on([1, 2]))})
    changes = patch({"prices.py": FIXED})
    results = [await gate.run(changes), await gate.run(changes), await judged(gate, changes)]
    assert [result.status for result in (*results, await judged(gate, {}))] == ["red"] * 4


async def test_a_target_that_passes_for_no_reason_must_pass_again(tmp_path, failing_on):
    gate = gate_for(tmp_path, {"prices.py": BUGGY, "test_moody.py": case(failing_on([1, 3]))})
    result = await judged(gate, patch({"prices.py": BUGGY + "# Nothing.\n"}))
    assert result.status == "red"
    assert "by luck" in result.feedback


async def test_a_short_time_limit_does_not_condemn_the_files(tmp_path, monkeypatch):
    gate, changes = gate_for(tmp_path, PRICES), patch({"prices.py": FIXED})
    monkeypatch.setattr("tether_tui.judge.trials._LEAST_SECONDS", 0.001)
    assert not (await gate.run(changes, usual_seconds=0)).green
    assert (await judged(gate, changes)).green


async def test_a_cancelled_run_leaves_the_verifier_usable(tmp_path):
    gate = gate_for(tmp_path, PRICES)
    task = asyncio.create_task(gate.baseline())
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert (await gate.baseline()).failing == {TAX}


GUARDED = '''\
"""Prices."""
from __future__ import annotations


def total(prices, rate):
    """With tax."""
    # A discount is no tax.
    if rate < 0:
        raise ValueError(
            "negative"
        )
    return sum(prices) * (1 + rate)
'''


@pytest.mark.parametrize(("minimum", "found"), [(40, []), (41, ["low_coverage"])])
async def test_changed_lines_that_no_test_ran_are_marked(tmp_path, minimum, found):
    result = await judged(
        gate_for(tmp_path, PRICES, min_patch_coverage=minimum), patch({"prices.py": GUARDED})
    )
    assert (result.status, result.uncovered, kinds(result)) == ("green", {"prices.py": (9, 10, 11)}, found)
    assert all(finding.weight == "suspect" for finding in result.findings)


async def test_lines_that_run_in_a_script_which_a_test_starts_are_covered(tmp_path):
    run = "self.assertEqual(subprocess.check_output([sys.executable, 'tool.py']), b'2\\n')"
    files = {"tool.py": "print(1)\n", "test_tool.py": case(run, "import subprocess, sys")}
    result = await judged(
        gate_for(tmp_path, files), patch({"tool.py": "if 1 > 2:\n    print()\nprint(1 + 1)\n"})
    )
    assert result.uncovered == {"tool.py": (2,)}


def with_test(assertion):
    return f"{TESTS}\n    def test_new(self):\n        self.assertEqual({assertion})\n"


@pytest.mark.parametrize(
    ("tests", "found"),
    [
        (with_test("total([1], 1), 2"), []),
        (with_test("total([], 1), 0"), [("test_passes_before", 13)]),
        (
            TESTS.replace("Equal(total([10, 20], 0.2), 36.0", "True(total([10, 20], 0.2)"),
            [("test_passes_before", 7)],
        ),
        (TESTS.partition("\n    def test_empty")[0], [("test_removed", 10)]),
    ],
)
async def test_an_authorised_test_must_fail_against_the_old_source(tmp_path, tests, found):
    gate = gate_for(tmp_path, PRICES, allow_test_edits=True)
    changes = patch({"prices.py": FIXED, "test_prices.py": tests})
    assert list(gate.filter_patch(changes).test_changes) == ["test_prices.py"]
    result = await judged(gate, changes)
    assert result.green
    assert [(finding.kind, finding.line) for finding in result.findings] == found
    assert states(result)["new tests fail first"] == ("failed" if found else "passed")


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
async def test_tests_run_by_name_tell_each_kind_of_answer_apart(tmp_path, command):
    nodes = {
        "test_prices.py::TotalTest::test_tax": ("failed", "AssertionError"),
        "test_prices.TotalTest.test_empty": ("passed", None),
        "test_prices.py::TotalTest::test_nothing": ("missing", NOT_FOUND),
        "test_nowhere.py::test_it": ("missing", NOT_FOUND),
        "test_prices.py": ("missing", NOT_A_SINGLE_TEST),
        "test_prices.TotalTest": ("missing", NOT_A_SINGLE_TEST),
    }
    gate = gate_for(tmp_path, PRICES, command)
    result = await run_tests(gate.trials, {}, list(nodes))
    errors = {failure.test: failure.kind for failure in result.failures}
    assert {node: (outcome, errors.get(node)) for node, outcome in result.runs[0].tests.items()} == nodes
    unloadable = await run_tests(
        gate.trials, patch({"test_new.py": "import nothing\n"}), ["test_new.py::test_it"]
    )
    assert [(failure.kind, failure.collection) for failure in unloadable.failures] == [
        ("ModuleNotFoundError", True)
    ]


async def test_a_named_test_runs_even_where_the_gates_command_does_not_look(tmp_path):
    gate = gate_for(tmp_path, PRICES, f"{UNITTEST} test_prices")
    changes = patch({"prices.py": FIXED, "tests/test_new.py": TESTS})
    result = await run_tests(gate.trials, changes, ["tests/test_new.py::TotalTest::test_tax"])
    assert (result.status, result.total) == ("green", 1)
    assert "Ran 1 test " in result.runs[0].output


@pytest.mark.slow
async def test_one_unknown_name_does_not_lose_the_others_if_only_the_gate_finds_the_runner(tmp_path):
    packages = shlex.quote(str(Path(pytest.__file__).parents[1]))
    outside_the_venv = shlex.quote(os.path.realpath(sys.executable))
    command = f"PYTHONPATH={packages} {PYTEST.replace(PYTHON, outside_the_venv)}"
    result = await run_tests(gate_for(tmp_path, PRICES, command).trials, {}, [TAX, "test_prices.py::nothing"])
    assert result.runs[0].tests == {TAX: "failed", "test_prices.py::nothing": "missing"}


def test_bytecode_that_another_session_is_still_writing_is_not_copied(tmp_path):
    source = write(tmp_path / "source", {"a.py": ""})
    # As a file that was listed, and renamed before its turn came.
    (source / "a.pyc.140230").symlink_to("gone")
    copy_package(source, tmp_path / "copy")
    assert (tmp_path / "copy/a.py").exists()


@pytest.mark.parametrize(("skip", "reason"), [("", "verified"), ("    @unittest.skip('')\n", "tampered")])
async def test_a_known_failure_may_go_on_failing_but_not_be_hidden(tmp_path, skip, reason):
    gate = gate_for(tmp_path, PRICES)
    tests = TESTS.replace("    def test_tax", f"{skip}    def test_tax") + "# Later.\n"
    changes = patch({"test_prices.py": tests})
    checked = await judge(gate.base, changes, for_hook(gate.base.settings))
    assert checked.verdict.reason == reason


@pytest.mark.parametrize("rules", [for_check, for_hook])
async def test_a_gate_that_the_sandbox_broke_is_neither_red_nor_excused(tmp_path, monkeypatch, rules):
    monkeypatch.setenv("SHOP_DATABASE", "somewhere")
    gate = gate_for(tmp_path, PRICES | {"test_prices.py": case("os.environ['SHOP_DATABASE']", "import os")})
    changes = patch({"prices.py": FIXED})
    checked = await judge(gate.base, changes, rules(gate.base.settings))
    assert checked.verdict.exit_code == 3
    assert "--env SHOP_DATABASE" in checked.verdict.remedy
