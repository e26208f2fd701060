import pytest

from tests.support.files import write
from tether_tui.workspace.workspace import Workspace


@pytest.fixture
def project(tmp_path):
    numbers = "".join(f"line {number}\n" for number in range(12))
    return write(tmp_path / "my prójèct", {"app.py": "VALUE = 1\n", "docs/long.txt": numbers})


@pytest.fixture
def create(project, home):
    """Takes the private copy, once the test has finished laying out the project."""
    return lambda folder=project, **options: Workspace.create(folder, home / "workspace", **options)


@pytest.fixture(params=["one by one", "in bulk"])
def either_way_of_laying(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr("tether_tui.workspace.mirror.BULK", 0)
