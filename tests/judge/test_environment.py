"""A baseline that the sandbox made red is broken, with a remedy that works. A real red stays red."""

import shutil
import socket
import subprocess
import venv

import pytest

from tests.support.files import write
from tests.support.gates import FIXED, PRICES, TESTS, UNITTEST, gate_for, patch
from tests.support.sandboxes import until
from tether_tui.core.access import Access
from tether_tui.core.settings import Settings


def with_set_up(code, top=""):
    return PRICES | {
        "test_prices.py": f"import os, socket\n{top}\n{TESTS}\n    def setUp(self):\n        {code}\n"
    }


async def remedy_for(folder, files, command=UNITTEST, sandbox="bwrap", **settings):
    """The flags that the broken baseline asks for, once they are seen to let the fix pass."""
    result = await gate_for(folder, files, command, sandbox=sandbox, **settings).baseline()
    assert result.status == "broken", result.feedback
    assert result.access.flags in result.remedy
    gate = gate_for(folder, files, command, sandbox=sandbox, **result.access.overrides(Settings(**settings)))
    assert (await gate.baseline()).status == "red"
    assert (await gate.run(patch({"prices.py": FIXED}))).green
    return result.access


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server.getsockname()[1]


@pytest.mark.parametrize(
    ("code", "top"),
    [
        ("os.environ['SHOP_URL']", ""),
        ("URL.strip()", "URL = os.getenv('SHOP_URL')\nos.getenv('SHOP_MODE', 'test')"),
        ("URL or self.skipTest('no shop')", "URL = os.getenv('SHOP_URL')"),
    ],
)
async def test_an_exported_variable_is_named(tmp_path, monkeypatch, code, top):
    monkeypatch.setenv("SHOP_URL", "hunter2")
    monkeypatch.setenv("SHOP_MODE", "live")
    assert await remedy_for(tmp_path, with_set_up(code, top)) == Access(env=("SHOP_URL",))


async def test_a_variable_that_holds_an_address_brings_its_port(tmp_path, monkeypatch, port):
    monkeypatch.setenv("SHOP_URL", f"shop://localhost:{port}")
    files = with_set_up("socket.create_connection(('localhost', os.environ['SHOP_URL'][17:])).close()")
    assert (await remedy_for(tmp_path, files)).flags == f"--env SHOP_URL --allow-port {port}"


async def test_the_variables_that_a_database_client_reads_by_itself_are_named(tmp_path, monkeypatch, port):
    monkeypatch.setenv("PGPORT", str(port))
    error = 'connection to server on socket "/none/.s.PGSQL.5432" failed'
    files = with_set_up(f"raise OSError({error!r})")
    access = (await gate_for(tmp_path, files, sandbox="bwrap").baseline()).access
    assert "PGPORT" in access.env and access.allow_port == (port,)


async def test_a_port_is_found_when_the_error_does_not_name_it(tmp_path, port):
    files = with_set_up("socket.create_connection(('127.0.0.1', PORT)).close()", f"PORT = {port}")
    assert await remedy_for(tmp_path, files) == Access(allow_port=(port,))


@pytest.mark.parametrize("sandbox", ["bwrap", "subprocess"])
async def test_a_path_outside_the_project_is_named(tmp_path, sandbox):
    write(tmp_path, {"data/rates.csv": ""})
    access = await remedy_for(tmp_path, with_set_up("open('../data/rates.csv').close()"), sandbox=sandbox)
    assert access == Access(allow_path=(str(tmp_path / "data"),))


async def test_a_dotenv_file_that_the_project_loads_is_named(tmp_path):
    loader = (
        "# As dotenv does.\nif os.path.exists('.env'): os.environ.update([open('.env').read().split('=')])"
    )
    files = with_set_up("os.environ['SHOP_KEY']", loader) | {".env": "SHOP_KEY=hunter2"}
    (path,) = (await remedy_for(tmp_path, files)).allow_path
    assert path.endswith("/.env")


async def test_a_virtualenv_that_is_not_active_is_named(tmp_path):
    venv.create(tmp_path / "project/env3", symlinks=True)
    write(next(tmp_path.glob("project/env3/lib/*/site-packages")), {"shop_client.py": ""})
    access = await remedy_for(tmp_path, with_set_up("pass", "import shop_client"), "python3 -m unittest")
    assert access == Access(env=(f"VIRTUAL_ENV={tmp_path}/project/env3",))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            with_set_up("pass", "import shop_client") | {"requirements.txt": "Shop-Client>=2"},
            "depends on shop_client",
        ),
        (with_set_up("os.environ['SHOP_KEY']") | {".env": "export SHOP_KEY=hunter2"}, "SHOP_KEY from .env"),
    ],
)
async def test_what_no_flag_can_mend_is_still_explained(tmp_path, files, cause):
    result = await gate_for(tmp_path, files, sandbox="bwrap").baseline()
    assert (result.status, result.access) == ("broken", None)
    assert cause in result.feedback and result.remedy


@pytest.mark.parametrize(
    "code",
    [
        "os.environ['NOT_EXPORTED_ANYWHERE']",
        "os.environ['SHOP_URL'] = 'a'; self.assertEqual(os.environ['SHOP_URL'], 'b')",
        "s = socket.socket(); s.bind(('127.0.0.1', 0)); socket.create_connection(s.getsockname())",
        "open('/no/such/rates.csv')",
        "import module_that_the_fix_adds",
    ],
)
async def test_a_failure_that_the_host_would_have_too_is_red(tmp_path, monkeypatch, code):
    monkeypatch.setenv("SHOP_URL", "set")
    assert (await gate_for(tmp_path, with_set_up(code), sandbox="bwrap").baseline()).status == "red"


@pytest.mark.real
@pytest.mark.skipif(not shutil.which("redis-server"), reason="redis-server is not installed")
async def test_a_real_redis_is_recognised_reached_and_missed_when_it_stops(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    ping = (
        f"with socket.create_connection(('localhost', {port})) as r: r.send(b'PING\\r\\n'); reply = r.recv(9)"
    )
    files = with_set_up(f"{ping}\n        if reply != b'+PONG\\r\\n': raise OSError('Connection closed')")
    argv = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    log = tmp_path / "redis.log"
    with subprocess.Popen([*argv, "--logfile", log], cwd=tmp_path) as redis:
        try:
            await until(lambda: log.exists() and "Ready to accept" in log.read_text())
            assert await remedy_for(tmp_path, files) == Access(allow_port=(port,))
        finally:
            redis.terminate()
    result = await gate_for(tmp_path, files, sandbox="bwrap", allow_port=(port,)).baseline()
    assert result.status == "broken" and "nothing is listening" in result.feedback
