import json
import signal
import subprocess

import pytest

from tests.support.cli import TETHER, tether
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX, READ
from tests.support.server import ScriptedServer, Status, hang
from tether_tui.config.folders import bundled
from tether_tui.models.scripted import calls

CONTRACT = {
    "id": str,
    "status": str,
    "reason": str,
    "model": str,
    "steps": int,
    "prompt_tokens": int,
    "completion_tokens": int,
    "seconds": float,
    "changed": list,
    "applied": bool,
    "log": str,
    "findings": list,
}


def run_args(server):
    return ["run", "--model", "m", "--base-url", server.url, "--verify", UNITTEST, "Fix prices.py."]


def test_run_prints_one_json_value_lands_the_patch_and_keeps_the_key_to_itself(prices, home):
    script = [calls("bash", command="env"), FIX, DONE]
    with ScriptedServer(script) as server:
        env = {"TETHER_API_KEY": "s3cret-key"}
        done = tether(*run_args(server), "--tools", "bash,edit", "--json", cwd=prices, env=env)

    result = json.loads(done.stdout)
    assert done.returncode == 0
    assert {key: type(result[key]) for key in CONTRACT} == CONTRACT
    assert (result["reason"], result["changed"], result["applied"]) == ("verified", ["prices.py"], True)
    assert server.seen[-1][1]["authorization"] == "Bearer s3cret-key"
    assert not any(b"s3cret-key" in path.read_bytes() for path in home.rglob("*") if path.is_file())

    assert tether("undo", "last").returncode == 0
    assert "* rate" in (prices / "prices.py").read_text()


@pytest.mark.slow
def test_solve_never_changes_the_task_and_fork_branches_from_it():
    task = bundled("tasks") / "workshop/01-prices"
    with ScriptedServer([READ, Status(401, {"error": {"message": "Bad key."}}), FIX, DONE]) as server:
        failed = tether("solve", task, "--model", "m", "--base-url", server.url)
        forked = tether("fork", "last", "--step", 1, "--nudge", "Add the tax.", "--json")

    assert failed.returncode == 5 and server.root in failed.stdout
    assert (forked.returncode, json.loads(forked.stdout)["applied"]) == (0, False)
    assert "* rate" in (task / "repo/prices.py").read_text()


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["run", "Fix it."], "--verify"),
        (["run", "--verify", "true"], "no goal"),
        (["run", "Fix it.", "--verify", "true", "--max-steps", "many"], "--max-steps"),
        (["run", "Fix it.", "--verify", "true", "--sandbox", "jail"], "Choose from"),
        (["run", "--verify", "true", "--issue", "nowhere.md"], "nowhere.md"),
        (["solve", "nowhere"], "no task folder"),
        (["resume", "zzz"], "zzz"),
        (["frobnicate"], "--help"),
    ],
)
def test_bad_usage_is_one_line_and_exit_2_and_leaves_no_session(prices, home, args, message):
    done = tether(*args, cwd=prices)

    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr
    assert not list(home.glob("sessions/*/events.jsonl"))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_aborts_in_good_order(prices, number):
    with ScriptedServer([hang("Let me ")]) as server:
        process = subprocess.Popen(
            [*TETHER, *run_args(server), "--json"],
            cwd=prices,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
        )
        assert server.asked.wait(60)
        process.send_signal(number)
        out, err = process.communicate(timeout=60)

    assert (process.returncode, json.loads(out)["status"]) == (130, "aborted")
    assert b"Traceback" not in err
