import json
import shutil

import pytest

from tests.support.sessions import STARTED, fixed, opening, save
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.session import index, store
from tether_tui.session.index import list_sessions
from tether_tui.session.journal import Journal


@pytest.fixture
def three():
    for age, id in enumerate(["abc222", "zzz999", "abd333"]):
        save(fixed(id, started=STARTED - age))


@pytest.mark.parametrize(("name", "id"), [("abd", "abd333"), (" Z ", "zzz999"), ("LAST", "abc222")])
def test_a_session_is_found_by_a_unique_prefix_or_as_the_last(three, name, id):
    assert index.find_session(name) == id


@pytest.mark.parametrize(
    ("name", "message"),
    [("ab", "abc222, abd333"), ("q", "no session 'q'"), ("", "no session"), ("../sessions", "no session")],
)
def test_a_name_that_is_not_one_session_is_refused(three, name, message):
    with pytest.raises(TetherError, match=message):
        index.find_session(name)


def test_last_with_no_sessions_says_how_to_start_one():
    with pytest.raises(TetherError, match="tether demo"):
        index.find_session("last")


def test_sessions_are_listed_newest_first_and_a_deleted_one_is_gone(three, home):
    assert [session.id for session in list_sessions()] == ["abc222", "zzz999", "abd333"]
    store.delete_session("zzz999")
    assert [session.id for session in list_sessions()] == ["abc222", "abd333"]
    assert b"zzz999" not in (home / "sessions/index.jsonl").read_bytes()


def test_the_list_follows_a_session_from_running_to_interrupted_to_its_verdict():
    journal = Journal(id := store.create_session())
    assert list_sessions() == []
    journal.emit(opening(id)[0])
    statuses = [list_sessions()[0].status]
    journal.close()
    statuses.append(list_sessions()[0].status)
    journal = Journal(id)
    journal.emit(ev.SessionResumed(journal.state.settings))
    statuses.append(list_sessions()[0].status)
    journal.emit(fixed()[-1])
    journal.close()
    assert [*statuses, list_sessions()[0].status] == ["running", "interrupted", "running", "completed"]


def test_a_finished_session_is_listed_without_reading_its_log(monkeypatch):
    journal = Journal(id := store.create_session())
    journal.inherit(fixed(id))
    journal.close()
    monkeypatch.setattr(index, "read_bytes", pytest.fail)
    assert [(session.id, session.steps) for session in list_sessions()] == [(id, 2)]


@pytest.mark.parametrize("damage", [b"", b"\xff\0 junk\n[1,2]\n", b'[[1,2],{"id":'])
def test_a_damaged_index_is_rebuilt(three, home, damage):
    before = list_sessions()
    (home / "sessions/index.jsonl").write_bytes(damage)
    assert list_sessions() == before


def test_a_damaged_log_is_listed_with_its_fault_and_hides_no_other(three):
    store.log_path("zzz999").write_text("oops\n")
    sessions = {session.id: session for session in list_sessions()}
    assert len(sessions) == 3
    assert "line 1" in sessions["zzz999"].message


def test_a_moved_state_folder_lists_its_logs_where_they_now_are(three, home, tmp_path, monkeypatch):
    list_sessions()
    monkeypatch.setenv("TETHER_HOME", str(shutil.copytree(home, tmp_path / "moved")))
    assert list_sessions()[0].log == str(tmp_path / "moved/sessions/abc222/events.jsonl")


def test_a_row_that_an_earlier_release_wrote_is_read_again_from_its_log(three, home):
    listed, path = list_sessions(), home / "sessions/index.jsonl"
    rows = map(json.loads, path.read_text().splitlines())
    path.write_text(
        "".join(json.dumps([stamp[:2], result | {"workers": []}]) + "\n" for stamp, [result, *_] in rows)
    )

    assert list_sessions() == listed and all(session.workers for session in listed)
