import pytest

from tests.support.files import commit_all, git, write
from tether_tui.core.errors import TetherError
from tether_tui.core.files import File
from tether_tui.patch import apply
from tether_tui.patch.commit import commit
from tether_tui.workspace.git import git_line
from tether_tui.workspace.receipts import Receipt

LONG = "docs/long.txt"


@pytest.fixture
def project(project):
    write(project, {"old.py": "old\n"})
    commit_all(project)
    git(project, "config", "user.name", "Test")
    git(project, "config", "user.email", "test@example.com")
    return project


def change(project, old, new):
    write(project, {LONG: (project / LONG).read_bytes().replace(old, new)})


def landed(workspace, path=LONG, **others):
    fixed = File(workspace.original(path).data.replace(b"line 2", b"fixed"))
    apply.land(workspace, apply.plan(workspace, {path: fixed, **others}))
    return [Receipt.load(workspace.folder)]


def changed_lines(project, *command):
    lines = git_line(project, *command, "-U0").splitlines()
    return [line for line in lines if line.startswith(("+", "-")) and not line.startswith(("+++", "---"))]


def test_the_commit_is_the_patch_and_other_work_in_the_same_file_stays_where_it_was(project, create):
    change(project, b"line 6", b"staged")
    git(project, "add", LONG)
    change(project, b"line 9", b"unstaged")
    write(project, {"notes": "", ".git/hooks/pre-commit": "#!/bin/sh\ngit add -A"})
    (project / ".git/hooks/pre-commit").chmod(0o755)

    short = commit(project, landed(create(), **{"new é.py": File(b"new\n"), "old.py": None}), "Fix it\n")

    assert git_line(project, "log", "-1", "--format=%h %s") == f"{short} Fix it"
    assert changed_lines(project, "show") == ["-line 2", "+fixed", "+new", "-old"]
    assert changed_lines(project, "diff", "--cached") == ["-line 6", "+staged"]
    assert changed_lines(project, "diff") == ["-line 9", "+unstaged"]
    assert git_line(project, "status", "--short").splitlines() == [f"MM {LONG}", "?? notes"]


def test_a_subfolder_with_converted_line_ends_commits_clean(project, create):
    git(project, "config", "core.autocrlf", "true")
    (project / LONG).unlink()
    git(project, "checkout", LONG)

    commit(project / "docs", landed(create(project / "docs"), "long.txt"), "Fix it\n")

    assert changed_lines(project, "show") == ["-line 2", "+fixed"]
    assert not git_line(project, "status", "--short") and b"fixed\r\n" in (project / LONG).read_bytes()


OBSTACLES = {
    "not committed": lambda project: change(project, b"line 2\n", b"line 2 mine\n"),
    "index.lock": lambda project: write(project, {".git/index.lock": ""}),
    "HEAD.lock": lambda project: write(project, {".git/HEAD.lock": ""}),
    "middle of a merge": lambda project: git(project, "update-ref", "MERGE_HEAD", "HEAD"),
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_commit_that_cannot_be_made_changes_nothing(project, create, obstacle):
    OBSTACLES[obstacle](project)
    before = git_line(project, "rev-parse", "HEAD"), git_line(project, "ls-files", "--stage")

    with pytest.raises(TetherError, match=obstacle):
        commit(project, landed(create()), "Fix it\n")

    assert (git_line(project, "rev-parse", "HEAD"), git_line(project, "ls-files", "--stage")) == before


def test_a_file_that_the_user_put_back_is_not_committed(project, create):
    receipts = landed(create(), **{"app.py": File(b"VALUE = 2\n")})
    git(project, "checkout", "app.py")

    commit(project, receipts, "Fix it\n")

    assert changed_lines(project, "show") == ["-line 2", "+fixed"]


@pytest.mark.parametrize("rule", ["core.autocrlf", "an attribute"])
def test_a_file_that_is_stored_with_crlf_keeps_it(project, create, rule):
    change(project, b"\n", b"\r\n")
    commit_all(project)
    if rule == "core.autocrlf":
        git(project, "config", rule, "true")
    else:
        write(project, {".git/info/attributes": "* text=auto"})

    commit(project, landed(create()), "Fix it\n")

    assert changed_lines(project, "show") == ["-line 2", "+fixed"]
    assert not git_line(project, "status", "--short")
