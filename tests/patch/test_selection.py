import os

import pytest

from tests.support.files import write
from tests.support.trees import contents
from tether_tui.core.errors import TetherError
from tether_tui.core.files import File
from tether_tui.patch import apply
from tether_tui.patch.diff import without_hunks
from tether_tui.patch.selection import Selection

PATCH = {"app.py": File(b"VALUE = 2\n"), "docs/long.txt": None, "docs/[id].py": File(b"new")}


@pytest.mark.parametrize(
    ("selection", "paths"),
    [
        (Selection(only=["./docs/"]), ["docs/[id].py", "docs/long.txt"]),
        (Selection(only=["*.py"]), ["app.py", "docs/[id].py"]),
        (Selection(only=["docs/[id].py"], take=["*"]), ["docs/[id].py", "scratch"]),
        (Selection(dropped={"docs/long.txt": {0}}), ["app.py", "docs/[id].py"]),
    ],
)
def test_files_are_chosen_by_path_folder_or_glob(create, selection, paths):
    assert list(selection.of(create(), PATCH, {"scratch": File(b"")})) == paths


@pytest.mark.parametrize(
    ("selection", "says"),
    [
        (Selection(only=["ap.py"]), "matches no file in the patch. Choose from app.py"),
        (Selection(take=["app.py"]), "no file left out"),
        (Selection(dropped={"app.py": {1}}), "has 1 hunk"),
        (Selection(only=["app.py"], dropped={"app.py": {0}}), "Nothing of the patch is left"),
    ],
)
def test_a_choice_that_fits_nothing_is_refused(create, selection, says):
    with pytest.raises(TetherError, match=says):
        selection.of(create(), PATCH, {})


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\n"), ("utf-16", "\r\n"), ("latin-1", "\r\n")])
def test_dropping_a_hunk_restores_its_bytes_and_keeps_the_others(encoding, end):
    def file(first, middle, last):
        return File(end.join([*first, *"abcdefgh", *middle, *"ijklmnop", last]).encode(encoding))

    before, after = file("é", "1", "x"), file("", "234", "y" + end)

    assert without_hunks(before, after, {0}) == file("é", "234", "y" + end)
    assert without_hunks(before, after, {1, 2}) == file("", "1", "x")
    assert without_hunks(before, after, {0, 1, 2}) == before


def test_a_part_replaces_the_applied_patch_and_undo_still_goes_all_the_way(project, create):
    (project / "docs/long.txt").chmod(0o640)
    workspace, before = create(), contents(project)
    apply.land(workspace, apply.plan(workspace, PATCH))

    landing = apply.plan(workspace, {"app.py": PATCH["app.py"]})
    apply.land(workspace, landing)

    assert not landing.merged
    assert contents(project) == before | {"app.py": (before["app.py"][0], b"VALUE = 2\n")}
    apply.undo(workspace)
    assert contents(project) == before


def test_a_fork_replaces_the_patches_of_its_family_and_they_are_not_the_users_edits(project, create, home):
    parent = create()
    first, second = parent.branch(home / "first"), parent.branch(home / "second")
    apply.land(parent, apply.plan(parent, PATCH))
    apply.land(first, apply.plan(first, {"app.py": File(b"VALUE = 3\n")}))
    write(project, {"notes": "mine"})
    with_first = contents(project)

    assert list(apply.user_changes(second)) == ["notes"]
    apply.land(second, apply.plan(second, {"app.py": File(b"VALUE = 4\n")}))

    assert (project / "app.py").read_text() == "VALUE = 4\n" and (project / "docs/long.txt").exists()
    apply.undo(second)
    assert contents(project) == with_first


@pytest.mark.parametrize("half", ["docs/long.txt", "guide.txt"])
def test_a_move_is_kept_dropped_or_taken_whole(create, half):
    workspace = create()
    fix = {"app.py": PATCH["app.py"]}
    move = {"docs/long.txt": None, "guide.txt": File(workspace.original("docs/long.txt").data + b"more\n")}

    assert Selection(only=[half]).of(workspace, fix | move, {}) == move
    assert Selection(dropped={half: {0}}).of(workspace, fix | move, {}) == fix
    assert Selection(take=[half]).of(workspace, fix, move) == fix | move


def test_a_rename_that_changes_only_letter_case_lands_where_case_is_ignored(project, create, monkeypatch):
    """Reading is made blind to case, as it is on a Mac."""

    def on_disk(path):
        return next((name for name in os.listdir(project) if name.lower() == path.lower()), path)

    workspace = create()
    read_file = apply.read_file
    monkeypatch.setattr(apply, "read_file", lambda root, path: read_file(root, on_disk(path)))
    monkeypatch.setattr(os.path, "lexists", lambda path: (project / on_disk(os.path.basename(path))).exists())

    apply.land(workspace, apply.plan(workspace, {"app.py": None, "App.py": workspace.original("app.py")}))
    assert sorted(os.listdir(project)) == ["App.py", "docs"]

    apply.undo(workspace)
    assert sorted(os.listdir(project)) == ["app.py", "docs"]
