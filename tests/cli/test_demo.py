import json
import socket

import pytest

from tests.support.cli import tether
from tests.support.runs import DONE, FIX
from tests.support.server import ScriptedServer


@pytest.mark.slow
def test_with_no_server_recorded_replies_go_through_the_real_gate_and_are_labelled():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        done = tether("demo", "--base-url", f"127.0.0.1:{unheard.getsockname()[1]}")

    assert done.returncode == 0
    assert "baseline: red" in done.stdout and "final gate: green" in done.stdout
    assert "recorded, not live" in done.stdout


@pytest.mark.slow
def test_a_server_that_answers_is_used():
    with ScriptedServer([FIX, DONE], routes={"/v1/models": {"data": [{"id": "coder"}]}}) as server:
        done = tether("demo", "--base-url", server.url, "--json")

    assert json.loads(done.stdout)["reason"] == "verified"
    assert [request["model"] for request in server.requests] == ["coder", "coder"]


def test_two_recorded_sessions_are_compared_with_no_server():
    results = json.loads(tether("demo", "--compare", "--json").stdout)

    assert [result["model"] for result in results] == ["ollama/smollm2-local", "ollama/smollm2-tools"]


def test_the_recorded_comparison_suggests_no_command_that_needs_its_sessions():
    output = tether("demo", "--compare").stdout

    assert "A and B are verified" in output and "`tether" not in output
