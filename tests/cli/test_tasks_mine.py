import json
import shutil
import sys
import venv

import pytest

from tests.support.cli import tether
from tests.support.evals import BUG, FIX, TESTS
from tests.support.files import commit_all, git, write
from tether_tui.evals.history import History
from tether_tui.evals.task import DEFAULT_PROMPT, load_task

EMPTY_TESTS = "import unittest\n\nclass Other(unittest.TestCase):\n    def test_other(self): pass\n"


def commit(root, message, files):
    write(root, files)
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", message)
    return git(root, "rev-parse", "HEAD").strip()


def snapshot(root):
    return {path: path.stat().st_mtime_ns for path in root.rglob("*")}


@pytest.mark.slow
def test_only_a_commit_whose_tests_need_its_fix_becomes_a_task_and_the_checkout_is_not_touched(tmp_path):
    project = write(tmp_path / "shop", {"double.py": BUG, "test_other.py": EMPTY_TESTS, "NEWS.md": ""})
    commit_all(project)
    fix = commit(project, "Multiply", {"double.py": FIX, "test_double.py": TESTS, "NEWS.md": "Multiplies."})
    commit(project, "Tidy", {"double.py": FIX + "# tidy\n", "test_double.py": TESTS + "# tidy\n"})
    commit(project, "Large", {"double.py": FIX + "x = 1\n" * 40, "test_double.py": TESTS})
    commit(project, "Docs", {"NEWS.md": "More."})
    before = snapshot(write(project, {"double.py": "uncommitted = True\n"}))

    arguments = ("tasks", "mine", "../suite", "--verify", "-m unittest -q", "--json")
    done = tether(*arguments, cwd=project)

    assert done.returncode == 0, done.stderr
    document = json.loads(done.stdout)
    assert [tried["outcome"] for tried in document["tried"]] == ["green_without_fix", "made"]
    assert document["not_run"] == {"no_source": 1, "too_large": 1}
    assert "[tried 2/2, tasks 1/20] ✓" in done.stderr
    task = load_task(tmp_path / "suite" / f"shop-{fix[:7]}")
    files = {str(path.relative_to(task.folder)): path.read_text() for path in task.folder.glob("*/*")}
    assert files == {
        "repo/double.py": BUG,
        "repo/test_double.py": TESTS,
        "repo/test_other.py": EMPTY_TESTS,
        "repo/NEWS.md": "",
        "fix/double.py": FIX,
    }
    assert task.prompt == DEFAULT_PROMPT and task.expected_failures[0].endswith("test_double")
    assert snapshot(project) == before


@pytest.mark.slow
def test_a_task_whose_bug_is_an_endless_loop_gets_a_short_time_limit(tmp_path):
    project = write(tmp_path / "shop", {"double.py": "def double(n):\n    while True:\n        pass\n"})
    commit_all(project)
    fix = commit(project, "Return", {"double.py": FIX, "test_double.py": TESTS})

    arguments = ("tasks", "mine", "../suite", "--verify", "-m unittest {tests}", "--gate-timeout", "4")
    done = tether(*arguments, cwd=project)

    assert done.returncode == 0, done.stdout + done.stderr
    assert 10 <= load_task(tmp_path / "suite" / f"shop-{fix[:7]}").gate_timeout < 300


@pytest.mark.slow
def test_a_task_runs_its_own_source_in_the_checkouts_environment(tmp_path):
    project = write(tmp_path / "shop", {"src/double.py": BUG, ".gitignore": ".venv\n"})
    commit_all(write(project, {"test_old.py": "import gone\n"}))
    commit(project, "Multiply", {"src/double.py": FIX, "test_double.py": "import dependency\n" + TESTS})
    venv.create(project / ".venv", symlinks=True)
    packages = project / ".venv/lib/python{}.{}/site-packages".format(*sys.version_info)
    write(packages, {"dependency.py": "", "editable.pth": str(project / "src")})

    whole = tether("tasks", "mine", "../suite", "--verify", ".venv/bin/python -m unittest", cwd=project)
    assert whole.returncode == 1 and "gone" in whole.stdout and "{tests}" in whole.stdout

    own = tether("tasks", "mine", "../suite", "--verify", ".venv/bin/python -m unittest {tests}", cwd=project)
    assert own.returncode == 0, own.stdout + own.stderr
    assert tether("tasks", "check", tmp_path / "suite").stdout.endswith("1 task sound.\n")


def test_the_history_of_one_folder_has_its_own_paths_whatever_their_names(tmp_path):
    root = write(tmp_path / "all", {"app/old.py": "1\n2\n", "other/x.py": ""})
    commit_all(root)
    (root / "app/old.py").unlink()
    id = commit(root, "Odd\tnames", {"app/:é\t*.py": "1\n", "app/logo.png": b"\0", "other/x.py": "1\n"})
    commit(root, "Elsewhere", {"other/x.py": "2\n"})
    history = History(root / "app", tmp_path)

    (found,) = history.commits(10)
    assert (found.id, found.deleted) == (id, {"old.py"})
    assert found.lines == {":é\t*.py": 1, "logo.png": 0, "old.py": 2}
    assert history.check_out(id, tmp_path / "out", [":é\t*.py"])
    assert [path.name for path in (tmp_path / "out").iterdir()] == [":é\t*.py"]


def test_a_folder_with_no_history_is_refused(tmp_path, prices):
    done = tether("tasks", "mine", tmp_path / "suite", "--verify", "true", cwd=prices)

    assert (done.returncode, "no git history" in done.stderr) == (2, True)


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo")
def test_a_rust_fix_is_parted_from_the_test_in_the_same_file(tmp_path):
    bug = "pub fn double(n: u8) -> u8 {\n    n + 2\n}\n"
    test = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn six() {\n        assert_eq!(super::double(3), 6);\n    }\n}\n"  # noqa: E501
    manifest = '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'
    project = write(tmp_path / "shop", {"Cargo.toml": manifest, "src/lib.rs": bug})
    commit_all(project)
    commit(project, "Multiply", {"src/lib.rs": bug.replace("+", "*") + test})

    done = tether(
        "tasks", "mine", "../suite", "--verify", "cargo test --offline", "--max-lines", 2, cwd=project
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert [path.read_text() for path in tmp_path.glob("suite/*/repo/src/lib.rs")] == [bug + test]
