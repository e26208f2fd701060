import os
import random
import shutil
from pathlib import Path

import pytest

from tests.support.files import commit_all, git, write
from tests.support.trees import contents
from tether_tui.core.errors import TetherError
from tether_tui.core.files import File
from tether_tui.workspace import apply, limits
from tether_tui.workspace.edit import EditError
from tether_tui.workspace.workspace import Workspace, check_project, reclaim

FIX = {"app.py": File(b"VALUE = 2\n")}


def test_the_copy_equals_the_project_byte_for_byte(project, create):
    write(project, {"é ü/a b.bin": bytes(range(256)), "crlf.txt": b"\xef\xbb\xbfa\r\n", "run": "#!/bin/sh\n"})
    write(project, {os.fsdecode(b"caf\xe9"): b"caf\xe9"})
    (project / "run").chmod(0o755)
    (project / "empty").mkdir()
    (project / "link").symlink_to("docs")
    (project / "broken").symlink_to("/nowhere")
    workspace = create()
    assert contents(workspace.tree.root) == contents(project)
    assert workspace.changes() == {} == Workspace.open(workspace.folder).changes()
    assert workspace.original("link") == File(b"docs", "symlink")


@pytest.mark.parametrize("with_git", [True, False])
def test_ignored_things_are_borrowed_or_carried_and_secrets_left_behind(project, create, with_git):
    write(
        project,
        {
            ".gitignore": "data/\n_version.py\nlogs/**\n!logs/keep\nconftest.py\n[\n\\",
            "docs/.gitignore": "*.html",
        },
    )
    if with_git:
        commit_all(project)
    names = (
        "data/a node_modules/a/b env/pyvenv.cfg _version.py docs/a.html logs/keep logs/x new.py conftest.py"
    )
    write(
        project,
        dict.fromkeys([*names.split(), ".env", "docs/.ENV.local", ".env.example", "__pycache__/a.pyc"], ""),
    )
    workspace = create()
    assert workspace.tree.borrowed == ("data", "env", "node_modules")
    sources = [".env.example", ".gitignore", "app.py", "conftest.py", "docs/.gitignore", "docs/long.txt"]
    sources += ["logs/keep", "new.py"]
    assert list(workspace.files()) == sources
    assert set(contents(workspace.tree.root)) == {
        *sources,
        "_version.py",
        "docs/a.html",
        "logs/x",
        "docs",
        "logs",
    }
    assert workspace.read("data/a") == File(b"")


def test_tracked_files_are_source_whatever_the_rules_say_and_git_is_untouched(project, create, tmp_path):
    library = write(tmp_path / "library", {"lib.py": "", ".gitignore": "out/", "out/kept": ""})
    commit_all(library)
    write(project, {"build/script.py": "", "gone.py": ""})
    commit_all(project)
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "vendor")
    write(project, {".git/info/exclude": "build/", "build/output": "", "app.py": "uncommitted = 1\n"})
    (project / "gone.py").unlink()
    before = contents(project / ".git")
    workspace = create()
    assert {"build/script.py", "vendor/lib.py"} <= set(workspace.files())
    assert {"build/output", "gone.py", "vendor/.git"}.isdisjoint(workspace.files())
    assert workspace.read("app.py") == File(b"uncommitted = 1\n")
    apply.land(workspace, apply.plan(workspace, FIX))
    apply.undo(workspace)
    create(revision="HEAD")
    assert contents(project / ".git") == before


def test_a_subfolder_obeys_the_rules_of_its_monorepo(project, create):
    write(project, {".gitignore": "/docs/site/\n"})
    commit_all(project)
    write(project, {"docs/site/index.html": ""})
    workspace = create(project / "docs")
    assert (workspace.files(), workspace.tree.borrowed) == (("long.txt",), ("site",))


def test_a_repository_that_tracks_nothing_of_the_project_has_no_say(project, create):
    write(project.parent, {".gitignore": "*\n"})
    git(project.parent, "init", "-q")
    assert "app.py" in create().files()


def test_a_state_folder_inside_the_project_is_not_copied(project, monkeypatch):
    monkeypatch.setenv("TETHER_HOME", str(write(project / ".tether", {"log": ""})))
    assert Workspace.create(project, project / ".tether/w").files() == ("app.py", "docs/long.txt")


