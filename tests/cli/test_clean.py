import os
import time

import pytest
from click.testing import CliRunner

from tests.support.files import write
from tests.support.sessions import ending, opening, save
from tether_tui.cli.main import cli
from tether_tui.core import events as ev
from tether_tui.core.files import File
from tether_tui.patch.diff import diff_file
from tether_tui.session import store
from tether_tui.workspace.workspace import Workspace

BULK = b"bulk " * 100_000


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout


def backdate(path, days):
    then = time.time() - days * 86_400
    os.utime(path, (then, then))


def holds_the_bulk(id):
    return any(path.stat().st_size >= len(BULK) for path in store.session_folder(id).rglob("*"))


@pytest.fixture(autouse=True)
def sessions(tmp_path):
    project = write(tmp_path / "project", {"a.py": "old\n", "bulk.txt": BULK})
    for id, days in (("old222", 30), ("new333", 1)):
        store.session_folder(id).mkdir(parents=True)
        workspace = Workspace.create(project, store.workspace_folder(id))
        diffs = (diff_file("a.py", workspace.original("a.py"), File(b"new\n")),)
        save(
            [*opening(id), ev.FilesChanged(workspace.save({"a.py": File(b"new\n")}), diffs, diffs), *ending()]
        )
        backdate(store.log_path(id), days)


def test_an_old_session_loses_its_copy_and_keeps_its_log_and_patch():
    patch = run("diff", "old")
    assert "1 old session" in run("clean")
    assert not holds_the_bulk("old222")
    assert run("diff", "old") == patch and "completed" in run("read", "old")
    assert "0 old sessions, and freed 0.0 MB" in run("clean")


def test_a_recent_session_can_still_go_on():
    assert "Kept 1 session" in run("clean", "--sessions")
    assert store.session_ids() == ["new333"]
    workspace = Workspace.open(store.workspace_folder("new333"))
    workspace.restore({})
    assert workspace.read("bulk.txt").data == BULK


@pytest.mark.parametrize("options", [(), ("--sessions",)])
def test_a_running_session_is_left_alone(options):
    with store.locked("old222"):
        assert "Left 1 running session alone" in run("clean", "--all", *options)
    assert holds_the_bulk("old222") and not holds_the_bulk("new333")


def test_a_folder_that_never_got_a_log_goes_once_it_cannot_be_just_starting():
    starting, dead = store.create_session(), store.create_session()
    backdate(store.session_folder(dead), 1)
    run("clean", "--all", "--sessions")
    assert store.session_ids() == [starting]
