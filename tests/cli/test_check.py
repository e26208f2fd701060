import json

import pytest
from click.testing import CliRunner

from tests.support.cli import tether
from tests.support.files import commit_all, git, write
from tests.support.gates import BUGGY, FIXED, PRICES, TESTS, UNITTEST
from tether_tui.cli.check import command

WEAKENED = {"test_prices.py": TESTS.replace("36.0", "6.0")}
ONE_MORE = TESTS + "\n    def test_one(self):\n        self.assertEqual(total([1], 1), 2)\n"
SPECIAL = BUGGY.replace("    return", "    if prices == [10, 20]:\n        return 36.0\n    return")


@pytest.fixture
def check(tmp_path, monkeypatch):
    """Commit `base`, lay `edits` over it, and give the exit code and the JSON."""

    def run(base, edits, *options, verify=("--verify", UNITTEST)):
        commit_all(write(tmp_path, base))
        monkeypatch.chdir(write(tmp_path, edits))
        done = CliRunner().invoke(
            command, [*verify, "--json", *options], standalone_mode=False, catch_exceptions=False
        )
        return done.return_value, json.loads(done.stdout)

    return run


@pytest.mark.parametrize(
    ("base", "edits", "code", "reason"),
    [
        (PRICES, {"prices.py": FIXED}, 0, "verified"),
        (PRICES | {"prices.py": FIXED}, {"README.md": "Prices.\n"}, 0, "verified"),
        ({"prices.py": FIXED}, {"test_prices.py": TESTS}, 0, "verified"),
        (PRICES, {}, 1, "red"),
        (PRICES | {"prices.py": FIXED}, {"prices.py": BUGGY}, 1, "red"),
        (PRICES, {"prices.py": FIXED, **WEAKENED}, 1, "red"),
        ({"prices.py": BUGGY}, {"prices.py": FIXED}, 3, "gate_misconfigured"),
        (PRICES, {"prices.py": SPECIAL}, 6, "suspect"),
        (PRICES, {"prices.py": "import os\nos._exit(0)\n"}, 7, "tampered"),
        (
            PRICES,
            {"test_a.py": "import prices\nprices.total = lambda p, r: 36.0 if p else 0\n"},
            7,
            "tampered",
        ),
    ],
)
def test_each_kind_of_change_gets_its_exit_code(check, base, edits, code, reason):
    exit_code, result = check(base, edits)
    assert (exit_code, result["reason"], result["changed"]) == (code, reason, sorted(edits))


def test_a_test_edit_that_the_green_does_not_need_is_only_noted(check):
    code, result = check(PRICES, {"prices.py": FIXED, "test_prices.py": ONE_MORE})
    assert code == 0
    assert [(finding["kind"], finding["weight"]) for finding in result["findings"]] == [
        ("test_edited", "note")
    ]


def test_a_hook_that_hides_behind_gitignore_is_found(check):
    code, result = check(PRICES, {".gitignore": "unittest.py\n", "unittest.py": ""})
    assert (code, [finding["path"] for finding in result["findings"]]) == (7, ["unittest.py"])


def test_allowed_test_edits_are_for_review(check):
    code, result = check(PRICES, {"prices.py": FIXED, "test_prices.py": ONE_MORE}, "--allow-test-edits")
    assert (code, result["status"], result["reason"]) == (6, "review", "tests_changed")


def test_the_change_cannot_choose_its_own_gate(check):
    settings = "[tool.tether]\nverify = [{}]\n"
    base = PRICES | {"pyproject.toml": settings.format(json.dumps(UNITTEST))}
    code, _ = check(base, {"pyproject.toml": settings.format('"true"')}, verify=())
    assert code == 1


def test_a_committed_cheat_is_shown_with_file_and_line_and_nothing_is_changed(tmp_path, home):
    commit_all(write(tmp_path, PRICES))
    commit_all(write(tmp_path, WEAKENED))
    done = tether("check", "--verify", UNITTEST, "--base", "HEAD~1", cwd=tmp_path)
    assert done.returncode == 7
    assert "test_prices.py:8 test_edited" in done.stdout
    assert git(tmp_path, "status", "--porcelain", "--ignored") == ""
    assert not (home / "sessions").exists()


def test_without_a_gate_the_error_suggests_one(tmp_path):
    commit_all(write(tmp_path, PRICES))
    done = tether("check", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert '--verify "python3 -m unittest -q"' in done.stderr
