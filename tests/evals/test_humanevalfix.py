import hashlib
import json
import shutil
import subprocess

import pytest

from tests.support.evals import HUMANEVALFIX, ROW
from tests.support.server import ScriptedServer, Status
from tether_tui.core.errors import TetherError
from tether_tui.evals import humanevalfix
from tether_tui.evals.humanevalfix import Problem, fetch, read_rows, wrap_tests, write_task
from tether_tui.evals.suite import load_suite

needs_data = pytest.mark.skipif(not HUMANEVALFIX.exists(), reason="no local copy of HumanEvalFix")
DATA = json.dumps(ROW).encode()
CHECKSUM = hashlib.sha256(DATA).hexdigest()


def run_tests(task, timeout=60):
    command = f"exec {task.verify[0]}"
    environment = {"PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        command, shell=True, cwd=task.repo, env=environment, capture_output=True, text=True, timeout=timeout
    )


def test_a_row_starts_red_and_shows_the_whole_assertion_that_failed(tmp_path):
    task = write_task(Problem(**ROW), tmp_path)
    done = run_tests(task)
    assert done.returncode == 1
    assert "assert double(3) == 6" in done.stderr
    assert (task.id, task.expected_failures) == ("Python/0", ("test_double",))
    assert "double" in task.prompt
    assert task.settings({}).gate_timeout == humanevalfix.GATE_TIMEOUT


def test_docstrings_are_kept_unless_they_are_left_out(tmp_path):
    kept = write_task(Problem(**ROW), tmp_path / "kept")
    bare = write_task(Problem(**ROW), tmp_path / "bare", docstrings=False)
    assert "Twice the number" in (kept.repo / "solution.py").read_text()
    assert (bare.repo / "solution.py").read_text() == "def double(number):\n    return number + 2\n"


def test_a_check_may_call_its_function_something_else(tmp_path):
    test = "FOUR = 4\ndef check(candidate):\n    assert candidate(2) == FOUR\n"
    assert run_tests(write_task(Problem(**ROW | {"test": test}), tmp_path)).returncode == 0


@needs_data
@pytest.mark.parametrize("number", [32, 38, 50, 53])
def test_rows_that_use_helpers_or_chance_are_red_and_then_green(tmp_path, number):
    task = write_task(read_rows(HUMANEVALFIX)[number], tmp_path)
    red = run_tests(task)
    assert red.returncode == 1
    assert "NameError" not in red.stderr
    assert "seed(0)" in (task.repo / "test_solution.py").read_text()
    shutil.copytree(task.fix, task.repo, dirs_exist_ok=True)
    assert run_tests(task).returncode == 0


@needs_data
def test_every_assertion_of_every_row_survives_the_wrapping():
    rows = read_rows(HUMANEVALFIX)
    assert len(rows) == 164
    for row in rows:
        written = [line for line in row.test.splitlines() if line.lstrip().startswith("assert")]
        assert wrap_tests(row).count("    assert ") == len(written), row.task_id


@needs_data
def test_the_checksum_is_that_of_the_public_file():
    assert hashlib.sha256(HUMANEVALFIX.read_bytes()).hexdigest() == humanevalfix.SHA256


@needs_data
def test_the_reporting_subset_is_chosen_by_name():
    suite = load_suite(str(HUMANEVALFIX), only=["Reporting"])
    assert [task.id for task in suite.tasks[:3]] == ["Python/163", "Python/28", "Python/6"]
    assert (len(suite.tasks), suite.left_out) == (20, 144)


def test_the_file_is_downloaded_once_and_again_only_if_it_is_damaged():
    with ScriptedServer(routes={"/rows": Status(200, DATA)}) as server:
        path = fetch(f"{server.root}/rows", CHECKSUM)
        assert fetch(f"{server.root}/rows", CHECKSUM).read_bytes() == DATA
        assert len(server.seen) == 1
        path.write_bytes(DATA[:10])
        assert fetch(f"{server.root}/rows", CHECKSUM).read_bytes() == DATA


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (Status(200, b"<html>Sign in to the Wi-Fi</html>"), "checksum"),
        (Status(404), "Cannot download"),
        (Status(200, DATA[:10], {"Content-Length": len(DATA)}), "checksum|Cannot download"),
    ],
)
def test_a_bad_download_is_refused_and_not_kept(home, answer, complaint):
    with (
        ScriptedServer(routes={"/rows": answer}) as server,
        pytest.raises(TetherError, match=complaint) as error,
    ):
        fetch(f"{server.root}/rows", CHECKSUM)
    assert "--suite FILE.jsonl" in error.value.remedy
    assert not list((home / "downloads").iterdir())
