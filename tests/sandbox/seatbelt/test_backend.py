"""Seatbelt's promises. On a Mac they meet the real sandbox, and elsewhere the stand-in."""

import dataclasses
import os
import socket
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.files import commit_all, write
from tests.support.gates import PRICES, TESTS, gate_for
from tests.support.sandboxes import processes_with
from tether_tui.core.files import Layer, Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox import visible
from tether_tui.sandbox.backends.seatbelt.backend import Seatbelt, open_seatbelt
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.profile import Limits

on_a_mac = pytest.mark.skipif(sys.platform != "darwin", reason="needs the real Seatbelt")
PYTHON = sys.executable


@pytest.fixture
def confined(request, user, make_tree):
    if sys.platform != "darwin":
        request.getfixturevalue("stand_in")()

    async def run(script, tree=None, settings=None, **options):
        sandbox = Seatbelt(settings or Settings(), Limits(), opens_free_ports=True)
        return await sandbox.run(Command(script, tree or make_tree(), 60, **options))

    return run


async def test_only_the_copy_is_written(confined, project, make_tree, user):
    write(project, {".gitignore": ".venv/", ".venv/rows": "original"})
    tree = make_tree()
    done = await confined(
        f"cat .venv/rows; echo x > .venv/rows; echo x > ../out; echo x > {user}/out; touch new", tree
    )
    assert done.output.startswith("original")
    assert (project / ".venv/rows").read_text() == "original"
    assert not (tree.root.parent / "out").exists()
    assert not (user / "out").exists()
    assert (tree.root / "new").exists()


async def test_secrets_and_the_users_own_files_are_hidden(confined, project, user, home):
    write(
        project,
        {".gitignore": ".venv/\n.env", ".env": "hunter2", ".venv/.env": "hunter2", ".venv/rows": "seen\n"},
    )
    write(user, {".cargo/config.toml": 'token = "hunter2"', ".cargo/bin/tool": "seen\n"})
    write(home, {"config.toml": "hunter2"})
    places = f'"$TETHER_PROJECT/.env" "$TETHER_PROJECT/app.py" .venv/.env .venv/rows {home}/config.toml'
    done = await confined(f"cat {places} {user}/.ssh/key {user}/.cargo/config.toml {user}/.cargo/bin/tool")
    assert done.output.splitlines().count("seen") == 2
    assert "hunter2" not in done.output
    assert "VALUE" not in done.output


async def test_many_loose_files_are_readable_and_the_secrets_beside_them_are_not(
    confined, project, make_tree
):
    names = tuple(f"{number}.o" for number in range(60))
    write(project, dict.fromkeys(names, "seen\n") | {".env": "hunter2", ".gitignore": "*.o\n.env"})
    tree = Tree(make_tree().root, project, names)
    done = await confined('cat *.o "$TETHER_PROJECT/.env" "$TETHER_PROJECT/tests/test_app.py"', tree)
    assert done.output.count("seen") == 60
    assert "hunter2" not in done.output
    assert "pass" not in done.output.splitlines()


async def test_node_modules_takes_writes_and_its_workspace_links_lead_to_the_copy(
    confined, project, make_tree
):
    write(project, {"node_modules/left/index.js": "left\n", "packages/own/index.js": "before\n"})
    (project / "node_modules/own").symlink_to("../packages/own")
    tree = make_tree()
    write(tree.root, {"packages/own/index.js": "after\n"})
    done = await confined("mkdir node_modules/.vite-temp && cat node_modules/{left,own}/index.js", tree)
    assert done.output == "left\nafter\n"
    assert sorted(os.listdir(project / "node_modules")) == ["left", "own"]
    assert not os.path.lexists(tree.root / "node_modules")


async def test_a_planted_symlink_never_leads_the_host_out_of_the_copy(confined, project, make_tree, tmp_path):
    write(project, {"web/node_modules/a.js": "", "web/index.js": ""})
    private = write(tmp_path / "private", {"node_modules/mine": "kept"})
    tree = make_tree()
    await confined(f"mv web old && ln -s {private} web", tree)
    done = await confined("cat web/node_modules/mine", tree)
    assert "kept" not in done.output
    assert os.listdir(private / "node_modules") == ["mine"]


async def test_a_build_tool_can_lock_its_cache(confined, project, user):
    write(project, {"gradlew": ""})
    write(user, {".gradle/caches/lib.jar": "jar"})
    done = await confined('cd "$GRADLE_USER_HOME/caches" && touch lock && cat lib.jar')
    assert done.output == "jar"
    assert os.listdir(user / ".gradle/caches") == ["lib.jar"]


