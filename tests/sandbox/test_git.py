"""The copy has a repository of its own."""

import pytest

from tests.support.files import commit_all, git, write
from tether_tui.core.files import File
from tether_tui.workspace.workspace import Workspace

pytestmark = pytest.mark.parametrize("backend", ["bwrap", "subprocess"])


@pytest.fixture
def workspace(project, home):
    write(project, {".gitattributes": "* text eol=lf\n", ".gitignore": "*.log\n"})
    commit_all(project)
    write(project, {'odd "näme"\n\\.txt': b"a\r\n", "debug.log": "", "node_modules/a.js": "", "run.sh": ""})
    write(project, {".git/hooks/pre-commit": b"#!/bin/sh\necho hook"})
    (project / "run.sh").chmod(0o755)
    (project / "link").symlink_to("app.py")
    return Workspace.create(project, home / "w")


async def test_the_worker_sees_its_changes_against_one_commit_and_keeps_its_own(run, workspace):
    async def shell(script):
        return (await run(script, workspace.tree, role="worker")).output

    assert await shell("git status --short; git remote; git rev-list --count HEAD") == "1\n"
    assert "-VALUE = 1\n+VALUE = 2\n" in await shell("echo VALUE = 2 > app.py; git diff")
    assert await shell("git commit -qam mine") == ""
    assert await shell("git rev-list --count HEAD") == "2\n"
    assert workspace.changes() == {"app.py": File(b"VALUE = 2\n")}


async def test_nothing_that_the_worker_or_a_patch_does_to_it_reaches_the_gate(run, workspace):
    spoil = "git config alias.spoilt status; git commit -q --allow-empty -m spoilt"
    assert (await run(spoil, workspace.tree, role="worker")).exit_code == 0
    with workspace.throwaway({"app.py": File(b"")}) as tree:
        assert (await run(spoil, tree, role="patched")).exit_code == 0
        script = "git config alias.spoilt; git rev-list --count HEAD; git status --short"
        assert (await run(script, tree, role="patched")).output == "1\n M app.py\n"


@pytest.mark.parametrize(("tests", "expected"), [("pass", ""), ("run(['git', 'log'])", "HEAD\n")])
async def test_a_large_project_gets_it_only_when_git_is_used(
    run, project, make_tree, monkeypatch, tests, expected
):
    monkeypatch.setattr("tether_tui.workspace.repository._LARGE", 1)
    tree = make_tree(write(project, {"tests/test_app.py": tests}))
    assert (await run("ls .gi[t] 2>&1 | grep HEAD", tree, role="originals")).output == expected
    assert (await run("git ls-files app.py", tree, role="worker")).output == "app.py\n"


async def test_a_worker_reads_the_history_without_its_secrets_or_other_branches(run, project, home):
    commit_all(write(project, {".env": "KEY=hunter2\n", "keys/prod.txt": "hunter22"}))
    git(project, "checkout", "-qb", "answer")
    commit_all(write(project, {"app.py": "VALUE = 'elsewhere'\n"}))
    git(project, "checkout", "-q", "-")
    git(project, "rm", "-q", ".env")
    git(write(project, {".gitignore": "keys\n"}), "rm", "-qr", "--cached", "keys")
    commit_all(write(project, {"app.py": "VALUE = 1\nOTHER = 2\n"}))
    commits = git(project, "rev-list", "--reverse", "HEAD").split()
    workspace = Workspace.create(project, home / "w")
    workspace.share_history()

    blame = await run("git status --short; git blame --root -ls app.py", workspace.tree, role="worker")
    everything = await run(
        "git log -p && git --no-replace-objects cat-file --batch-all-objects --batch",
        workspace.tree,
        role="worker",
    )
    with workspace.throwaway({}) as tree:
        gate = await run("git rev-list --count HEAD", tree, role="originals")

    assert [line.split()[0].lstrip("^")[:30] for line in blame.output.splitlines()] == [
        commit[:30] for commit in commits
    ]
    assert everything.exit_code == 0 and "+OTHER = 2" in everything.output
    assert "hunter2" not in everything.output and "elsewhere" not in everything.output
    assert gate.output == "1\n"


async def test_uncommitted_work_is_one_more_commit_and_a_long_history_is_cut(run, project, home, monkeypatch):
    monkeypatch.setattr("tether_tui.workspace.history._COMMITS", 2)
    for value in "234":
        commit_all(write(project, {"app.py": f"VALUE = {value}\n"}))
    workspace = Workspace.create(write(project, {"app.py": "VALUE = 5\n"}), home / "w")
    workspace.share_history()

    done = await run("git status --short; git log -p app.py | grep '^+V'", workspace.tree, role="worker")

    assert done.output == "+VALUE = 5\n+VALUE = 4\n+VALUE = 3\n"
