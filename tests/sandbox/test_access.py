"""What the user lets into the sandbox. Every server is started by the test itself."""

import asyncio
import os
import socket
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.gates import PYTHON
from tests.support.sandboxes import ISOLATED, open_sandbox, processes_with
from tether_tui.sandbox.base import Command


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder."""
    (tmp_path / "user").mkdir()
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")
    return tmp_path / "user"


@asynccontextmanager
async def counting_server():
    """Answers with the number of bytes that it got, once the client has finished sending."""

    async def answer(reader, writer):
        writer.write(b"%d" % len(await reader.read()))
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


async def test_named_variables_and_paths_come_in(backend, monkeypatch, project, make_tree, user):
    monkeypatch.setenv("EXPORTED", "it's\nhere")
    monkeypatch.setenv("OTHER", "hunter2")
    write(user, {"data/rates": "rates\n", "private": "hunter2"})
    write(project, {".env": "dotenv\n"})
    paths = tuple(map(str, (user / "data", project / ".env", project / "app.py")))
    sandbox = open_sandbox(backend, monkeypatch, env=("EXPORTED", "GIVEN=a=b", "UNSET"), allow_path=paths)
    tree = make_tree()
    write(tree.root, {"app.py": "copy\n"})
    script = 'echo "$EXPORTED $GIVEN ${UNSET-unset} ${OTHER-unset}"; cat ~/data/rates .env app.py ~/private'
    output = (await sandbox.run(Command(f"{script} 2>/dev/null", tree, 60))).output
    assert output == "it's\nhere a=b unset unset\nrates\ndotenv\ncopy\n"
    if sandbox.isolated:
        assert "Read-only" in (await sandbox.run(Command("echo x > ~/data/rates", tree, 60))).output


@pytest.mark.parametrize("backend", ["podman"])
async def test_a_value_is_on_no_command_line(sandbox, make_tree):
    secret = os.urandom(8).hex()
    async with sandbox.start(Command('echo "$KEY"; cat', make_tree(), 60, env={"KEY": secret})) as process:
        assert await process.stdout.readline() == f"{secret}\n".encode()
        assert not processes_with(secret)


CLIENT = """
import socket, sys
for port in sys.argv[1:]:
    try:
        with socket.create_connection(("127.0.0.1", int(port))) as server:
            server.sendall(bytes(3_000_000))
            server.shutdown(socket.SHUT_WR)
            print(server.recv(20).decode())
    except ConnectionRefusedError:
        print("refused")
"""


@pytest.mark.parametrize("backend", ISOLATED)
async def test_only_an_allowed_port_is_reached(backend, monkeypatch, project, make_tree):
    write(project, {"client.py": CLIENT})
    async with counting_server() as allowed, counting_server() as own, counting_server() as other:
        sandbox = open_sandbox(backend, monkeypatch, allow_port=(allowed,))
        command = Command(
            f"{PYTHON} client.py {allowed} {own} {other} {allowed}", make_tree(), 60, ports=(own,)
        )
        assert (await sandbox.run(command)).output.split() == ["3000000", "3000000", "refused", "3000000"]


@pytest.mark.parametrize("backend", ["bwrap"])
async def test_an_allowed_path_can_be_a_services_socket(backend, monkeypatch, make_tree):
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as server:
        server.bind(f"{folder}/db")
        server.listen()
        script = f"{PYTHON} -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"{folder}/db\")'"
        sandbox = open_sandbox(backend, monkeypatch, allow_path=(f"{folder}/db",))
        assert (await sandbox.run(Command(script, make_tree(), 60))).exit_code == 0


@pytest.mark.parametrize("backend", ["bwrap"])
async def test_dependency_caches_come_without_their_credentials(
    backend, monkeypatch, project, make_tree, user
):
    monkeypatch.setenv("HOME", str(user))
    for name in ("CARGO_HOME", "GRADLE_USER_HOME"):
        monkeypatch.delenv(name, raising=False)
    write(user, {".m2/repository/a.jar": "seen", ".m2/settings.xml": "hunter2", ".npmrc": "hunter2"})
    write(user, {".gradle/caches/b.jar": "seen", ".gradle/gradle.properties": "hunter2"})
    write(user, {".cargo/config.toml": '[registries.own]\nindex = "seen"\ntoken = "hunter2"\n'})
    write(project, {"build.gradle": ""})
    command = Command("grep -rh . ~; touch ~/.gradle/caches/lock", make_tree(), 60)
    completed = await open_sandbox(backend, monkeypatch).run(command)
    assert completed.exit_code == 0 and completed.output.count("seen") == 3
    assert "hunter2" not in completed.output
    assert not (user / ".gradle/caches/lock").exists()


@pytest.mark.parametrize("backend", ["subprocess"])
async def test_a_long_tmpdir_leaves_room_for_a_socket(backend, monkeypatch, make_tree, tmp_path):
    (tmp_path / ("t" * 60)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / ("t" * 60)))
    completed = await open_sandbox(backend, monkeypatch).run(Command("echo $TMPDIR", make_tree(), 60))
    assert len(completed.output) < 50
