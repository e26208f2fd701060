import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX
from tests.support.server import ScriptedServer, calls, hang
from tether_tui import api

PAGE = Path(__file__).parent.parent / "docs/python-api.md"
FOLLOW, OWN_TOOL = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)


def run_example(example, script, project, monkeypatch):
    with ScriptedServer(script) as server:
        monkeypatch.setenv("TETHER_MODEL", f"vllm/m@{server.url}")
        done = subprocess.run([sys.executable, "-c", example], cwd=project, capture_output=True, text=True)
    assert done.stdout.endswith("completed ('prices.py',)\n"), done.stderr
    return done.stdout, server.requests


def test_the_manuals_example_follows_a_session(prices, monkeypatch):
    output, _ = run_example(FOLLOW, [FIX, DONE], prices, monkeypatch)

    assert output.startswith("step 1: edit\nstep 2: done\n")
    assert "* rate" in (prices / "prices.py").read_text()


def test_the_manuals_example_offers_a_tool_of_its_own(prices, monkeypatch):
    _, requests = run_example(OWN_TOOL, [calls("find_text", text="unittest"), FIX, DONE], prices, monkeypatch)

    offered = {tool["function"]["name"]: tool["function"] for tool in requests[0]["tools"]}
    assert offered["find_text"]["parameters"]["properties"] == {"text": {"type": "string"}}
    assert requests[1]["messages"][-1]["content"] == "test_prices.py"


async def test_a_session_can_be_nudged_and_aborted(prices):
    with ScriptedServer([hang("One "), hang("Two ")]) as server:
        session = api.start("Fix it.", verify=UNITTEST, project=prices, model="m", base_url=server.url)
        async for event in session:
            if isinstance(event, api.events.TextStreamed) and event.text:
                session.nudge("Look again.", now=True) if event.step == 1 else session.abort()

    assert (await session.result()).status == "aborted"
    assert "Look again." in server.requests[1]["messages"][-1]["content"]


async def test_a_tool_with_a_capital_in_its_name_can_be_called(prices):
    def findBug() -> str:
        return "In prices.py."

    with ScriptedServer([calls("findBug"), calls("done", give_up=True)]) as server:
        options = {"project": prices, "model": "m", "base_url": server.url}
        await api.start("Fix it.", verify=UNITTEST, extra_tools=[findBug], **options).result()

    assert server.requests[1]["messages"][-1]["content"] == "In prices.py."


async def test_bad_input_raises_with_a_remedy(prices):
    def untyped(thing):
        pass

    with pytest.raises(api.TetherError, match="no option called 'max_step'"):
        api.start("Fix it.", verify="true", project=prices, max_step=3)
    with pytest.raises(api.TetherError, match="Annotate it"):
        api.start("Fix it.", verify="true", project=prices, extra_tools=[untyped])
