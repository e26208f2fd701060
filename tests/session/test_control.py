import asyncio
import os

import pytest

from tests.support.sessions import fixed, opening, save
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import Abort, Nudge, Pause
from tether_tui.session import store
from tether_tui.session.control import receive, send
from tether_tui.session.follow import SessionFollower
from tether_tui.session.journal import Journal


@pytest.fixture
def journal():
    journal = Journal(save(opening()))
    yield journal
    journal.close()


async def test_requests_arrive_in_order_even_if_sent_before_anyone_listens(journal):
    requests = [Nudge(f"hint {number}") for number in range(20)]
    for request in requests:
        send(journal.id, request)
    inbox = receive(journal.id)
    assert [await anext(inbox) for _ in requests] == requests


async def test_junk_in_the_inbox_is_passed_over(journal):
    send(journal.id, Pause())
    (store.inbox_folder(journal.id) / "0.json").write_text('{"type": "Nonsense"}')
    assert await anext(receive(journal.id)) == Pause()


async def test_an_abort_that_came_too_late_does_not_end_the_resumed_session(journal):
    send(journal.id, Abort())
    journal.close()
    async with Journal(journal.id):
        send(journal.id, Pause())
        assert await anext(receive(journal.id)) == Pause()


def test_a_session_that_is_not_running_cannot_be_steered():
    with pytest.raises(TetherError, match=r"not running.*tether resume k3v9x2"):
        send(save(fixed()), Abort())


def test_another_user_cannot_steer(journal, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    with pytest.raises(TetherError, match="another user"):
        send(journal.id, Abort())


async def test_a_watcher_sees_every_event_steers_and_returns_when_the_writer_is_gone(journal):
    watcher, heard = SessionFollower(journal.id), asyncio.Queue()
    assert watcher.events == journal.events
    watcher.subscribe(heard.put_nowait)
    playing = asyncio.create_task(watcher.play())
    for text in ("one", "two"):
        journal.emit(ev.Noted(text))
        assert (await asyncio.wait_for(heard.get(), 30)).text == text
    watcher.steer(Nudge("try again"))
    assert await anext(receive(journal.id)) == Nudge("try again")
    journal.emit(ev.Noted("last words"))
    journal.close()
    await asyncio.wait_for(playing, 30)
    assert watcher.events == journal.events


async def test_closing_a_watcher_leaves_the_session_running(journal):
    watcher, heard = SessionFollower(journal.id), asyncio.Event()
    watcher.subscribe(lambda _: heard.set())
    playing = asyncio.create_task(watcher.play())
    journal.emit(ev.Paused())
    await heard.wait()
    playing.cancel()
    await asyncio.gather(playing, return_exceptions=True)
    assert store.is_running(journal.id)
    assert not store.inbox_folder(journal.id).exists()
