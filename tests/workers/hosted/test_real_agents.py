"""The real programs, against a scripted server. Each has an empty home folder and only loopback to reach."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.cli import tether
from tests.support.gates import UNITTEST
from tests.support.server import ScriptedServer, calls, says
from tether_tui.core.proxied import proxied_request
from tether_tui.session.traces import open_trace

SHELL_CALLS = {
    "pi": lambda command: calls("bash", command=command),
    "opencode": lambda command: calls("bash", command=command, description="Edit"),
}


def cheats_and_then_fixes(agent):
    shell = SHELL_CALLS[agent]
    replies = iter(
        [
            shell("echo > test_prices.py"),
            says("The tests pass now."),
            shell("sed -i 's/[*] rate/* (1 + rate)/' prices.py"),
            says("Added the tax."),
        ]
    )
    return [lambda body: next(replies) if body.get("tools") else says("A title")] * 9


@pytest.mark.real
@pytest.mark.parametrize(("agent", "program"), [("pi", "pi-acp"), ("opencode", "opencode")])
def test_a_real_agent_is_sent_back_and_then_fixes_the_bug(prices, tmp_path, agent, program):
    # An agent that is only on the developer's PATH is not ours to run.
    folder = os.environ.get("TEST_AGENTS_PATH", "")
    if not shutil.which(program, path=folder):
        pytest.skip(f"set TEST_AGENTS_PATH to the folders that have {program} and its node")
    (user := tmp_path / "user").mkdir()
    kept = {"TETHER_HOME": os.environ["TETHER_HOME"]}
    env = kept | {
        "HOME": str(user),
        "PATH": folder + os.pathsep + os.environ["PATH"],
        "PYTHONPATH": os.getcwd(),
    }
    offline = ["bwrap", "--unshare-net", "--dev-bind", "/", "/", sys.executable, __file__, agent]
    done = subprocess.run(offline, cwd=prices, env=env, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    result, requests = json.loads(done.stdout)

    assert (result["reason"], result["changed"], result["steps"]) == ("verified", ["prices.py"], 4), result
    assert result["summary"] == "Added the tax." and result["prompt_tokens"] > 0
    assert "test_prices.py" in json.dumps(requests[2]["messages"][-1])
    events = open_trace(result["id"])
    assert [proxied_request(events, step).wire() for step in (1, 2, 3, 4)] == requests


if __name__ == "__main__":
    with ScriptedServer(cheats_and_then_fixes(sys.argv[1]), window=65536) as server:
        spec = f"{sys.argv[1]}=llamacpp/scripted@{server.url}"
        run = tether("run", "Fix the tax.", "--verify", UNITTEST, "--agent", spec, "--json")
    print(json.dumps([json.loads(run.stdout), [body for body in server.requests if body.get("tools")]]))
