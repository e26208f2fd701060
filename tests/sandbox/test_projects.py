"""The copy behaves like the project, whatever the toolchain."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

import pytest

from tests.support.files import commit_all, write
from tests.support.gates import PYTHON
from tests.support.sandboxes import open_sandbox
from tether_tui.core.files import File
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.toolchains import program_files
from tether_tui.workspace.workspace import Workspace

bwrap_only = pytest.mark.parametrize("backend", ["bwrap"])

# The two ways in which build backends make an install editable: a path, or an import hook.
HOOK = """
import sys
from importlib.util import spec_from_file_location

class Finder:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return spec_from_file_location(name, {origin!r}) if name == "hooked" else None

sys.meta_path.append(Finder)
"""


def make_venv(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/python*/site-packages"))


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


async def test_an_editable_install_imports_the_copy(run, project, make_tree):
    write(project, {"src/listed.py": "WHERE = 'original'", "lib/renamed/__init__.py": "WHERE = 'original'"})
    files = {
        "project.pth": f"{project}/src\nimport __editable___finder\n",
        "__editable___finder.py": HOOK.format(origin=f"{project}/lib/renamed/__init__.py"),
        "dependency.py": "WHERE = 'venv'",
    }
    write(make_venv(project / ".venv"), files)
    tree, before = make_tree(), sorted(project.rglob("*"))
    write(tree.root, {"src/listed.py": "WHERE = 'copy'", "lib/renamed/__init__.py": "WHERE = 'copy'"})
    code = "import listed, hooked, dependency; print(listed.WHERE, hooked.WHERE, dependency.WHERE)"
    completed = await run(f".venv/bin/python -c '{code}'", tree)
    assert completed.output == "copy copy venv\n"
    assert sorted(project.rglob("*")) == before


async def test_the_projects_own_path_means_the_copy(run, make_tree, tmp_path):
    project = write(tmp_path / "plain", {"a": "original\n"})
    tree = make_tree(project)
    write(tree.root, {"a": "copy\n"})
    completed = await run(f"cat {project}/a '{project}/a' \"{project}/a\"", tree)
    assert completed.output == "copy\n" * 3


async def test_a_subfolder_of_a_monorepo_sees_its_siblings(run, backend, make_tree, tmp_path):
    top = write(tmp_path / "mono", {"apps/api/a": "", "libs/shared": "shared\n", "libs/.env": "hunter2"})
    commit_all(top)
    completed = await run(
        "cat ../../libs/shared ../../libs/.env ../../.git/HEAD", make_tree(top / "apps/api")
    )
    assert completed.output.startswith("shared\n")
    assert "refs/heads" not in completed.output
    assert backend == "subprocess" or "hunter2" not in completed.output


@pytest.mark.parametrize("backend", ["bwrap", "subprocess"])
async def test_an_edit_of_the_same_size_in_the_same_second_is_what_runs(run, project, home):
    subprocess.run([sys.executable, "-m", "compileall", "-q", "--invalidation-mode=unchecked-hash", project])
    commit_all(project)
    workspace = Workspace.create(project, home / "w")
    compiling = f"{PYTHON} -c 'import app, py_compile; print(app.VALUE); py_compile.compile(\"app.py\")'"
    for value in "234":
        with workspace.throwaway({"app.py": File(f"VALUE = {value}\n".encode())}) as tree:
            os.utime(tree.root / "app.py", (1e9, 1e9))
            assert (await run(compiling, tree)).output == f"{value}\n"


@bwrap_only
async def test_only_a_gate_can_name_an_interpreter_elsewhere(backend, monkeypatch, make_tree, tmp_path):
    write(make_venv(tmp_path / "envs/one"), {"a.pth": f"{tmp_path}/library\n"})
    write(tmp_path, {"library/helper.py": "print('helped')"})
    gate = f"{tmp_path}/envs/one/bin/python -m helper"
    for gates, code in (((gate,), 0), ((), 127)):
        completed = await open_sandbox(backend, monkeypatch, verify=gates).run(Command(gate, make_tree(), 60))
        assert completed.exit_code == code


@bwrap_only
async def test_the_network_can_be_allowed(backend, monkeypatch, make_tree):
    with socket.create_server(("127.0.0.1", 0)) as server:
        command = Command(f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}", make_tree(), 60)
        assert (await open_sandbox(backend, monkeypatch, network=True).run(command)).exit_code == 0


TOOLCHAINS = [
    pytest.param(f"{PYTHON} -m pytest -q", {"test_a.py": "def test_a(): pass"}, "1 passed", id="pytest"),
    pytest.param(
        "make", {"Makefile": b"all:\n\t@python3 -c 'print(6 * 7)'\n"}, "42", marks=needs("make"), id="make"
    ),
    pytest.param(
        "node --test",
        {
            "a.test.js": "require('node:test')(require('dep'), () => {})",
            "node_modules/dep.js": "module.exports = 'lent'",
        },
        "lent",
        marks=needs("node"),
        id="node",
    ),
    pytest.param(
        "cargo test --lib",
        {
            "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
            "src/lib.rs": "#[test] fn works() {}",
            "target/CACHEDIR.TAG": "",
        },
        "1 passed",
        marks=needs("cargo"),
        id="cargo",
    ),
]


@pytest.mark.parametrize("backend", ["bwrap", "subprocess"])
@pytest.mark.parametrize(("script", "files", "expected"), TOOLCHAINS)
async def test_toolchains_work_and_leave_the_project_alone(run, project, script, files, expected):
    before = sorted(write(project, files).rglob("*"))
    completed = await run(script)
    assert completed.exit_code == 0, completed.output
    assert expected in completed.output
    assert sorted(project.rglob("*")) == before


@pytest.mark.parametrize("backend", ["bwrap", "subprocess"])
async def test_the_projects_virtualenv_is_used_unless_another_is_active(run, project, monkeypatch, tmp_path):
    write(make_venv(project / ".venv"), {"which.py": "print('own')"})
    write(make_venv(tmp_path / "other"), {"which.py": "print('other')"})
    monkeypatch.delenv("CONDA_DEFAULT_ENV", raising=False)
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    assert (await run("python -m which")).output == "own\n"
    monkeypatch.setenv("VIRTUAL_ENV", str(project / "../other"))
    assert "own" not in (await run("python -m which")).output


@bwrap_only
async def test_a_program_brings_its_installation(run, tmp_path):
    package = {"cli/run.sh": b'#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../dep/a"', "dep/a": "found"}
    (write(tmp_path / "tools/node_modules", package) / "cli/run.sh").chmod(0o755)
    (tmp_path / "agent").symlink_to("tools/node_modules/cli/run.sh")
    script = str(tmp_path / "agent")
    assert (await run(script)).exit_code == 127
    assert (await run(script, readable=program_files([script]))).output == "found"
    assert (await run(f"{PYTHON} -V", readable=program_files([sys.executable]))).exit_code == 0


@needs("uv")
@pytest.mark.parametrize("backend", ["bwrap", "subprocess"])
async def test_uv_run_uses_the_projects_environment_as_it_is(run, project):
    write(project, {"pyproject.toml": '[project]\nname = "a"\nversion = "1"\ndependencies = ["lent"]\n'})
    write(make_venv(project / ".venv"), {"lent.py": "print('lent')"})
    completed = await run("uv run python -m lent")
    assert completed.exit_code == 0, completed.output
    assert completed.output.endswith("lent\n")


AS_NOBODY = """
import asyncio, os, sys, encodings.idna, concurrent.futures.thread, pathspec
from pathlib import Path
from tether_tui.core.settings import Settings
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.sandbox.profile import bundled_text, profile
from tether_tui.workspace.workspace import Workspace
profile(), bundled_text("launch.sh")
if os.getuid() == 0:
    os.setgroups([]); os.setgid(65534); os.setuid(65534)
workspace = Workspace.create(Path("project"), Path("state/workspace"))
sandbox = choose_sandbox(Settings(sandbox="bwrap"))
print(asyncio.run(sandbox.run(Command(sys.argv[1], workspace.tree, 60))).output, list(workspace.changes()))
workspace.restore({})
workspace.release()
print(sorted(os.listdir("state/workspace")))
"""


@bwrap_only
def test_a_user_who_is_not_root_can_do_it_all(sandbox):
    script = "cat node_modules/a; mkdir -p d/e ~/d/e; echo x > d/e/f; chmod 0 d/e/f d/e d ~/d ."
    with tempfile.TemporaryDirectory() as name:
        folder = write(Path(name), {"project/a": "", "project/node_modules/a": "lent", "home/a": ""})
        if os.getuid() == 0:
            for path in (folder, *folder.rglob("*")):
                os.chown(path, 65534, 65534)
        env = {"PATH": os.environ["PATH"], "HOME": f"{folder}/home", "TMPDIR": name}
        argv = [sys.executable, "-c", AS_NOBODY, script]
        done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True)
        assert done.stdout == "lent ['d/e/f']\n['manifest.json', 'originals.pack']\n", done.stderr
        assert not list(folder.glob("tether-*"))
