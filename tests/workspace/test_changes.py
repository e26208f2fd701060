"""Noticing what commands did to the copy, and putting it into any state."""

import os
import random
import shutil

import pytest

from tests.support.files import commit_all, write
from tests.support.trees import contents
from tether_tui.core.files import File
from tether_tui.patch import apply
from tether_tui.workspace import limits

pytestmark = pytest.mark.usefixtures("either_way_of_laying")

FIX = {"app.py": File(b"VALUE = 2\n")}


def test_every_kind_of_change_is_noticed_and_by_products_are_not(project, create):
    write(project, {".gitignore": "*.tmp\nout/\n*.lock", "old.lock": "", "run": "", "swap": ""})
    workspace = create()
    root = workspace.tree.root
    stamp = (root / "app.py").stat()
    write(root, {"app.py": "VALUE = 2\n", "pkg/new.py": "", "old.lock": "changed"})
    os.utime(root / "app.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    by_products = (
        "__pycache__/a.pyc .pytest_cache/a .coverage a.tmp out/a a.egg-info/a v/pyvenv.cfg .git/HEAD .env"
    )
    write(root, dict.fromkeys([*by_products.split(), "app.py.orig", "a\x1b[2J"], ""))
    os.mkfifo(root / "pipe")
    shutil.rmtree(root / "docs")
    (root / "run").chmod(0o755)
    (root / "swap").unlink()
    (root / "swap").symlink_to("app.py")
    expected = FIX | {"docs/long.txt": None, "pkg/new.py": File(b""), "run": File(b"", "executable")}
    assert workspace.changes() == expected | {"swap": File(b"app.py", "symlink")} == workspace.changes()
    workspace.restore({})
    assert contents(root) == contents(project)


def test_a_folder_that_was_long_quiet_is_still_watched(create):
    workspace = create()
    root = workspace.tree.root

    def after(action):
        for _ in range(50):
            workspace.changes()
        action()
        return workspace.changes()

    assert after(lambda: (root / "docs").rename(root / "moved"))["docs/long.txt"] is None
    assert after(lambda: (root / "moved").rename(root / "docs")) == {}
    assert list(after(lambda: write(root, {"app.py": "VALUE = 2\n", "docs/new": ""}))) == [
        "app.py",
        "docs/new",
    ]
    assert after(lambda: (root / "docs/new").unlink()) == FIX


def test_what_the_tests_write_on_the_originals_stays_out_of_the_patch(create):
    workspace = create()
    with workspace.throwaway({}) as tree:
        write(tree.root, {"report.txt": "", "result.txt": ""})
    write(workspace.tree.root, {"report.txt": "", "mine.txt": ""})
    workspace.write("result.txt", File(b"meant"))
    assert list(workspace.changes()) == ["mine.txt", "result.txt"]


@pytest.mark.parametrize("then", ["another gate", "a branch"])
def test_what_the_tests_wrote_is_known_whatever_comes_next(create, tmp_path, then):
    workspace = create()
    with workspace.throwaway({}) as tree:
        write(tree.root, {"report.txt": ""})
    if then == "a branch":
        workspace = workspace.branch(tmp_path / "branch")
    with workspace.throwaway(FIX) as tree:
        assert not (tree.root / "report.txt").exists()
    write(workspace.tree.root, {"report.txt": "", "mine.txt": ""})
    assert list(workspace.changes()) == ["mine.txt"]


