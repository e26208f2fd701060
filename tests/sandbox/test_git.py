"""The copy has a repository of its own."""

import pytest

from tests.support.files import commit_all, write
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