async def test_the_worker_has_a_lasting_tmpdir_its_libraries_and_git(confined, project, make_tree, tmp_path):
    commit_all(project)
    layer = Layer(tmp_path / "layer")
    write(layer.python, {"added.py": "print('added')"})
    tree = dataclasses.replace(make_tree(), layer=layer)
    options = {"tmp": write(tmp_path / "lasting", {"note": "kept\n"}), "role": "worker"}
    script = f'cat "$TMPDIR/note"; touch "$TMPDIR/new"; {PYTHON} -c "import added"; git ls-files app.py'
    assert (await confined(script, tree, **options)).output == "kept\nadded\napp.py\n"
    assert (options["tmp"] / "new").exists()


async def test_mktemp_stays_in_the_commands_own_folder(confined):
    script = 'test -d "$(mktemp -d)" && mktemp -t log && mktemp own.XXXXXX && echo "$TMPDIR"'
    named, own, tmp = (await confined(script)).output.splitlines()
    assert named.startswith(f"{tmp}/log.")
    assert own.startswith("own.")


async def test_a_macs_toolchains_are_readable(confined, user, monkeypatch):
    monkeypatch.setattr(visible, "sys", SimpleNamespace(platform="darwin"))
    write(user, {"Library/Python/3.13/package.py": "seen"})
    assert (await confined("cat ~/Library/Python/3.13/package.py")).output == "seen"


async def test_a_hidden_file_that_the_tests_need_is_named_with_a_remedy_that_works(confined, user, tmp_path):
    write(user, {"data/rates": ""})
    reads = "\n    def setUp(self):\n        open(os.path.expanduser('~/data/rates')).close()\n"
    files = PRICES | {"test_prices.py": f"import os\n{TESTS}{reads}"}
    command = f"{PYTHON} -m unittest -q"
    broken = await gate_for(tmp_path, files, command, sandbox="seatbelt").baseline()
    assert broken.access.allow_path == (str(user / "data/rates"),)

    allowed = gate_for(tmp_path, files, command, sandbox="seatbelt", allow_path=broken.access.allow_path)
    assert (await allowed.baseline()).status == "red"


@on_a_mac
def test_the_self_test_passes_with_free_ports_open(user):
    assert "Loopback is this Mac's own" in open_seatbelt(Settings(), Limits()).caveat


@on_a_mac
@pytest.mark.parametrize("access", ["", "port", "network"])
async def test_a_server_of_the_host_is_reached_only_if_allowed(confined, access):
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        settings = Settings(allow_port=(port,) if access == "port" else (), network=access == "network")
        done = await confined(f"echo > /dev/tcp/127.0.0.1/{port}", settings=settings)
    assert (done.exit_code == 0) == bool(access)


@on_a_mac
@pytest.mark.parametrize(
    "code",
    [
        "import socket as s; a = s.create_server(('127.0.0.1', 0)); s.create_connection(a.getsockname())",
        "from socket import *; a = socket(AF_UNIX); a.bind('s'); a.listen(); socket(AF_UNIX).connect('s')",
        "import multiprocessing as m; m.Pool(2).map(abs, [1])",
        "import os; os.openpty()",
        "import getpass, tempfile; getpass.getuser(); tempfile.mkdtemp()",
    ],
)
async def test_what_tests_usually_do_works(confined, code):
    done = await confined(f'{PYTHON} -c "{code}"')
    assert done.exit_code == 0, done.output


@on_a_mac
async def test_the_systems_tools_work(confined):
    done = await confined(
        "cat > a.c <<END\nint main(void) { return 0; }\nEND\n/usr/bin/cc a.c && ./a.out && mktemp"
    )
    assert done.exit_code == 0, done.output


@on_a_mac
async def test_a_unix_socket_of_the_host_is_closed_even_with_the_network(confined, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as server:
        server.bind("s")
        server.listen()
        code = "import socket as s; s.socket(s.AF_UNIX).connect('link')"
        done = await confined(f'ln -s {tmp_path}/s link; {PYTHON} -c "{code}"', network=True)
    assert "PermissionError" in done.output


@on_a_mac
async def test_the_environment_of_another_process_is_hidden(confined):
    with subprocess.Popen([PYTHON, "-c", "input()"], stdin=subprocess.PIPE, env={"KEY": "hunter2"}) as other:
        code = f"import psutil; print('ready'); print(psutil.Process({other.pid}).environ())"
        done = await confined(f'{PYTHON} -c "{code}"')
        other.communicate(b"\n")
    assert "ready" in done.output
    assert "hunter2" not in done.output


@on_a_mac
async def test_the_copy_cannot_be_swapped_for_a_symlink(confined, make_tree):
    tree = make_tree()
    await confined('mv "$PWD" "$TMPDIR/moved"', tree)
    assert (tree.root / "app.py").exists()


@on_a_mac
async def test_a_daemon_ends_with_its_command(confined, tmp_path):
    code = "import os, time; os.fork() and os._exit(0); os.setsid(); time.sleep(300)"
    done = await confined(f'{PYTHON} -c "{code}" {tmp_path}; sleep 1')
    assert done.exit_code == 0
    assert processes_with(str(tmp_path)) == []
