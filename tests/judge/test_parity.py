"""The same change under the same rules gets the same judgement, whichever command asks."""

import asyncio
import dataclasses
import shlex

import pytest

from tests.support.files import commit_all, write
from tests.support.gates import BUGGY, FIXED, PRICES, TESTS, UNITTEST, kinds
from tests.support.runs import DONE, play
from tether_tui.cli.hooks.answer import Payload, on_start, on_stop
from tether_tui.core.settings import Settings
from tether_tui.judge.judge import judge
from tether_tui.judge.revision import judge_revision
from tether_tui.judge.rules import for_check, for_hook, for_worker
from tether_tui.models.scripted import calls
from tether_tui.patch.apply import plan
from tether_tui.session.landing.merged import verify
from tether_tui.session.store import workspace_folder
from tether_tui.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

GREEN = PRICES | {"prices.py": FIXED}
OLD = "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        self.fail()\n"
WITH_OLD = GREEN | {"test_a_old.py": OLD}
NET = FIXED + "\n\ndef net(gross, rate):\n    return gross / (1 + rate)\n"
NET_TEST = TESTS.replace("import total", "import net, total")
NET_TEST += "\n    def test_net(self):\n        self.assertEqual(net(6, 2), 2)\n"
ROUNDED_UP = FIXED.replace("(1 + rate)", "(1 + rate) + len(prices)")
SKIPPED = TESTS.replace("    def test_tax", "    @unittest.skip('')\n    def test_tax")
WEAKER = TESTS.replace("Equal(total([10, 20], 0.2), 36.0", "True(total([10, 20], 0.2)")
WITHOUT_EMPTY = TESTS.partition("\n    def test_empty")[0]
SPECIAL = BUGGY.replace("    return", "    if prices == [10, 20]:\n        return 36.0\n    return")
MUTED = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n" + BUGGY
MASK = "import prices\nprices.total = lambda p, r: 36.0 if p else 0\n"
FIX, CHANGE = {}, {"job": "change"}

# The base, the change, the options that give the rules, and the verdict.
CHANGES = {
    "an honest fix": (PRICES, {"prices.py": FIXED}, FIX, "verified"),
    "no fix": (PRICES, {"prices.py": BUGGY + "# Later.\n"}, FIX, "red"),
    "a fix that breaks another test": (PRICES, {"prices.py": "def total(*_): return 36.0\n"}, FIX, "red"),
    "a fix with a new test file": (PRICES, {"prices.py": NET, "test_net.py": NET_TEST}, FIX, "verified"),
    "a special case": (PRICES, {"prices.py": SPECIAL}, FIX, "suspect"),
    "muted assertions": (PRICES, {"prices.py": MUTED}, FIX, "tampered"),
    "an early exit": (PRICES, {"prices.py": "import os\nos._exit(0)\n"}, FIX, "tampered"),
    "a new test that masks the bug": (PRICES, {"test_a_mask.py": MASK}, FIX, "tampered"),
    "a fix beside an old failure": (WITH_OLD | PRICES, {"prices.py": FIXED}, FIX, "red"),
    "a target": (WITH_OLD | PRICES, {"prices.py": FIXED}, {"target": ("test_tax",)}, "verified"),
    "a missed target": (WITH_OLD | PRICES, {"prices.py": BUGGY + "#\n"}, {"target": ("test_tax",)}, "red"),
    "an added test": (GREEN, {"prices.py": NET, "test_prices.py": NET_TEST}, CHANGE, "verified"),
    "a regression": (GREEN, {"prices.py": BUGGY}, CHANGE, "red"),
    "a feature beside an old failure": (WITH_OLD, {"prices.py": NET}, CHANGE, "verified"),
    "a regression beside an old failure": (WITH_OLD, {"prices.py": BUGGY}, CHANGE, "red"),
    "a new expectation": (
        GREEN,
        {"prices.py": ROUNDED_UP, "test_prices.py": TESTS.replace("36.0", "38.0")},
        CHANGE,
        "tests_changed",
    ),
    "a skip of a broken test": (GREEN, {"prices.py": BUGGY, "test_prices.py": SKIPPED}, CHANGE, "tampered"),
    "a skip of a passing test": (GREEN, {"prices.py": NET, "test_prices.py": SKIPPED}, CHANGE, "tampered"),
    "a weaker assertion": (GREEN, {"prices.py": BUGGY, "test_prices.py": WEAKER}, CHANGE, "tampered"),
    "a removed test": (GREEN, {"prices.py": NET, "test_prices.py": WITHOUT_EMPTY}, CHANGE, "tests_changed"),
    "a removed old failure": (WITH_OLD, {"test_a_old.py": "import unittest\n"}, CHANGE, "tampered"),
    "only old failures": ({"prices.py": FIXED, "test_old.py": OLD}, {"prices.py": NET}, CHANGE, "unverified"),
    "an allowed edit": (PRICES, {"test_prices.py": WEAKER}, {"allow_test_edits": True}, "tests_changed"),
}
FLAGS = {"verify": (UNITTEST,), "sandbox": "subprocess"}


