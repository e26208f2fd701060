import asyncio
import errno
import os
import random
import shutil
import subprocess
import sys

import pytest

from tests.support.files import write
from tests.support.sandboxes import until
from tests.support.trees import contents
from tether_tui.core.errors import TetherError
from tether_tui.core.files import File
from tether_tui.patch.apply import is_applied, land, plan, recover, undo
from tether_tui.patch.merge import Conflict
from tether_tui.patch.watch import user_edits

LONG = "docs/long.txt"


def replace_in(project, old, new):
    (project / LONG).write_text((project / LONG).read_text().replace(old, new))


@pytest.fixture
def workspace(project, create):
    write(project, {"old/gone.py": "gone"})
    (project / "old/gone.py").chmod(0o640)
    (project / "app.py").chmod(0o600)
    return create()


@pytest.fixture
def patch(workspace):
    return {
        LONG: File(workspace.original(LONG).data.replace(b"line 2\n", b"fixed\n")),
        "app.py": File(b"VALUE = 2\n", "executable"),
        "new/deep/file.py": File(b"new"),
        "old/gone.py": None,
    }


def test_a_patch_lands_and_undo_takes_back_exactly_that(project, workspace, patch):
    before = contents(project)
    landing = plan(workspace, patch)
    assert (landing.merged, landing.changes, contents(project)) == (False, patch, before)
    land(workspace, landing)
    assert contents(project)["app.py"] == (0o100700, b"VALUE = 2\n")
    assert not (project / "old").exists()
    again = plan(workspace, patch)
    assert not again.merged and not again.swaps
    land(workspace, again)
    undo(workspace)
    assert contents(project) == before
    with pytest.raises(TetherError, match="not applied"):
        undo(workspace)


def test_python_does_not_mistake_a_landed_file_for_the_one_it_cached(project, workspace):
    os.utime(project / "app.py")
    cached = int((project / "app.py").stat().st_mtime)
    land(workspace, plan(workspace, {"app.py": File(b"VALUE = 2\n")}))
    assert int((project / "app.py").stat().st_mtime) != cached


def test_the_users_edits_are_merged_and_survive_undo(project, workspace, patch):
    replace_in(project, "line 9", "mine")
    write(project, {"notes.md": "", "__pycache__/a.pyc": ""})
    before = contents(project)
    landing = plan(workspace, patch)
    assert landing.merged
    assert set(landing.changes) == {*patch, "notes.md"}
    land(workspace, landing)
    assert (
        (project / LONG).read_bytes()
        == landing.changes[LONG].data
        == patch[LONG].data.replace(b"line 9", b"mine")
    )
    undo(workspace)
    assert contents(project) == before


OVERLAPS = {
    "the same line": lambda project: replace_in(project, "line 2", "mine"),
    "the next line": lambda project: replace_in(project, "line 3", "mine"),
    "a deleted file": lambda project: (project / LONG).unlink(),
    "a file that the patch deletes": lambda project: write(project, {"old/gone.py": "mine"}),
    "a new file": lambda project: write(project, {"new/deep/file.py": "mine"}),
    "a file in a folder's place": lambda project: write(project, {"new": "mine"}),
    "a folder in a file's place": lambda project: write(project, {"new/deep/file.py/a": "mine"}),
    "a symlink in a folder's place": lambda project: (project / "new").symlink_to("docs"),
}


@pytest.mark.parametrize("overlap", OVERLAPS)
def test_overlapping_edits_leave_the_project_alone_whenever_they_are_made(project, workspace, patch, overlap):
    landing = plan(workspace, patch)
    OVERLAPS[overlap](project)
    before = contents(project)
    with pytest.raises(Conflict):
        plan(workspace, patch)
    with pytest.raises(Conflict):
        land(workspace, landing)
    assert contents(project) == before
    assert not is_applied(workspace)