def test_a_runaway_of_files_stays_out_of_the_patch(create, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_FILES", 5)
    workspace = create()
    write(workspace.tree.root, {f"junk/{number}": "" for number in range(9)} | {"app.py": "VALUE = 2\n"})
    assert workspace.changes() == FIX
    assert len(workspace.left_out) == 9
    write(workspace.tree.root, {"later.py": ""})
    assert list(workspace.changes()) == ["app.py", "later.py"]


def test_a_file_that_outgrows_the_limit_is_left_out_and_never_taken_for_deleted(create, monkeypatch):
    workspace = create()
    original = workspace.read("app.py")
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    write(workspace.tree.root, dict.fromkeys(["app.py", "dump.bin", "noise.log"], "x" * 2000))
    assert workspace.changes() == {}
    assert workspace.left_out == {"app.py": "too_large", "dump.bin": "too_large", "noise.log": "ignored"}
    workspace.restore({})
    assert (workspace.read("app.py"), workspace.changes(), workspace.left_out) == (original, {}, {})


def test_folders_of_any_depth_are_cleared_away(project, create):
    workspace = create()
    folder = os.open(workspace.tree.root, os.O_RDONLY)
    for _ in range(1200):
        os.mkdir("deeper" * 20, dir_fd=folder)
        folder, outer = os.open("deeper" * 20, os.O_RDONLY, dir_fd=folder), folder
        os.close(outer)
    os.close(folder)
    assert workspace.changes() == {}
    workspace.restore({})
    assert contents(workspace.tree.root) == contents(project)


def scramble(root, chance):
    """One silly thing that a command might do."""
    path = root.joinpath(*chance.choice(["app.py", "docs", "docs/long.txt", "a", "a/b", "a/b/c"]).split("/"))
    if not all(folder.is_dir() and not folder.is_symlink() for folder in path.parents):
        return
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)
    chance.choice(
        [
            path.mkdir,
            lambda: path.symlink_to("docs"),
            lambda: path.write_text(chance.choice("xy")),
            lambda: None,
        ]
    )()


def files_of(root):
    return {path: entry for path, entry in contents(root).items() if entry[1] is not False}


@pytest.mark.parametrize("seed", range(8))
def test_any_state_can_be_saved_restored_thrown_away_landed_and_undone(project, create, seed):
    chance, workspace, states = random.Random(seed), create(), []
    root, original = workspace.tree.root, files_of(project)
    for _ in range(15):
        scramble(root, chance)
        states.append((workspace.save(workspace.changes()), files_of(root)))
    for snapshot, expected in chance.sample(states, 8):
        changes = workspace.load(snapshot)
        workspace.restore(changes)
        assert (files_of(root), workspace.changes() | workspace.test_output) == (expected, changes)
        with workspace.throwaway(changes) as tree:
            assert files_of(tree.root) == expected
            scramble(tree.root, chance)
        if changes:
            apply.land(workspace, apply.plan(workspace, changes))
            assert files_of(project) == expected
            apply.undo(workspace)
            assert files_of(project) == original


def test_throwaways_in_use_together_are_apart(create):
    workspace = create()
    with workspace.throwaway(FIX) as first, workspace.throwaway({}) as second:
        assert (first.root / "app.py").read_text() != (second.root / "app.py").read_text()


@pytest.mark.parametrize(
    ("work", "path"),
    [
        ({"test_a.py": "open('sample.log')"}, "sample.log"),
        ({"tests/test_a.py": "DATA / 'sample.tmp'"}, "tests/data/sample.tmp"),
        ({}, "tests/data/found_by_a_glob.log"),
        ({".gitignore": "*.tmp\n"}, "out/index.html"),
        ({".gitignore": "*.tmp\nout/\n!keep.tmp\n"}, "keep.tmp"),
        ({}, "docs/second.tmp"),
    ],
)
def test_an_ignored_file_that_is_a_part_of_the_change_is_kept_and_the_rest_listed(
    project, create, work, path
):
    write(project, {"docs/first.tmp": "tracked"})
    commit_all(project)
    write(project, {".gitignore": "*.tmp\nout/\n"})
    workspace = create()

    write(workspace.tree.root, work | dict.fromkeys([path, "run.log", "junk.tmp", "__pycache__/a.pyc"], "x"))

    assert set(workspace.changes()) == {*work, path}
    assert workspace.left_out == {"run.log": "ignored", "junk.tmp": "ignored"}


def test_a_move_in_two_steps_is_not_too_many_files(create, project, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_FILES", 2)
    write(project, {f"icons/{number}": str(number) for number in range(9)})
    workspace = create()
    root = workspace.tree.root

    shutil.copytree(root / "icons", root / "assets")
    assert workspace.changes() == {}

    shutil.rmtree(root / "icons")
    assert len(workspace.changes()) == 18
    assert not workspace.left_out
