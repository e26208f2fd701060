import asyncio
import errno
import os
import random
import stat
import subprocess
import sys

import pytest

from tests.support.sessions import fixed, opening, save
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.session import journal as journal_module
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log


@pytest.fixture
def journal():
    journal = Journal(store.create_session())
    journal.emit(opening(journal.id)[0])
    yield journal
    journal.close()


def test_an_event_is_in_the_log_before_a_listener_hears_of_it(journal):
    on_disk = []
    journal.subscribe(lambda event: on_disk.append(read_log(journal.path)[-1] == event))
    journal.emit(ev.Noted("hello"))
    assert on_disk == [True]


def test_a_request_that_is_sent_again_is_not_a_new_step(journal):
    for event in (ev.StepStarted(), ev.StepStarted(again=True), ev.Paused(), ev.StepStarted()):
        journal.emit(event)
    assert [event.step for event in journal.events] == [0, 1, 1, 1, 2]
    assert journal.state == fold_all(read_log(journal.path))


def test_listeners_hear_the_logs_order_even_if_one_emits(journal):
    heard = []
    journal.subscribe(lambda event: isinstance(event, ev.Paused) and journal.emit(ev.Unpaused()))
    stop = journal.subscribe(heard.append)
    journal.emit(ev.Paused())
    stop()
    journal.emit(ev.Interrupted())
    assert heard == journal.events[1:3]


def test_deltas_are_joined_without_losing_text_order_or_count(journal):
    for thinking in (True, False):
        for _ in range(2_000):
            journal.emit(ev.TextStreamed("t" if thinking else "w", thinking))
    journal.emit(ev.Paused())
    deltas = journal.events[1:-1]
    assert len(deltas) < 1_000
    assert "".join(delta.text for delta in deltas) == "t" * 2_000 + "w" * 2_000
    assert sum(delta.tokens for delta in deltas if delta.thinking) == 2_000


async def test_a_held_delta_appears_when_the_stream_falls_silent(journal):
    arrived = asyncio.Event()
    journal.subscribe(lambda event: event.text.endswith("b") and arrived.set())
    journal.emit(ev.TextStreamed("a"))
    journal.emit(ev.TextStreamed("b"))
    await asyncio.wait_for(arrived.wait(), 30)
    assert "".join(event.text for event in journal.events[1:]) == "ab"


def test_fifty_megabytes_of_output_leave_a_glimpse_that_ends_as_they_do(journal):
    for _ in range(1_000):
        journal.emit(ev.OutputStreamed("x" * 50_000))
    journal.emit(ev.OutputStreamed("the end"))
    journal.emit(ev.Paused())
    assert journal.path.stat().st_size < 200_000
    assert journal.events[-2].text.endswith("the end")


@pytest.mark.parametrize(("cut", "lost"), [(0, 0), (1, 0), (10, 1)])
def test_a_reopened_log_is_mended_and_goes_on_from_its_last_event(cut, lost):
    events = fixed()
    path = store.log_path(save(events))
    os.truncate(path, path.stat().st_size - cut)
    journal = Journal(events[0].id)
    journal.emit(ev.PatchApplied())
    journal.close()
    *old, new = read_log(path)
    assert old == events[: len(events) - lost]
    assert new.step == 2 and new.at >= old[-1].at


def test_inherited_events_keep_their_stamps(journal):
    parent = fixed()[1:-1]
    journal.inherit(parent)
    journal.emit(ev.StepStarted())
    *copied, own = read_log(journal.path)[1:]
    assert copied == parent
    assert own.step == 3 and own.at >= parent[-1].at


def test_a_session_has_one_writer_and_runs_until_it_lets_go(journal):
    with pytest.raises(TetherError, match="still running"):
        Journal(journal.id)
    with pytest.raises(TetherError, match="still running"):
        store.delete_session(journal.id)
    assert store.is_running(journal.id)
    journal.close()
    assert not store.is_running(journal.id)


def test_a_log_that_cannot_be_read_is_left_whole_and_unlocked():
    path = store.log_path(id := save(fixed()))
    path.write_bytes(damaged := path.read_bytes().replace(b"\n", b"\noops\n", 1) + b'{"torn')
    with pytest.raises(TetherError, match="line 2"):
        Journal(id)
    assert path.read_bytes() == damaged and not store.is_running(id)


def test_only_the_owner_can_read_a_session(journal, home):
    journal.close()
    paths = list((home / "sessions").rglob("*"))
    assert journal.path in paths
    assert all(stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [home / "sessions", *paths])


@pytest.mark.parametrize("room", [0, 1, 30, 75])
async def test_a_full_disk_is_reported_and_loses_nothing_once_there_is_room(journal, monkeypatch, room):
    write = os.write

    def write_to_small_disk(file, data):
        nonlocal room
        if not room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        written = write(file, data[:room])
        room -= written
        return written

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", write_to_small_disk)
        for number in range(4):
            journal.emit(ev.Noted(f"note {number}"))
        with pytest.raises(TetherError, match=r"No space left.*tether resume"):
            await journal.flush()
    so_far = read_log(journal.path)
    assert so_far == journal.events[: len(so_far)]
    await journal.flush()
    assert read_log(journal.path) == journal.events


async def test_a_log_over_its_limit_is_reported_and_can_still_be_ended(journal, monkeypatch):
    monkeypatch.setattr(journal_module, "LOG_LIMIT", 100)
    async with journal:
        with pytest.raises(TetherError, match="limit"):
            await journal.flush()
        journal.emit(fixed()[-1])
    assert isinstance(read_log(journal.path)[-1], ev.SessionEnded)


WRITER = """
import os
from tests.support.sessions import opening, step
from tether_tui.session import journal, store
log = journal.Journal(store.create_session())
log.emit(opening(log.id)[0])
print(log.id, flush=True)
for _ in range(2000):
    for event in step("bash", {"command": "ls"}, "x" * 5000):
        log.emit(event)
    os.write(1, b".")
input()
"""


def test_writers_that_share_a_folder_and_are_killed_keep_every_finished_step(pytestconfig):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": pytestconfig.rootpath}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER], **pipes) for _ in range(6)]
    finished, chance = {}, random.Random(6)
    for writer in writers:
        with writer:
            id = writer.stdout.readline().decode().strip()
            dots = writer.stdout.read(chance.randrange(100))
            writer.kill()
            finished[id] = len(dots + writer.stdout.read())
    assert {session.id: session.status for session in list_sessions()} == dict.fromkeys(
        finished, "interrupted"
    )
    for id, steps in finished.items():
        journal = Journal(id)
        journal.close()
        assert sum(isinstance(event, ev.CallFinished) for event in journal.events) >= steps
