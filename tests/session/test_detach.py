"""Sessions in a process of their own."""

import json
import time

import pytest

from tests.support.cli import tether
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX, GOAL
from tests.support.server import ScriptedServer
from tether_tui.core.outcome import Waiting
from tether_tui.core.settings import Job, Settings
from tether_tui.core.steering import Answer
from tether_tui.session import control, launch
from tether_tui.session.detach import detach
from tether_tui.session.index import list_sessions


def listed_once(condition):
    deadline = time.monotonic() + 60
    while not condition(result := list_sessions()[0]):
        assert result.active and time.monotonic() < deadline, result
        time.sleep(0.05)
    return result


@pytest.mark.slow
def test_a_detached_session_waits_for_an_approval_from_another_process(prices):
    with ScriptedServer([FIX, DONE]) as server:
        settings = Settings(model=f"vllm/m@{server.url}", verify=(UNITTEST,), approve=True, strategy="agent")
        begun = detach(launch.start(Job(GOAL, str(prices)), settings, attended=True))

        waiting = listed_once(lambda result: result.waiting)
        assert (waiting.status, waiting.waiting) == ("running", Waiting("approval", "edit: prices.py"))

        control.send(begun.id, Answer(allowed=True))
        ended = listed_once(lambda result: result.reason)

    assert (ended.status, ended.applied, ended.waiting) == ("completed", True, None)


@pytest.mark.slow
def test_detach_prints_the_id_and_wait_exits_as_the_run_would_have(prices):
    with ScriptedServer([]) as server:
        model = f"vllm/m@{server.url}"
        started = tether("run", GOAL, "--verify", "true", "--model", model, "--detach", cwd=prices)
        waited = tether("wait", started.stdout.strip(), "--json")

    assert started.returncode == 0
    assert (waited.returncode, json.loads(waited.stdout)["reason"]) == (3, "gate_already_green")
