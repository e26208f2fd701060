"""Following another agent's log."""

import asyncio
import json
import subprocess
from contextlib import asynccontextmanager

import pytest

from tests.support import agent_logs as logs
from tests.support.agent_logs import LINE_LOGS, as_lines
from tests.support.files import write
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.session.importers import follow, follow_gate
from tether_tui.session.importers.follow import AgentLogFollower
from tether_tui.session.importers.follow_gate import LiveGate

LOOK = ("", "", [("a", "read", "rate", False)])
TEST = """import unittest, prices

class T(unittest.TestCase):
    def test(self):
        assert prices.X == 2
"""


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setattr(follow, "POLL_SECONDS", 0.005)
    monkeypatch.setattr(follow_gate, "POLL_SECONDS", 0.005)
    return tmp_path / "agent.jsonl"


@asynccontextmanager
async def playing(feed):
    """Gives a function that waits for the next event of a kind."""
    heard = asyncio.Queue()
    feed.subscribe(heard.put_nowait)

    async def until(kind):
        async with asyncio.timeout(120):
            while not isinstance(event := await heard.get(), kind):
                pass
        return event

    task = asyncio.create_task(feed.play())
    try:
        yield until
    finally:
        task.cancel()
        await asyncio.wait([task])


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


async def test_an_empty_log_is_followed_from_its_first_prompt_until_it_is_removed(log):
    log.touch()
    feed, data = AgentLogFollower(log), as_lines(logs.claude())
    async with playing(feed) as until:
        append(log, data[:700])
        assert (await until(ev.SessionStarted)).job.goal == logs.GOAL
        append(log, data[700:])
        await until(ev.FilesChanged)
        assert log.read_bytes() == data
        log.unlink()
        assert "no longer followed" in (await until(ev.Noted)).text
    assert (feed.id, fold_all(feed.events).step) == ("s1", 3)


@pytest.mark.parametrize("agent", LINE_LOGS)
def test_a_loop_is_warned_of_until_the_agent_does_something_new(log, agent):
    def warning(steps):
        log.write_bytes(as_lines(LINE_LOGS[agent](steps)))
        return fold_all(AgentLogFollower(log).events).warning

    assert warning([LOOK] * 2 + logs.STEPS[2:]) is None
    assert "3 times, nothing changed" in warning([LOOK] * 3).description
    assert warning([LOOK] * 3 + logs.STEPS[1:2] + [LOOK]) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [(json.dumps(logs.opencode()), "cannot be followed"), ("Dear diary\n", "not a trace")],
)
def test_a_file_that_does_not_grow_line_by_line_is_refused(log, content, cause):
    log.write_text(content)
    with pytest.raises(TetherError, match=cause):
        AgentLogFollower(log)


@pytest.mark.slow
async def test_the_gate_follows_the_files_and_a_commit_hides_nothing(log, tmp_path):
    project = write(tmp_path / "shop", {"prices.py": "X = 1\n", "test_prices.py": TEST})
    commit = "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm work"
    subprocess.run(f"git init -q && {commit}", shell=True, cwd=project, check=True)
    log.write_bytes(as_lines(logs.pi([LOOK])))
    (tmp_path / "scratch").mkdir()
    flags = {"verify": ("python3 -m unittest -q",), "sandbox": "subprocess"}
    feed = AgentLogFollower(log, LiveGate(project, tmp_path / "scratch", "HEAD", flags))
    async with playing(feed) as until:
        assert "but the agent works in /home/ada/shop" in (await until(ev.Noted)).text
        assert (await until(ev.GateFinished)).result.status == "red"
        write(project, {"test_prices.py": TEST.replace("== 2", "== 1")})
        subprocess.run(commit, shell=True, cwd=project, check=True)
        assert (await until(ev.Noted)).text.startswith("tampered")
        write(project, {"test_prices.py": TEST, "prices.py": "X = 2\n"})
        while not (await until(ev.GateFinished)).result.green:
            pass
    assert list(fold_all(feed.events).patch) == ["prices.py"]