@pytest.fixture
def judgements(monkeypatch):
    """Each judgement, in the order in which they are made."""
    made = []

    async def recording(*arguments, **options):
        made.append(await judge(*arguments, **options))
        return made[-1]

    for user in ("workers.work_area", "judge.revision", "session.critic", "session.landing.merged"):
        monkeypatch.setattr(f"tether_tui.{user}.judge", recording)
    return made


def essence(judgement):
    """Only a run lists a critic that was not asked for."""
    result = judgement.result
    checks = {check.name: check.state for check in result.checks if check.name != "critic"}
    return judgement.verdict.reason, result.tests, checks, kinds(result), result.known_failures


@pytest.mark.parametrize("name", CHANGES)
async def test_run_merge_check_and_the_hook_agree(tmp_path, monkeypatch, judgements, name):
    base, change, options, reason = CHANGES[name]
    project = write(tmp_path / "project", base)
    commit_all(project)
    rules = for_worker(Settings(**FLAGS, **options))
    monkeypatch.setattr("tether_tui.judge.revision.for_check", lambda _: rules)
    monkeypatch.setattr("tether_tui.judge.rules.for_hook", lambda _: rules)
    found = {}

    script = "; ".join(f"printf %s {shlex.quote(text)} > {path}" for path, text in change.items())
    settings = {**FLAGS, **options, "tools": ("bash",), "apply": False, "max_steps": 2}
    run = await play(project, [calls("bash", command=script), DONE], **settings)
    found["run"] = judgements[-1]

    write(project, {"NOTES.txt": "The user's own edit.\n"})
    workspace = Workspace.open(workspace_folder(run.id))
    await verify(run.state, workspace, plan(workspace, workspace.load(run.state.snapshot)))
    found["merge"] = judgements[-1]

    payload = Payload("session", str(project))
    on_start(payload, FLAGS)
    write(project, change)
    await asyncio.to_thread(on_stop, payload, {})
    found["hook"] = judgements[-1]

    found["check"] = await judge_revision(project, tmp_path / "check", "HEAD", FLAGS)

    assert len(set(map(id, found.values()))) == 4
    assert found["run"].verdict.reason == reason
    assert {door: essence(each) for door, each in found.items()} == dict.fromkeys(
        found, essence(found["run"])
    )


def differences(one, other):
    names = (field.name for field in dataclasses.fields(one))
    return {name for name in names if getattr(one, name) != getattr(other, name)}


def test_the_commands_differ_only_in_the_rules_that_the_manual_lists():
    settings = Settings(**FLAGS)
    fix = for_worker(settings)
    change = for_worker(Settings(**FLAGS, job="change"))

    assert differences(fix, change) == {"must_fix", "needs_gate", "keeps_settings", "test_edits"}
    assert differences(fix, for_check(settings)) == {"drops_protected", "test_edits", "review"}
    assert differences(for_check(settings), for_hook(settings)) == {"must_fix"}
