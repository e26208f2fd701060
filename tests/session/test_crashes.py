import os
import random
import signal
import subprocess

import pytest

from tests.support.cli import TETHER
from tests.support.runs import DONE, FIX
from tether_tui.config.folders import bundled
from tether_tui.core import events as ev
from tether_tui.models.scripted import ScriptedModel
from tether_tui.session.index import list_sessions
from tether_tui.session.launch import resume
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path

pytestmark = pytest.mark.slow

KILL_AT_EVENT = """
import asyncio, os, signal, sys
from tests.support.runs import DONE, FIX, READ, begin
run = begin(sys.argv[1], [READ, FIX, READ, DONE])
run.subscribe(lambda event: len(run.events) >= int(sys.argv[2]) and os.kill(os.getpid(), signal.SIGKILL))
print(run.id, flush=True)
asyncio.run(run.play())
"""


@pytest.mark.parametrize("point", sorted(random.Random(9).sample(range(2, 44), 10)))
async def test_after_kill_9_at_any_point_the_log_opens_the_files_are_whole_and_resume_carries_on(
    prices, point
):
    before = (prices / "prices.py").read_text()
    after = before.replace("* rate", "* (1 + rate)")
    killed = subprocess.run(
        [TETHER[0], "-c", KILL_AT_EVENT, prices, str(point)],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": str(bundled("tests").parent)},
    )
    id = killed.stdout.strip()

    assert killed.returncode == -signal.SIGKILL, killed.stderr
    assert len(read_log(log_path(id))) == point
    assert [session.status for session in list_sessions()] == ["interrupted"]
    assert (prices / "prices.py").read_text() in (before, after)
    run = resume(id, model=ScriptedModel([FIX, DONE]))
    assert (await run.play()).exit_code == 0
    assert (prices / "prices.py").read_text() == after
    assert isinstance(run.events[-1], ev.SessionEnded)