def test_every_kind_of_change_is_noticed_and_droppings_are_not(project, create):
    write(project, {".gitignore": "*.tmp\nout/\n", "old.tmp": "", "run": "", "swap": ""})
    workspace = create()
    root = workspace.tree.root
    stamp = (root / "app.py").stat()
    write(root, {"app.py": "VALUE = 2\n", "pkg/new.py": "", "old.tmp": "changed"})
    os.utime(root / "app.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    droppings = (
        "__pycache__/a.pyc .pytest_cache/a .coverage a.tmp out/a a.egg-info/a v/pyvenv.cfg .git/HEAD .env"
    )
    write(root, dict.fromkeys([*droppings.split(), "app.py.orig", "a\x1b[2J"], ""))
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


def test_a_runaway_of_files_stays_out_of_the_patch(create, monkeypatch):
    monkeypatch.setattr(limits, "MAX_NEW_FILES", 5)
    workspace = create()
    write(workspace.tree.root, {f"junk/{number}": "" for number in range(9)} | {"app.py": "VALUE = 2\n"})
    assert workspace.changes() == FIX
    write(workspace.tree.root, {"later.py": ""})
    assert list(workspace.changes()) == ["app.py", "later.py"]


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
        assert (files_of(root), workspace.changes()) == (expected, changes)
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
    "path",
    [
        "..",
        "../x",
        "docs/../../x",
        "/etc/passwd",
        "~/x",
        "out/key",
        "key",
        "loop",
        ".env",
        ".git/config",
        "spy",
        "a\0",
    ],
)
def test_a_path_cannot_leave_the_copy_or_name_a_secret(create, tmp_path, path):
    workspace = create()
    for name, target in {"out": tmp_path, "key": "../key", "loop": "loop", "spy": ".env"}.items():
        (workspace.tree.root / name).symlink_to(target)
    with pytest.raises(EditError):
        workspace.resolve(path)


def test_paths_inside_the_copy_resolve_however_they_are_spelled(project, create):
    (project / "near").symlink_to("docs")
    (project / "far").symlink_to(project / "docs")
    workspace = create()
    for folder in ("./docs/", "x/../docs", "near", "far", f"{project}/docs", f"{workspace.tree.root}/docs"):
        assert workspace.resolve(f"{folder}/long.txt") == "docs/long.txt"
    assert workspace.resolve(".") == ""


def test_a_planted_symlink_never_leads_the_harness_outside(create, tmp_path):
    outside = write(tmp_path / "outside", {"long.txt": "private"})
    workspace, before = create(), contents(outside)

    def plant(root):
        shutil.rmtree(root / "docs")
        (root / "docs").symlink_to(outside)
        (root / "app.py").unlink()
        (root / "app.py").symlink_to(outside / "long.txt")

    plant(workspace.tree.root)
    assert workspace.read("docs/long.txt") is None
    assert b"private" not in repr(workspace.changes()).encode()
    with pytest.raises(EditError):
        workspace.write("docs/long.txt", File(b"x"))
    workspace.write("app.py", File(b"x"))
    workspace.restore({"docs/long.txt": File(b"x"), "docs/new": File(b"x")})
    for _ in range(2):
        with workspace.throwaway({"docs/long.txt": File(b"y")}) as tree:
            plant(tree.root)
    workspace.release()
    assert contents(outside) == before


def test_a_test_that_is_put_back_under_a_planted_symlink_replaces_it(create, tmp_path):
    workspace = create()
    with workspace.throwaway({"docs": File(bytes(tmp_path), "symlink")}) as tree:
        assert not (tree.root / "docs").is_symlink()
        assert (tree.root / "docs/long.txt").is_file()


@pytest.mark.parametrize("path", ["node_modules/a.js", "made.tmp", "new.tmp", "__pycache__/a", "docs", ""])
def test_a_write_that_could_not_be_part_of_the_patch_is_refused(project, create, path):
    write(project, {".gitignore": "*.tmp", "made.tmp": "", "node_modules/a.js": ""})
    with pytest.raises(EditError):
        create().write(path, File(b"x"))


