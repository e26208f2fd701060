import os
import shutil
from pathlib import Path

import pytest

from tests.support.files import commit_all, git, write
from tests.support.trees import contents
from tether_tui.core.errors import EditError, TetherError
from tether_tui.core.files import File
from tether_tui.patch import apply
from tether_tui.workspace import limits
from tether_tui.workspace.workspace import Workspace, check_project, reclaim

pytestmark = pytest.mark.usefixtures("either_way_of_laying")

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
            ".gitignore": "dist/\n_version.py\nlogs/**\n!logs/keep\nconftest.py\n[\n\\",
            "docs/.gitignore": "*.html",
        },
    )
    if with_git:
        commit_all(project)
    names = (
        "dist/a node_modules/a/b env/pyvenv.cfg _version.py docs/a.html logs/keep logs/x new.py conftest.py"
    )
    write(
        project,
        dict.fromkeys([*names.split(), ".env", "docs/.ENV.local", ".env.example", "__pycache__/a.pyc"], ""),
    )
    workspace = create()
    assert workspace.tree.borrowed == ("dist", "env", "node_modules")
    sources = [".env.example", ".gitignore", "app.py", "conftest.py", "docs/.gitignore", "docs/long.txt"]
    sources += ["logs/keep", "new.py"]
    assert list(workspace.files()) == sources
    assert set(contents(workspace.tree.root)) == {
        *sources,
        "_version.py",
        "docs",
        "logs",
    }
    assert workspace.read("dist/a") == File(b"")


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
    write(project, {".gitignore": "/docs/dist/\n"})
    commit_all(project)
    write(project, {"docs/dist/index.html": ""})
    workspace = create(project / "docs")
    assert (workspace.files(), workspace.tree.borrowed) == (("long.txt",), ("dist",))


def test_a_repository_that_tracks_nothing_of_the_project_has_no_say(project, create):
    write(project.parent, {".gitignore": "*\n"})
    git(project.parent, "init", "-q")
    assert "app.py" in create().files()


def test_a_state_folder_inside_the_project_is_not_copied(project, monkeypatch):
    monkeypatch.setenv("TETHER_HOME", str(write(project / ".tether", {"log": ""})))
    assert Workspace.create(project, project / ".tether/w").files() == ("app.py", "docs/long.txt")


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


def test_a_damaged_workspace_is_left_whole_by_clean(create):
    folder = create().folder
    (folder / "manifest.json").write_text("{")

    assert reclaim(folder) == 0 and (folder / "originals.pack").exists()


def test_ignored_builds_are_copied_within_limits_and_else_borrowed_in_few_pieces(
    project, create, monkeypatch
):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 1000)
    monkeypatch.setattr(limits, "MAX_IGNORED_BYTES", 1500)
    objects = {f"objects/{number % 3}/{number}.so": "x" * 200 for number in range(9)}
    loose = {"debug.o": "x" * 700, "docs/a.so": "x" * 750, "docs/b.so": "x" * 800, "huge.o": "x" * 2000}
    write(project, {".gitignore": "*.so\n*.o", "objects/.gitkeep": "", **objects, **loose})

    workspace = create()

    assert workspace.tree.borrowed == ("docs/b.so", "huge.o", "objects")
    assert {"debug.o", "docs/a.so"} <= set(contents(workspace.tree.root))
    assert workspace.changes() == {} == apply.user_changes(workspace)


def test_a_file_that_cannot_be_read_is_named(project, create, monkeypatch):
    def refuse(folder, name, status):
        raise PermissionError(name)

    monkeypatch.setattr("tether_tui.workspace.originals.read_at", refuse)
    assert create().originals.manifest.unreadable == ["app.py", "docs/long.txt"]
    commit_all(project)
    monkeypatch.setattr(os, "access", lambda path, *_, **__: not str(path).endswith("app.py"))
    with pytest.raises(TetherError, match=r"Cannot read app\.py"):
        create(revision="HEAD")


def test_another_checkout_lends_its_dependencies_and_not_its_builds(create, tmp_path):
    files = {".gitignore": "dist/", "dist/fixed.js": "", "node_modules/a/b": "b", "env/pyvenv.cfg": ""}
    workspace = create(environment=write(tmp_path / "checkout", files))

    assert (workspace.tree.project.name, workspace.tree.borrowed) == ("checkout", ("env", "node_modules"))
    assert workspace.read("node_modules/a/b") == File(b"b")
