"""What bubblewrap and containers keep from a command. Every target is made by the test itself."""

import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.support.files import commit_all, write
from tests.support.sandboxes import ISOLATED, open_sandbox
from tether_tui.config.folders import bundled
from tether_tui.sandbox.base import Command

pytestmark = pytest.mark.parametrize("backend", ISOLATED)


async def test_a_server_on_the_hosts_loopback_is_out_of_reach(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        completed = await run(f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}")
    assert "Connection refused" in completed.output


async def test_output_and_errors_stay_in_the_order_in_which_they_were_written(run):
    completed = await run("for n in {1..200}; do echo $n; echo $n >&2; done")

    assert completed.output.split() == [str(n) for n in range(1, 201) for _ in range(2)]


async def test_a_command_has_no_privileges_and_its_own_namespaces(run, backend):
    completed = await run("cat /proc/self/status /proc/self/mounts; ls -l /proc/self/ns; echo uid=$(id -u)")
    for line in ("CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1"):
        assert line in completed.output
    for namespace in ("pid", "ipc", "net", "mnt"):
        assert f"{namespace}:[" in completed.output
        assert os.readlink(f"/proc/self/ns/{namespace}") not in completed.output
    root = [line.split()[3] for line in completed.output.splitlines() if line.split()[1:2] == ["/"]]
    assert root[-1].startswith("ro")
    assert backend == "bwrap" or "uid=0" not in completed.output.splitlines()


async def test_secrets_the_home_folder_and_the_state_folder_are_out_of_sight(
    backend, monkeypatch, project, make_tree, tmp_path, home
):
    secret = "hunter2\n"
    commit_all(project)
    write(project, {".gitignore": "vendor/\n", ".env": secret, "api/.env.production": secret})
    write(project, {"vendor/.env": secret, "vendor/data": "visible\n"})
    user = write(tmp_path / "user", {".ssh/key": secret, ".cargo/credentials.toml": secret})
    write(user, {".cargo/bin/tool": "visible\n", ".local/bin/tool": "visible\n", ".local/share/x": secret})
    write(home, {"config.toml": secret})
    sandbox = open_sandbox(backend, monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "home", lambda: user)
        patch.setenv("CARGO_HOME", str(user / ".cargo"))
        patch.setenv("PATH", f"{user}/.local/bin:{user}:{os.environ['PATH']}")
        completed = await sandbox.run(Command(f"grep -r . {tmp_path} {home}; ls -a", make_tree(), 60))
    assert completed.output.count("visible") == 3
    assert "hunter2" not in completed.output
    assert ".git" not in completed.output.splitlines()


async def test_reference_fixes_and_state_stay_hidden_inside_something_that_is_shown(
    backend, monkeypatch, make_tree, tmp_path
):
    shown = tmp_path / "shown"
    write(shown, {"task/repo/a.py": "", "task/fix/a.py": "hunter2", "state/log": "hunter2", "lib.py": "seen"})
    write(shown, {"task/Hidden/test_a.py": "hunter2"})
    tree = make_tree(shown / "task/repo")
    monkeypatch.setenv("TETHER_HOME", str(shown / "state"))
    monkeypatch.setenv("PYTHONPATH", f"{shown}:{bundled('tasks').parent}")
    script = f"grep -r . {shown}; ls {bundled('tasks')} {bundled('sandbox')}"
    output = (await open_sandbox(backend, monkeypatch).run(Command(script, tree, 60))).output
    assert "seen" in output
    assert "Dockerfile" in output
    assert "hunter2" not in output
    assert "workshop" not in output


async def test_a_state_folder_inside_a_borrowed_one_is_hidden(run, project, monkeypatch):
    write(project, {".gitignore": "vendor/", "vendor/tether/log": "hunter2", "vendor/data": "seen"})
    monkeypatch.setenv("TETHER_HOME", str(project / "vendor/tether"))
    assert (await run("grep -rh . vendor")).output == "seen\n"


async def test_writes_reach_only_the_copy(run, project, make_tree, tmp_path):
    write(project, {"node_modules/left/index.js": "original"})
    tree = make_tree()
    script = f"""
        cat node_modules/left/index.js
        echo x > node_modules/left/index.js
        echo x > ../outside; echo x > {sys.prefix}/outside; echo x > new.py
    """
    completed = await run(script, tree)
    assert completed.output.startswith("original")
    assert (project / "node_modules/left/index.js").read_text() == "original"
    assert not (tmp_path / "outside").exists()
    assert not (tree.root.parent / "outside").exists()
    assert not Path(sys.prefix, "outside").exists()
    assert (tree.root / "new.py").exists()


async def test_a_planted_symlink_is_never_followed_on_the_host(run, project, make_tree, tmp_path):
    write(project, {"web/node_modules/a.js": "", "web/index.js": ""})
    private, tree = write(tmp_path / "private", {"key": "hunter2"}), make_tree()
    for name in ("tests", "web"):
        shutil.rmtree(tree.root / name)
        (tree.root / name).symlink_to(private)
    completed = await run("cat tests/key web/key; echo ran", tree)
    assert completed.output.endswith("ran\n")
    assert "hunter2" not in completed.output
    assert os.listdir(private) == ["key"]
    assert private.stat().st_uid == os.getuid()
