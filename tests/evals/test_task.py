import codecs
import json

import pytest

from tests.support.files import write
from tests.support.gates import PYTHON
from tether_tui.core.chat import ModelInfo
from tether_tui.core.errors import TetherError
from tether_tui.core.limits import work_limits
from tether_tui.evals.task import DEFAULT_PROMPT, load_task


def task_with(folder, description):
    text = description if isinstance(description, bytes) else json.dumps(description)
    return load_task(write(folder, {"repo/code.py": "", "task.json": text}))


def test_a_folder_with_only_a_repo_is_a_task_named_after_it(tmp_path):
    task = load_task(write(tmp_path / "04-mine", {"repo/code.py": ""}))
    assert (task.id, task.prompt, task.verify) == ("04-mine", DEFAULT_PROMPT, (f"{PYTHON} -m pytest -q",))
    assert task.fix is None


@pytest.mark.parametrize(
    ("written", "command"),
    [
        (["-m", "pytest", "-k", "a or b"], f"{PYTHON} -m pytest -k 'a or b'"),
        (" -m unittest", f"{PYTHON} -m unittest"),
        (["node", "--test"], "node --test"),
        (["make test"], "make test"),
        ("make && make test", "make && make test"),
        (None, f"{PYTHON} -m pytest -q"),
    ],
)
def test_the_test_command_is_a_list_or_a_string(tmp_path, written, command):
    assert task_with(tmp_path, {"test_command": written}).verify == (command,)


def test_a_task_has_ten_steps_and_is_never_applied(tmp_path):
    task = task_with(tmp_path, {"gate_timeout": 3})
    settings = task.settings({"apply": True})
    steps = work_limits(task.job(), settings, ModelInfo("large", window=131_072)).steps
    assert (steps, settings.apply, settings.gate_timeout) == (10, False, 3)
    assert task.settings({"max_steps": 2, "gate_timeout": 9}).gate_timeout == 9


def test_a_container_uses_its_own_python(tmp_path):
    assert task_with(tmp_path, {}).settings({"sandbox": "podman"}).verify == ("python3 -m pytest -q",)


def test_a_bug_report_has_a_test_written_unless_one_is_given(tmp_path):
    task = task_with(tmp_path, {"write_test": True})
    assert task.settings({}).write_test
    assert not task.settings({"frozen_check": "k3v9x2"}).write_test


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    text = '{\r\n"Task-ID": 7,\r\n"Expected Failures": "test_é",\r\n"author": "me"}'
    write(tmp_path, {"Repo/code.py": "", "Task.JSON": codecs.BOM_UTF8 + text.encode()})
    task = load_task(tmp_path)
    assert (task.id, task.expected_failures) == ("7", ("test_é",))
    assert (task.repo / "code.py").exists()


@pytest.mark.parametrize(
    ("description", "complaint"),
    [
        (b'{\n"prompt": oops}', "at line 2"),
        (b"\n", "is empty"),
        (b"[]", "not a JSON object"),
        ({"test_command": 3}, "a list of words"),
        ({"gate_timeout": -1}, "above 0"),
        ({"expected_failure": ["x"]}, "Did you mean 'expected_failures'"),
    ],
)
def test_a_bad_description_is_refused_with_its_cause(tmp_path, description, complaint):
    with pytest.raises(TetherError, match=complaint):
        task_with(tmp_path, description)


def test_a_folder_with_no_repo_is_refused(tmp_path):
    with pytest.raises(TetherError, match="no repo/"):
        load_task(tmp_path)
