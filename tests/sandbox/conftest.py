import pytest

from tests.support.files import write
from tests.support.sandboxes import BACKENDS, open_sandbox, settings_for
from tether_tui.sandbox.base import Command
from tether_tui.workspace.workspace import Workspace

_opened = {}


@pytest.fixture(params=BACKENDS)
def backend(request):
    return request.param


@pytest.fixture
def sandbox(backend, monkeypatch):
    """Probing starts a container, so each backend is opened once."""
    if backend not in _opened:
        _opened[backend] = open_sandbox(backend, monkeypatch)
    settings_for(backend, monkeypatch)
    return _opened[backend]


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "my, prój'ect", {"app.py": "VALUE = 1\n", "tests/test_app.py": "pass\n"})


@pytest.fixture
def make_tree(project, home):
    return lambda folder=project: Workspace.create(folder, home / "work space").tree


@pytest.fixture
def run(sandbox, make_tree):
    """Runs a script in a new copy of the project, unless a tree is given."""

    async def run(script, tree=None, *, timeout=60, on_output=None, **options):
        return await sandbox.run(Command(script, tree or make_tree(), timeout, **options), on_output)

    return run
