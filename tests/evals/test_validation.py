import shutil

import pytest

from tests.support.evals import BUG, FIX, TESTS, double_task
from tether_tui.evals.suite import load_suite
from tether_tui.evals.task import load_task
from tether_tui.evals.validation import validate

BUNDLED = [task for name in ("workshop", "reports") for task in load_suite(name).tasks]


@pytest.mark.parametrize(
    "task",
    [pytest.param(task, id=task.id, marks=[pytest.mark.real] * bool(task.needs_tools)) for task in BUNDLED],
)
@pytest.mark.slow
async def test_each_bundled_task_is_sound(task):
    proof = await validate(task, {})
    if proof.skipped:
        pytest.skip(proof.checks[0].detail)
    assert [check for check in proof.checks if check.state != "passed" or check.detail] == []


@pytest.mark.parametrize(
    ("files", "description", "name", "detail"),
    [
        ({"repo/double.py": FIX}, {}, "starts red", "The tests pass."),
        ({}, {"expected_failures": ["test_triple"]}, "starts red", "test_triple"),
        ({"fix/double.py": BUG + "# Still wrong.\n"}, {}, "fix is green", "1 test red"),
        ({"fix/test_double.py": TESTS.replace("20]", "12]")}, {}, "fix is green", "test_double.py"),
        ({"wrong/right/double.py": FIX}, {}, "wrong/right is red", "The tests pass."),
    ],
)
async def test_what_is_wrong_with_a_task_is_named(tmp_path, files, description, name, detail):
    proof = await validate(load_task(double_task(tmp_path, files, **description)), {})
    assert (proof.sound, proof.checks[-1].name) == (False, name)
    assert detail in proof.checks[-1].detail


async def test_a_missing_fix_is_said_not_to_have_been_checked(tmp_path):
    shutil.rmtree(double_task(tmp_path) / "fix")
    proof = await validate(load_task(tmp_path), {})
    assert (proof.sound, proof.checks[-1].state) == (True, "not_checked")
