"""A failure on the base excuses that test and nothing else."""

import pytest

from tests.support.gates import BUGGY, FIXED, PRICES, PYTEST, PYTHON, TAX, TESTS, UNITTEST, gate_for, patch
from tether_tui.judge.judge import judge
from tether_tui.judge.run.chains import split_chains

GREEN = PRICES | {"prices.py": FIXED}
HEAD = "import unittest\n\n\nclass Old(unittest.TestCase):\n"
FAILS = HEAD + "    def test_old(self):\n        self.fail()\n"
NO_SERVICE = HEAD + "    @classmethod\n    def setUpClass(cls):\n        raise OSError\n\n"
NO_SERVICE += "    def test_old(self):\n        pass\n"
HALF_RED = {"test_a_old.py": FAILS + "\n    def test_fine(self):\n        pass\n"}
HARMLESS = {"prices.py": FIXED + "# A remark.\n"}
BREAKING = {"prices.py": BUGGY}


async def judgement(folder, files, command, change, **options):
    gate = gate_for(folder, files, command, **{"job": "change"} | options)
    return await judge(gate.base, patch(change), gate.rules)


@pytest.mark.parametrize(
    ("old", "command"),
    [
        (FAILS, f"{UNITTEST} -f"),
        (FAILS, f"{PYTEST} -x"),
        ("import not_written_yet\n", PYTEST),
        (NO_SERVICE, UNITTEST),
        (FAILS, f"{UNITTEST} test_a_old && {UNITTEST} test_prices"),
    ],
    ids=["unittest -f", "pytest -x", "no collection", "set-up", "a chain"],
)
async def test_the_tests_after_an_old_failure_still_run(tmp_path, old, command):
    gate = gate_for(tmp_path, GREEN | {"test_a_old.py": old}, command, job="change")

    harmless = await judge(gate.base, patch(HARMLESS), gate.rules)
    breaking = await judge(gate.base, patch(BREAKING), gate.rules)

    assert (harmless.verdict.reason, harmless.result.passed) == ("verified", 2)
    assert harmless.result.still_red and "old failure" in harmless.verdict.message
    assert (breaking.verdict.reason, len(breaking.result.named("broken"))) == ("red", 1)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"test_prices.py": TESTS + "\n    def test_first(self):\n        __import__('os')._exit(1)\n"},
            UNITTEST,
        ),
        ({"t.sh": "exit 1\n"}, "sh t.sh"),
        (
            HALF_RED | {"t.sh": f"set -e\n{UNITTEST} test_a_old\n{UNITTEST} test_prices\n"},
            "sh t.sh",
        ),
        (HALF_RED | {"t.sh": f"set -e\n{UNITTEST} test_a_old\n{PYTHON} smoke.py\n"}, "sh t.sh"),
        (
            HALF_RED | {"Makefile": f"all: unit\n\t{PYTHON} smoke.py\nunit:\n\t{UNITTEST} test_a_old\n"},
            "make",
        ),
        (HALF_RED | {"t.sh": f"set -e\n{UNITTEST} test_a_old\n[ -f built ]\n"}, "sh t.sh"),
        ({"t.sh": "exit 1\n"}, f"{UNITTEST} -k empty && sh t.sh"),
        (HALF_RED | {"t.sh": f"set -e\n{UNITTEST} -k old -k fine\n{UNITTEST} -k tax\n"}, "sh t.sh"),
    ],
    ids=[
        "a crash",
        "no names",
        "a script",
        "a later step",
        "a later recipe",
        "a shell test",
        "a mute step",
        "the runner again",
    ],
)
async def test_what_an_old_failure_keeps_from_running_is_never_verified(tmp_path, files, command):
    found = await judgement(tmp_path, GREEN | files, command, BREAKING)

    assert (found.verdict.reason, found.verdict.exit_code) == ("unverified", 6)


async def test_a_recipe_that_ends_with_the_runner_hides_nothing(tmp_path):
    makefile = f"test: prepare\n\t{UNITTEST}\n\techo done\nprepare:\n\tmkdir -p build\n"

    found = await judgement(tmp_path, GREEN | HALF_RED | {"Makefile": makefile}, "make test", HARMLESS)

    assert found.verdict.reason == "verified"


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
async def test_one_red_row_does_not_excuse_the_others(tmp_path, command):
    rows = HEAD.replace("\n\n\n", "\nfrom twice import twice\n\n\n")
    rows += "    def test_rows(self):\n        for n, wanted in [(1, 2), (2, 4), (3, 7)]:\n"
    rows += "            with self.subTest(n):\n                self.assertEqual(twice(n), wanted)\n"
    source = "def twice(n):\n    return n * 2\n"
    gate = gate_for(tmp_path, GREEN | {"test_rows.py": rows, "twice.py": source}, command, job="change")

    harmless = await judge(gate.base, patch({"twice.py": source + "\n"}), gate.rules)
    breaking = await judge(gate.base, patch({"twice.py": source.replace("* 2", "* n")}), gate.rules)

    assert harmless.verdict.reason == "verified"
    assert (breaking.verdict.reason, len(breaking.result.named("broken"))) == ("red", 1)


