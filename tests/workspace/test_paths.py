"""Neither a path nor a symlink takes the harness out of the copy."""

import shutil

import pytest

from tests.support.files import write
from tests.support.trees import contents
from tether_tui.core.errors import EditError
from tether_tui.core.files import File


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
