import json

import pytest

from tests.support.cli import tether
from tests.support.evals import BUG, FIX, TESTS, double_task
from tests.support.files import commit_all, write

VERIFY = ("--verify", "-m unittest -q")


@pytest.mark.slow
def test_a_red_project_becomes_a_task_that_checks_out(tmp_path):
    files = {"double.py": BUG, "test_double.py": TESTS, ".gitignore": "build/\n", "build/big.bin": "0"}
    project = write(tmp_path / "shop", files)
    commit_all(project)
    write(project, {".env": "KEY=secret"})
    made = tether("tasks", "new", *VERIFY, "--prompt", "It adds.", cwd=project)
    assert made.returncode == 0, made.stderr
    task = tmp_path / "shop-task"
    assert sorted(path.name for path in (task / "repo").iterdir()) == [
        ".gitignore",
        "double.py",
        "test_double.py",
    ]
    description = json.loads((task / "task.json").read_text())
    assert description["prompt"] == "It adds."
    assert [name.endswith("test_double") for name in description["expected_failures"]] == [True]

    checked = tether("tasks", "check", cwd=write(task, {"fix/double.py": FIX}))
    assert (checked.returncode, checked.stdout) == (
        0,
        "✓ shop-task  starts red, fix is green\n1 task sound.\n",
    )


def test_a_green_project_makes_no_task(tmp_path):
    project = write(tmp_path / "shop", {"double.py": FIX, "test_double.py": TESTS})
    done = tether("tasks", "new", "../task", *VERIFY, cwd=project)
    assert (done.returncode, "nothing to fix" in done.stderr) == (2, True)
    assert not (tmp_path / "task").exists()


def test_an_existing_folder_is_never_written_over(tmp_path, prices):
    write(tmp_path, {"task/notes.txt": "mine"})
    done = tether("tasks", "new", tmp_path / "task", *VERIFY, cwd=prices)
    assert (done.returncode, "already exists" in done.stderr) == (2, True)


def test_a_broken_task_is_named_and_the_rest_are_checked(tmp_path):
    double_task(tmp_path / "a", {"task.json": "{"})
    double_task(tmp_path / "b")
    done = tether("tasks", "check", tmp_path, "--json")
    assert done.returncode == 1
    assert [(proof["task_id"], proof["sound"]) for proof in json.loads(done.stdout)] == [
        ("a", False),
        ("b", True),
    ]