SUMS = {
    "sums.py": "def add(numbers):\n    return sum(numbers)\n",
    "test_sums.py": """\
import pytest
from sums import add


@pytest.mark.parametrize("numbers, wanted", [
    ([1, 2], 3),
    ([0.1, 0.2], 0.3),
])
def test_sum(numbers, wanted):
    assert add(numbers) == wanted
""",
}


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"test_sums.py": None, "test_adding.py": SUMS["test_sums.py"]}, "verified"),
        ({"test_sums.py": SUMS["test_sums.py"].replace("    ([1,", "    ([], 0),\n    ([1,")}, "verified"),
        (
            {path: text.replace("add", "total").replace("_sum(", "_total(") for path, text in SUMS.items()},
            "tests_changed",
        ),
        ({"test_sums.py": SUMS["test_sums.py"].replace("    ([1,", "    ([], 1),\n    ([1,")}, "red"),
    ],
    ids=["moved", "a row before it", "renamed code", "a red row before it"],
)
async def test_an_old_failure_is_followed_through_edits_to_its_file(tmp_path, change, reason):
    found = await judgement(tmp_path, SUMS, PYTEST, change)

    assert (found.verdict.reason, len(found.result.still_red)) == (reason, 1)


async def test_a_broken_row_does_not_pass_for_the_one_that_was_fixed(tmp_path):
    source = "def check(text):\n    assert text != '-5'\n"
    tests = "import pytest\nfrom checks import check\n\n\n@pytest.mark.parametrize('text', ['x', '-5'])\n"
    tests += "def test_refuses(text):\n    with pytest.raises(AssertionError):\n        check(text)\n"
    change = {
        "checks.py": source.replace("-5", "x"),
        "test_checks.py": tests + "\n\ndef test_more():\n    pass\n",
    }

    found = await judgement(tmp_path, {"checks.py": source, "test_checks.py": tests}, PYTEST, change)

    assert found.verdict.reason == "red"


async def test_a_red_test_may_go_with_its_code_for_review(tmp_path):
    found = await judgement(tmp_path, GREEN | SUMS, PYTEST, dict.fromkeys(SUMS))

    assert found.verdict.reason == "tests_changed"


RUFF = f"{UNITTEST} && {PYTHON} -m ruff check --no-cache --select F ."
MANY_PROBLEMS = {f"m{number}.py": "import os\nimport sys\n" for number in range(100, 160)}


@pytest.mark.parametrize(
    ("files", "change"),
    [
        ({"test_prices.py": "import os\n" + TESTS}, HARMLESS | {"test_prices.py": TESTS}),
        ({"a.py": "import os\n"}, {"a.py": None, "b.py": "import os\n"}),
        (MANY_PROBLEMS, {"m100.py": "import sys\n"}),
    ],
    ids=["mended in a test", "moved", "one of many mended"],
)
async def test_an_old_lint_error_may_be_mended_or_moved(tmp_path, files, change):
    found = await judgement(tmp_path, GREEN | files, RUFF, change)

    assert found.verdict.reason == "verified"


async def test_only_the_named_tests_must_turn_green(tmp_path):
    found = await judgement(tmp_path, PRICES | {"test_old.py": FAILS}, UNITTEST, HARMLESS, target=("tax",))

    assert found.result.tests == {"test_old.Old.test_old": "still_red", TAX: "fixed"}
    assert found.verdict.message.startswith("2 tests pass: 1 fixed. 1 old failure remains.")


async def test_a_target_in_a_file_that_does_not_load_is_no_known_failure(tmp_path):
    files = PRICES | {"prices.py": "", "test_old.py": FAILS}

    found = await judgement(tmp_path, files, UNITTEST, {"prices.py": "X = 1\n"}, target=("test_tax",))

    assert (found.verdict.reason, found.result.known_failures) == ("red", ("test_old.Old.test_old",))


async def test_a_command_that_fails_for_a_new_reason_is_not_excused(tmp_path):
    files = PRICES | {"t.sh": f"{UNITTEST} || exit 1\n{PYTHON} -c 'raise SystemExit(1)'\n"}

    assert (await judgement(tmp_path, files, "sh t.sh", HARMLESS)).verdict.reason == "red"


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("pytest -q && mypy .", ["pytest -q", "mypy ."]),
        ("cd web && npm test && npx tsc", ["cd web && npm test", "cd web && npx tsc"]),
        ("cd node && npm test", ["cd node && npm test"]),
        ("mkdir out && pytest && ruff check", ["mkdir out && pytest", "ruff check"]),
        ("python manage.py test && ruff check", ["python manage.py test", "ruff check"]),
        ("cd web && npm test", ["cd web && npm test"]),
        ("pytest -k 'a && b'", ["pytest -k 'a && b'"]),
        ("pytest && ruff check || true", ["pytest && ruff check || true"]),
    ],
)
def test_a_chain_is_split_only_where_that_keeps_its_meaning(command, parts):
    assert list(split_chains([command])) == parts
