"""`tether compare` with no screen, against scripted servers."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support import acp
from tests.support.cli import tether
from tests.support.comparisons import quick, roundabout
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX, GOAL
from tests.support.server import ScriptedServer, Status
from tests.support.sessions import save
from tether_tui.cli.main import cli
from tether_tui.config.folders import bundled
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.models.scripted import calls
from tether_tui.session.index import list_sessions
from tether_tui.session.log import read_log

pytestmark = pytest.mark.slow

GIVE_UP = calls("done", summary="Too hard.", give_up=True)
TAX_TEST = """import unittest
from prices import total_with_tax

class Tax(unittest.TestCase):
    def test_added(self):
        self.assertEqual(total_with_tax([10], 0.5), 15)
"""


def run(*arguments):
    return CliRunner().invoke(
        cli, ["compare", *map(str, arguments)], catch_exceptions=False, standalone_mode=False
    )


def models(*servers):
    return [part for number, each in enumerate(servers) for part in ("--model", f"vllm/m{number}@{each.url}")]


def test_each_model_gets_the_same_request_in_its_own_copy_and_nothing_is_applied(prices):
    before = (prices / "prices.py").read_bytes()
    with ScriptedServer([FIX, DONE]) as good, ScriptedServer([GIVE_UP]) as weak:
        options = ["--verify", UNITTEST, "--seed", "7", "--apply", "--json", GOAL]
        done = tether("compare", *models(good, weak), *options, cwd=prices)
    rows = [(row["reason"], row["changed"], row["applied"]) for row in json.loads(done.stdout)]
    assert (done.returncode, rows) == (0, [("verified", ["prices.py"], False), ("gave_up", [], False)])
    assert good.requests[0] | {"model": ""} == weak.requests[0] | {"model": ""}
    assert (prices / "prices.py").read_bytes() == before


def test_agents_and_models_are_columns_in_the_order_of_the_options(tmp_path):
    agent, task = acp.scripted(tmp_path, [acp.FIX]), bundled("tasks") / "workshop/01-prices"
    with ScriptedServer([GIVE_UP]) as weak:
        result = run("--agent", agent, *models(weak), "--agent", "cli:false", "--task", task, "--json")

    rows = [(row["agent"], row["reason"]) for row in json.loads(result.stdout)]
    assert rows == [(agent, "verified"), (None, "gave_up"), ("cli:false", "agent_error")]
    assert result.return_value == 5


def test_a_server_that_fails_leaves_the_other_to_finish_and_is_exit_5():
    with (
        ScriptedServer([Status(400, {"error": "Out of order."})]) as broken,
        ScriptedServer([FIX, DONE]) as good,
    ):
        result = run(*models(broken, good), "--task", bundled("tasks") / "workshop/01-prices")
    assert result.return_value == 5
    assert all(text in result.stdout for text in ("B  step 1", "The server failed", "Only B is verified."))


def test_one_test_is_written_and_every_model_is_held_to_it(prices, monkeypatch):
    monkeypatch.chdir(prices)
    (prices / "test_prices.py").write_text(
        "import unittest\nclass T(unittest.TestCase):\n    def test(self): pass\n"
    )
    contract = dict.fromkeys(
        ("entrypoint", "trigger", "expected", "evidence", "rejected_reading", "unpinned"), "x"
    )
    writing = [
        calls("edit", path="test_tax.py", new=TAX_TEST),
        calls("submit", nodes=["test_tax.py::Tax::test_added"], **contract),
    ]
    with ScriptedServer([*writing, FIX, DONE]) as first, ScriptedServer([FIX, DONE]) as second:
        result = run(*models(first, second), "--verify", UNITTEST, "--write-test", "--json", "Tax is wrong.")
    states = [fold_all(read_log(Path(row["log"]))) for row in json.loads(result.stdout)]
    [writer] = {session.id for session in list_sessions()} - {state.id for state in states}
    assert [(state.settings.frozen_check, state.frozen_test_result.green) for state in states] == [
        (writer, True)
    ] * 2


def test_no_repair_starts_if_no_test_is_written(prices, monkeypatch):
    monkeypatch.chdir(prices)
    with ScriptedServer([calls("edit", path="prices.py", new="")] * 3) as first, ScriptedServer() as second:
        options = ["--verify", UNITTEST, "--write-test", "--max-steps", "1", "--json", "Tax is wrong."]
        result = run(*models(first, second), *options)
    assert (result.return_value, [row["reason"] for row in json.loads(result.stdout)]) == (
        1,
        ["no_valid_test"],
    )
    assert second.requests == []


def test_recorded_sessions_print_their_scores_steps_parting_and_patches():
    ids = [save(story.events) for story in (quick(), roundabout())]
    text = run(*ids).stdout
    assert "A and B are verified, A in the least time." in text and "step 2 ◇" in text
    assert "-    return sum(prices) * (1 + rate)\n    +    return sum(prices) + sum(prices) * rate" in text
    assert [row["id"] for row in json.loads(run(*ids, "--json").stdout)] == ids


def test_figures_that_another_agents_trace_lacks_are_left_out(tmp_path):
    trace = tmp_path / "other.json"
    trace.write_text(
        json.dumps({"schema_version": "ATIF-v1.0", "steps": [{"source": "agent", "message": "Hi."}]})
    )
    rows = run(trace, trace).stdout.splitlines()
    assert [row.split()[0] for row in rows[2:] if row][:4] == ["session", "verdict", "steps", "step"]


def test_a_fork_alone_is_compared_with_its_parent():
    save(quick().events)
    assert (
        "B is a fork of A at step 1." in run(save(roundabout(parent="k3v9x2", parent_step=1).events)).stdout
    )


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ([], "two to four sessions, not 0"),
        (["--model", "a", "Fix."], "two to four models, not 1"),
        (["--model", "a"] * 5, "two to four models, not 5"),
        (["--model", "a", "--model", "b", "--verify", "true"], "no goal"),
        (["--model", "a", "--model", "b", "Fix."], "no gate"),
        (["--model", "a", "--model", "b", "--task", ".", "Fix."], "not both"),
        (["--model", "a", "--model", "", "--verify", "true", "Fix."], "model"),
        (["--model", "a", "--model", "b@http://me:pw@127.0.0.1:1", "--verify", "true", "Fix."], "login"),
    ],
)
def test_bad_usage_is_refused_before_any_session_begins(prices, monkeypatch, arguments, reason):
    monkeypatch.chdir(prices)
    with pytest.raises(TetherError, match=reason):
        run(*arguments)
    assert list_sessions() == []