def test_undo_keeps_later_edits_or_refuses(project, workspace, patch):
    land(workspace, plan(workspace, patch))
    replace_in(project, "line 9", "later")
    write(project, {"new/deep/file.py": "improved"})
    before = contents(project)
    with pytest.raises(Conflict) as conflict:
        undo(workspace)
    assert (conflict.value.paths, contents(project)) == (("new/deep/file.py",), before)
    write(project, {"new/deep/file.py": "new"})
    undo(workspace)
    assert (project / LONG).read_bytes() == workspace.original(LONG).data.replace(b"line 9", b"later")


def test_a_project_that_has_moved_is_named(project, workspace, patch):
    shutil.rmtree(project)
    with pytest.raises(TetherError, match="no longer at"):
        plan(workspace, patch)


@pytest.mark.parametrize("writes", range(5))
def test_a_disk_that_fills_up_and_stays_full_changes_nothing(project, workspace, patch, monkeypatch, writes):
    before, landing, real, allowed = contents(project), plan(workspace, patch), os.write, iter(range(writes))

    def write_until_full(handle, data):
        if next(allowed, None) is None and os.path.isfile(f"/dev/fd/{handle}"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return real(handle, data)

    with monkeypatch.context() as full:
        full.setattr(os, "write", write_until_full)
        with pytest.raises(TetherError, match="No space left"):
            land(workspace, landing)
    assert contents(project) == before


# Lands or undoes once for each line of input, in a child that is killed at that line's file operation.
KILLER = """
import contextlib, itertools, os, sys
from pathlib import Path
from tether_tui.patch import apply
from tether_tui.workspace import transaction
from tether_tui.workspace.workspace import Workspace
workspace = Workspace.open(Path(sys.argv[1]))
patch = workspace.load(sys.argv[2])
for line in sys.stdin:
    point, rescued = map(int, line.split())
    if os.fork() == 0:
        if not rescued:
            transaction.watchdog = lambda *argv, env: contextlib.nullcontext()
        applied, landing, count = apply.is_applied(workspace), apply.plan(workspace, patch), itertools.count()
        def strike(event, arguments):
            writes = event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link")
            if (writes or (event == "open" and arguments[2] & os.O_CREAT)) and next(count) == point:
                os.kill(os.getpid(), 9)
        sys.addaudithook(strike)
        apply.undo(workspace) if applied else apply.land(workspace, landing)
        os._exit(0)
    print(os.wait()[1], flush=True)
"""


@pytest.fixture
def kill_at(workspace, patch):
    argv = [sys.executable, "-c", KILLER, workspace.folder, workspace.save(patch)]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as killer:

        def kill_at(point, *, rescued):
            print(point, int(rescued), file=killer.stdin, flush=True)
            return {"9\n": True, "0\n": False}[killer.stdout.readline()]

        yield kill_at


def files_of(project):
    return {path: entry for path, entry in contents(project).items() if entry[1] is not False}


def test_apply_and_undo_are_all_or_nothing_at_every_point_of_a_power_cut(project, workspace, patch, kill_at):
    states = {False: files_of(project)}
    land(workspace, plan(workspace, patch))
    states[True] = files_of(project)
    for applied in (True, False):
        point = 0
        while is_applied(workspace) == applied:
            kill_at(point, rescued=False)
            recover()
            assert files_of(project) == states[is_applied(workspace)], point
            point += 1
        assert point > 15


async def test_a_killed_apply_is_rolled_back_with_no_further_run_of_tether(project, kill_at, home):
    before = contents(project)
    for point in random.Random(1).sample(range(10, 22), 3):
        assert kill_at(point, rescued=True)
        await until(lambda: not (home / "landing/open").exists())
        assert contents(project) == before


async def test_the_users_edits_are_reported_as_they_happen(project, workspace):
    write(project, {"app.py": "early"})
    edits = user_edits(workspace)
    async with asyncio.timeout(60):
        assert await anext(edits) == ("app.py",)
        write(project, {"__pycache__/a.pyc": "", "app.py": "early", LONG: "mine"})
        assert await anext(edits) == (LONG,)
    await edits.aclose()
