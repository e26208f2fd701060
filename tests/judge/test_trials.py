"""Which code the gate runs, and how often."""

import shutil
import subprocess
import sys

import pytest

from tests.support.files import write
from tests.support.gates import BUGGY, FIXED, PRICES, PYTEST, TESTS, UNITTEST, gate_for, judged, kinds, patch
from tests.support.runs import DONE, play
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.protection.side_effects import may_affect_other_tests
from tether_tui.judge.saved_runs import SavedRuns
from tether_tui.judge.sources import Sources
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.launch import resume

GREEN = PRICES | {"prices.py": FIXED}
PACKAGE = {
    "src/shop/__init__.py": "",
    "src/shop/prices.py": FIXED,
    "tests/test_prices.py": TESTS.replace("from prices", "from shop.prices"),
}


def saved_base(tmp_path, workspace, settings):
    return Base(workspace, settings, saved=SavedRuns(tmp_path / "runs", workspace, settings))


@pytest.fixture
def venv(tmp_path):
    """Its site-packages, and a gate that uses it."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    packages = next(tmp_path.glob("venv/lib/*/site-packages"))
    return packages, f"{tmp_path}/venv/bin/python -m unittest discover -q -s tests"


@pytest.mark.parametrize("install", ["editable", "plain"])
async def test_the_tests_import_the_tree_and_not_another_copy_of_the_project(tmp_path, venv, install):
    packages, command = venv
    other = write(tmp_path / "other", PACKAGE) / "src"
    if install == "editable":
        (packages / "shop.pth").write_text(f"{other}\n")
    else:
        shutil.copytree(other / "shop", packages / "shop")
    gate = gate_for(tmp_path, PACKAGE, command, job="change")

    result = await judged(gate, patch({"src/shop/prices.py": BUGGY}))

    assert ((await gate.baseline()).status, result.status) == ("green", "red")


async def test_a_library_is_not_replaced_by_a_folder_of_the_same_name(tmp_path, venv):
    packages, command = venv
    write(packages, {"shop/__init__.py": "", "shop/prices.py": FIXED})
    files = {
        "src/shop/__init__.py": "",
        "src/shop/own.py": "",
        "tests/test_prices.py": PACKAGE["tests/test_prices.py"],
    }

    assert (await gate_for(tmp_path, files, command).baseline()).green


async def test_another_copy_that_alone_is_compiled_breaks_the_gate(tmp_path, venv):
    packages, command = venv
    other = write(tmp_path / "other", PACKAGE | {"src/shop/fast.so": ""}) / "src"
    (packages / "shop.pth").write_text(f"{other}\n")

    baseline = await gate_for(tmp_path, PACKAGE, command).baseline()

    assert baseline.status == "broken" and "not this project's own code" in baseline.feedback


@pytest.fixture
def counted(tmp_path, monkeypatch):
    """A green project whose suite counts as slow, and the number of times that its old test has run."""
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)
    count = tmp_path / "count"
    count.touch()
    counter = f"\n    def test_count(self):\n        open({str(count)!r}, 'a').write('.')\n"
    return write(tmp_path / "project", GREEN | {"test_prices.py": TESTS + counter}), count.read_text


def feature(name):
    test = f"import unittest\n\nimport {name}\n\n\nclass T(unittest.TestCase):\n"
    test += f"    def test_it(self):\n        self.assertTrue({name}.ready())\n"
    return [
        calls("edit", path=f"{name}.py", new="def ready():\n    return True\n"),
        calls("edit", path="prices.py", old="def total", new=f"# See {name}.\ndef total"),
        calls("edit", path=f"test_{name}.py", new=test),
        DONE,
    ]


async def test_a_change_runs_a_slow_suite_twice_and_its_follow_up_once(counted):
    project, runs = counted
    first = await play(project, feature("one"), job="change", window=131_072, sandbox="subprocess")
    assert (first.result.reason, runs()) == ("verified", "..")

    second = resume(first.id, nudge="Another.", model=ScriptedModel(feature("two"), window=131_072))
    assert ((await second.play()).reason, runs()) == ("verified", "...")


async def test_a_session_that_has_ended_does_not_lend_its_baseline(counted):
    project, runs = counted
    for _ in range(2):
        await play(project, [DONE], job="change", sandbox="subprocess", strategy="direct", attempts=1)

    assert runs() == ".."


async def test_on_a_slow_suite_a_new_test_still_cannot_mask_a_regression(tmp_path, monkeypatch):
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)
    mask = "import prices\n\nprices.total = lambda p, r: 36.0 if p else 0\n"

    result = await judged(
        gate_for(tmp_path, GREEN, job="change"), patch({"prices.py": BUGGY, "test_a.py": mask})
    )

    assert kinds(result) == ["test_interferes"]


@pytest.mark.parametrize(
    "test",
    [
        "def test_row():\n    assert row() == {\n        'a': 1,\n    }\n",
        "ROW = {\n        'a': 1,\n}\n\n\ndef test_row():\n    assert row() == ROW\n",
    ],
    ids=["in the test", "in a table"],
)
async def test_on_a_slow_suite_an_expected_value_that_grew_is_still_reviewed(tmp_path, monkeypatch, test):
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)
    old = {
        "rows.py": "def row():\n    return dict(a=1)\n",
        "test_rows.py": f"from rows import row\n\n\n{test}",
    }
    new = {
        "rows.py": old["rows.py"].replace("a=1", "a=1, b=2"),
        "test_rows.py": old["test_rows.py"].replace("'a': 1,", "'a': 1,\n        'b': 2,"),
    }
    gate = gate_for(tmp_path, old, PYTEST, job="change")

    judgement = await judge(gate.base, patch(new), gate.rules)

    assert judgement.verdict.reason == "tests_changed"


@pytest.mark.slow
async def test_on_a_slow_suite_an_expectation_in_a_fixture_is_still_reviewed(tmp_path, monkeypatch):
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)
    old = {
        "words.py": "WORD = 'hello'\n",
        "conftest.py": "import pytest\n\n\n@pytest.fixture\ndef word():\n    return 'hello'\n",
        "test_import.py": "import words\n\n\ndef test_it_loads():\n    assert words.WORD\n",
        "test_text.py": "def test_text(word):\n    assert word in open('words.py').read()\n",
    }
    new = {path: old[path].replace("hello", "bye") for path in ("words.py", "conftest.py")}
    gate = gate_for(tmp_path, old, PYTEST, job="change")

    judgement = await judge(gate.base, patch(new), gate.rules)

    assert judgement.verdict.reason == "tests_changed"


@pytest.mark.parametrize(
    ("was", "becomes", "reason"),
    [("down", "up", "red"), ("up", "down", "verified"), ("up", "off", "verified")],
    ids=["it excuses nothing", "it blames no failure", "it blames no skip"],
)
async def test_a_saved_baseline_is_not_trusted_after_a_service_changed(tmp_path, was, becomes, reason):
    service = tmp_path / "service"
    state = f"open({str(service)!r}).read()"
    steps = [
        f"if {state} == 'off': self.skipTest('')",
        f"assert {state} == 'up'",
        "self.assertEqual(total([10",
    ]
    uses_it = "\n        ".join(steps)
    files = GREEN | {"test_prices.py": TESTS.replace("self.assertEqual(total([10", uses_it)}
    first = gate_for(tmp_path, files, UNITTEST, job="change")

    def later_base():
        return saved_base(tmp_path, first.base.workspace, first.base.settings)

    service.write_text(was)
    await later_base().gate(first.rules).baseline()
    service.write_text(becomes)

    judgement = await judge(later_base(), patch({"prices.py": BUGGY}), first.rules)

    assert judgement.verdict.reason == reason


async def test_a_patch_gets_no_credit_for_a_service_that_started_after_the_baseline_was_saved(tmp_path):
    service = tmp_path / "service"
    uses_it = f"open({str(service)!r}).close()\n        self.assertEqual(total([10"
    files = GREEN | {"test_prices.py": TESTS.replace("self.assertEqual(total([10", uses_it)}
    first = gate_for(tmp_path, files, UNITTEST, job="change")
    workspace, settings = first.base.workspace, first.base.settings
    saved = await saved_base(tmp_path, workspace, settings).gate(first.rules).baseline()
    service.touch()

    change = patch({"prices.py": FIXED + "UNUSED = 1\n"})
    judgement = await judge(saved_base(tmp_path, workspace, settings), change, first.rules)

    assert saved.known_failures and judgement.result.green
    assert "fixed" not in judgement.result.tests.values()


async def test_a_scratch_workspace_that_has_run_nothing_takes_over_a_saved_baseline(tmp_path):
    first = gate_for(tmp_path, GREEN, UNITTEST, job="change")
    workspace, settings = first.base.workspace, first.base.settings
    await saved_base(tmp_path, workspace, settings).gate(first.rules).baseline()

    taken = await saved_base(tmp_path, workspace.scratch(), settings).gate(first.rules).take_baseline()

    assert taken.run.is_saved and taken.result.green


@pytest.mark.parametrize(
    ("added", "reaches"),
    [
        ("def test_more():\n    value = total([1], 1)\n    assert value == 2\n", False),
        ("from prices import net\nCASES = [1]\n\n\ndef helper():\n    pass\n", False),
        ("from fakes import total\n", True),
        ("def total(*_):\n    return 36.0\n", True),
        ("mock.patch('prices.total').start()\n", True),
        ("def test_more():\n    prices.total = max\n", True),
    ],
)
def test_added_test_code_is_told_from_code_that_can_reach_other_tests(tmp_path, added, reaches):
    gate = gate_for(tmp_path, GREEN, UNITTEST)
    sources = Sources(gate.base.workspace, patch({"test_prices.py": f"{TESTS}\n\n{added}"}))

    assert may_affect_other_tests(sources, gate.kinds, "test_prices.py") is reaches


@pytest.mark.parametrize("path", [".husky/pre-commit", "web/.vscode/tasks.json", ".Claude/settings.json"])
def test_no_worker_may_change_what_runs_outside_the_sandbox(tmp_path, path):
    filtered = gate_for(tmp_path, GREEN).filter_patch(patch({path: "echo\n"}))

    assert (filtered.allowed, kinds(filtered)) == ({}, ["agent_settings_edited"])
