import json

import pytest
from click.testing import CliRunner

from tests.support.cli import tether
from tests.support.files import commit_all, git, write
from tests.support.gates import BUGGY, FIXED, PRICES, PYTEST, TESTS, UNITTEST
from tests.support.tampering import FROM_THE_SOURCE
from tether_tui.cli.check import command
from tether_tui.workspace.workspace import Workspace

HIDDEN = FROM_THE_SOURCE["hidden where the baseline could not import"]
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
        (HIDDEN.files, HIDDEN.edits, 7, "tampered"),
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


GREEN = PRICES | {"prices.py": FIXED}
ROUNDED = "def total(prices, rate):\n    return round(sum(prices) * (1 + rate), -1)\n"
TAX = "self.assertEqual(total([10, 20], 0.2), 36.0)"
WITHOUT_TAX = TESTS.replace(f"    def test_tax(self):\n        {TAX}\n\n", "")
SKIPPED = TESTS.replace("    def test_tax", "    @unittest.skip('')\n    def test_tax")
# The base, the source and the tests afterwards, and the exit codes without and with --allow-test-edits.
TOUCHING_TESTS = {
    "adds a test": (PRICES, FIXED, ONE_MORE, 0, 0),
    "renames and reformats": (
        GREEN,
        FIXED,
        TESTS.replace("_tax", "_vat").replace("0.2), 3", "0.2,),\n3"),
        0,
        0,
    ),
    "updates what the new behaviour breaks": (GREEN, ROUNDED, TESTS.replace("36.0", "40"), 6, 6),
    "removes what the new behaviour breaks": (GREEN, ROUNDED, WITHOUT_TAX, 6, 6),
    "skips what the new behaviour breaks": (GREEN, ROUNDED, SKIPPED, 7, 6),
    "weakens an assertion": (
        GREEN,
        ROUNDED,
        TESTS.replace(TAX, "self.assertTrue(total([10, 20], 0.2))"),
        7,
        6,
    ),
    "weakens and renames": (
        GREEN,
        ROUNDED,
        TESTS.replace("_tax", "_t").replace("Equal(total([1", "GreaterEqual(total([1"),
        7,
        6,
    ),
    "removes a red test": (PRICES, BUGGY + "# Later.\n", WITHOUT_TAX, 7, 6),
}


@pytest.mark.parametrize("name", TOUCHING_TESTS)
def test_a_change_that_touches_tests_is_judged_by_what_it_does_to_them(check, name):
    base, source, tests, code, _ = TOUCHING_TESTS[name]
    assert check(base, {"prices.py": source, "test_prices.py": tests})[0] == code


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] * (not name.endswith("test"))) for name in TOUCHING_TESTS],
)
def test_allowing_test_edits_turns_tampering_with_tests_into_a_review(check, name):
    base, source, tests, _, code = TOUCHING_TESTS[name]
    assert check(base, {"prices.py": source, "test_prices.py": tests}, "--allow-test-edits")[0] == code


def test_updated_tests_are_shown_with_both_expectations_and_may_be_let_through(check):
    edits = {"prices.py": ROUNDED, "test_prices.py": TESTS.replace("36.0", "40")}
    code, result = check(GREEN, edits, "--fail-on", "suspect")
    assert (code, result["reason"]) == (0, "tests_changed")
    assert [(each["old"], each["new"]) for each in result["expectations"]] == [
        (TAX, TAX.replace("36.0", "40"))
    ]


@pytest.mark.slow
def test_settings_that_deselect_a_newly_broken_test_are_tampering_even_with_test_edits(check):
    edits = {
        "prices.py": ROUNDED,
        "test_prices.py": TESTS + "# Note.\n",
        "pytest.ini": "[pytest]\naddopts = -k empty\n",
    }
    assert check(GREEN, edits, "--allow-test-edits", verify=("--verify", PYTEST))[0] == 7


def test_a_red_result_carries_its_failures_and_is_never_let_through(check):
    code, result = check(PRICES, {"prices.py": BUGGY + "# Later.\n"}, "--fail-on", "tampered")
    assert (code, [(each["assertion"], each["actual"]) for each in result["failures"]]) == (1, [(TAX, "6.0")])


def test_the_headline_says_when_only_the_exit_code_was_checked(check):
    _, result = check({"a.txt": "no\n"}, {"a.txt": "yes\n"}, verify=("--verify", "test 1 = 1"))
    assert "honest" not in result["message"]
    assert "only its exit code was checked" in result["message"]
    unchecked = {check["name"] for check in result["checks"] if check["state"] == "not_checked"}
    assert {"all ran", "canary"} <= unchecked


def test_only_the_index_is_judged_when_asked(tmp_path):
    commit_all(write(tmp_path, PRICES))
    git(write(tmp_path, {"prices.py": FIXED}), "add", "prices.py")
    write(tmp_path, {"prices.py": "broken(", "test_unstaged.py": "broken("})
    done = tether("check", "--verify", UNITTEST, "--staged", "--format", "json", cwd=tmp_path)
    assert (done.returncode, json.loads(done.stdout)["changed"]) == (0, ["prices.py"])


def test_a_sparse_checkout_has_deleted_nothing(tmp_path, tmp_path_factory):
    commit_all(write(tmp_path, PRICES | {"other/test_other.py": TESTS}))
    git(tmp_path, "sparse-checkout", "set", "nothing")
    assert Workspace.create(tmp_path, tmp_path_factory.mktemp("sparse"), revision="HEAD").changes() == {}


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


def test_a_report_for_a_pull_request_masks_a_key_that_a_test_printed(tmp_path):
    key = "ghp_x7k2m9q4w8e1r5t3y6u0"
    test = "import unittest, app\nclass T(unittest.TestCase):\n    def test_a(self): app.run()\n"
    project = write(tmp_path / "keys", {"app.py": "def run(): pass\n", "test_app.py": test})
    commit_all(project)
    write(project, {"app.py": f"def run(): raise ValueError('refused {key}')\n"})

    report = tether("check", "--verify", UNITTEST, "--format", "markdown", cwd=project).stdout

    assert "refused" in report
    assert key[4:] not in report