def test_snapshots_are_named_by_content_and_checked_when_loaded(create):
    workspace = create()
    assert workspace.save({}) == ""
    assert workspace.save(FIX) == workspace.save(dict(FIX)) != workspace.save({"app.py": None})
    snapshot = workspace.save(FIX)
    for file in (workspace.folder / "snapshots").iterdir():
        file.write_bytes(b"{}")
    with pytest.raises(TetherError, match="missing or damaged"):
        workspace.load(snapshot)


def test_a_branch_has_the_originals_and_snapshots_and_outlives_its_parent(project, create, home):
    parent = create()
    parent.restore(FIX)
    snapshot = parent.save(FIX)
    write(project, {"app.py": "later"})
    parent.branch(home / "child")
    shutil.rmtree(parent.folder)
    child = Workspace.open(home / "child")
    assert (child.read("app.py"), child.changes(), child.load(snapshot)) == (File(b"VALUE = 1\n"), {}, FIX)
    with pytest.raises(TetherError, match="no copy"):
        Workspace.open(parent.folder)


def test_after_release_the_copy_starts_afresh(project, create):
    workspace = create()
    write(workspace.tree.root, {".pytest_cache/trace": "", "new.py": ""})
    workspace.release()
    assert contents(workspace.tree.root) == contents(project)


def test_a_reclaimed_session_still_applies_and_undoes(project, create):
    write(project, {"large.bin": b"x" * 500_000})
    workspace = create()
    workspace.restore(FIX)
    snapshot = workspace.save(FIX)
    assert reclaim(workspace.folder) > 950_000
    assert reclaim(workspace.folder) == 0
    workspace = Workspace.open(workspace.folder)
    landing = apply.plan(workspace, workspace.load(snapshot))
    assert not landing.merged
    apply.land(workspace, landing)
    assert (workspace.original("app.py"), workspace.read("large.bin").data[:1]) == (
        File(b"VALUE = 1\n"),
        b"x",
    )
    apply.undo(workspace)
    write(project, {"large.bin": b"y"})
    with pytest.raises(TetherError, match=r"cleaned away, and large\.bin has changed"):
        workspace.original("large.bin")


def test_a_revision_is_compared_with_the_working_tree(project, create):
    write(
        project,
        {
            ".gitattributes": "*.txt text eol=crlf",
            "docs/gone": "",
            "docs/hidden.py": "a",
            "docs/a.txt": "a\n",
        },
    )
    commit_all(project)
    git(project, "update-index", "--assume-unchanged", "docs/hidden.py")
    (project / "docs/gone").unlink()
    crlf = (project / "docs/long.txt").read_bytes().replace(b"\n", b"\r\n")
    write(project, {"docs/long.txt": crlf, "docs/a.txt": b"b\r\n", "docs/hidden.py": "b", "docs/new.log": ""})
    workspace = create(project / "docs", revision="HEAD")
    assert workspace.changes() == {
        "a.txt": File(b"b\r\n"),
        "gone": None,
        "hidden.py": File(b"b"),
        "new.log": File(b""),
    }
    assert workspace.original("a.txt") == File(b"a\r\n")


def test_a_revision_needs_git_and_a_commit(project, create):
    with pytest.raises(TetherError, match="not in a git repository"):
        create(revision="HEAD")
    commit_all(project)
    with pytest.raises(TetherError, match="no commit '--help'"):
        create(revision="--help")


def test_home_the_root_and_a_file_are_refused(project):
    for folder in (Path.home(), Path("/"), project / "app.py", project / "missing"):
        with pytest.raises(TetherError, match="project's folder"):
            check_project(folder)


@pytest.mark.parametrize("limit", ["MAX_PROJECT_FILES", "MAX_PROJECT_BYTES"])
def test_a_project_over_a_limit_is_refused_before_anything_is_copied(create, monkeypatch, home, limit):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TetherError, match="more than"):
        create()
    assert not (home / "workspace").exists()


def test_a_file_over_the_limit_is_borrowed_and_cannot_be_read(create, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50)
    workspace = create()
    assert workspace.tree.borrowed == ("docs/long.txt",)
    assert apply.user_changes(workspace) == {}
    with pytest.raises(EditError, match="larger than"):
        workspace.read("docs/long.txt")
