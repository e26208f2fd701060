"""Writes to what the copy uses from the project succeed, and never reach the user's files."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

from tests.support.files import write
from tests.support.sandboxes import ISOLATED, OLD_BWRAP, open_sandbox
from tether_tui.core.files import Tree
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.shadow import Budget

everywhere = pytest.mark.parametrize("backend", [*ISOLATED, OLD_BWRAP])


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@everywhere
async def test_writes_succeed_and_are_forgotten(run, project, make_tree):
    write(
        project, {".gitignore": "dist/\n", "dist/deep/er/a": "old\n", "node_modules/left/index.js": "old\n"}
    )
    tree, before = make_tree(), contents(project)
    files = "dist/deep/er/a node_modules/left/index.js"
    script = f"set -e; cat {files}; for f in {files}; do echo new >> $f; done; mkdir node_modules/.vite-temp"
    for _ in range(2):
        completed = await run(script, tree)
        assert (completed.exit_code, completed.output) == (0, "old\nold\n")
    assert contents(project) == before


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize("backend", [OLD_BWRAP])
async def test_a_large_node_modules_loads_each_package_once_and_has_writable_caches(
    run, project, make_tree, monkeypatch
):
    monkeypatch.setattr("tether_tui.sandbox.mounts._COPIED", Budget(8, 1000))
    packages = {f"filler{n}/index.js": "" for n in range(8)} | {".cache/tool/old": "", "one/index.js": ""}
    packages["@scope/two/index.js"] = "module.exports = [require('one'), require('@scope/own')]"
    write(project / "node_modules", packages)
    write(project, {"packages/own/index.js": "module.exports = 'original'"})
    (project / "node_modules/@scope/own").symlink_to("../../packages/own")
    tree = make_tree()
    write(tree.root, {"packages/own/index.js": "module.exports = 'copy'"})
    code = "const [one, own] = require('@scope/two'); console.log(one === require('one'), own)"
    completed = await run(f'touch node_modules/.cache/tool/{{old,new}} && node -e "{code}"', tree)
    assert completed.output == "true copy\n"


@everywhere
async def test_loose_files_of_any_number_can_be_read_and_a_few_written(run, project, make_tree):
    sounds = {f"sounds/{n}.wav": "x" for n in range(300)}
    write(project, {"sounds/README": ""})
    tree = replace(make_tree(), borrowed=("big.db", *sounds))
    write(project, sounds | {"big.db": "old\n", ".env": "hunter2", ".git/config": "hunter2"})
    script = "echo new >> big.db; cat big.db sounds/299.wav; grep -rs hunter2 /run"
    assert (await run(script, tree)).output == "old\nnew\nx"
    assert (project / "big.db").read_text() == "old\n"


@pytest.mark.parametrize("backend", ["bwrap"])
async def test_a_mount_point_inside_a_borrowed_folder_works(run, tmp_path):
    tree = Tree(write(tmp_path / "copy", {"a": ""}), tmp_path / "project", ("data",))
    disk = tree.project / "data/disk"
    disk.mkdir(parents=True)
    if os.getuid() or subprocess.run(["mount", "-t", "tmpfs", "none", disk]).returncode:
        pytest.skip("this user cannot mount")
    try:
        write(disk, {"file": "mounted"})
        assert (await run("touch data/new && cat data/disk/file", tree)).output == "mounted"
    finally:
        subprocess.run(["umount", disk], check=True)


@everywhere
async def test_private_paths_that_the_user_lets_in_take_writes_too(backend, monkeypatch, project, make_tree):
    files = ["data/deep/a", "dev.db", "keys/test/one"]
    write(
        project, {".gitignore": "data/\nkeys/\n*.db", "keys/live": "hunter2"} | dict.fromkeys(files, "old\n")
    )
    allowed = tuple(str(project / name) for name in ("data", "dev.db", "keys/test/one"))
    sandbox = open_sandbox(backend, monkeypatch, allow_path=allowed)
    tree = make_tree()
    before = contents(project)

    script = f"set -e; for f in {' '.join(files)}; do cat $f; echo new >> $f; done; ls keys"
    for _ in range(2):
        assert (await sandbox.run(Command(script, tree, 60))).output == "old\nold\nold\ntest\n"

    assert contents(project) == before
