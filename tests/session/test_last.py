from types import SimpleNamespace

import pytest

from tests.support.files import write
from tether_tui.core.errors import TetherError
from tether_tui.session.last import last_session


@pytest.fixture
def last(tmp_path):
    write(tmp_path, {f"{name}/.git/HEAD": "" for name in ("shop", "blog", "mono", "new", "shop/vendor/lib")})
    projects = ["blog", "mono/api", "plain", "shop", "mono/web"]
    sessions = [SimpleNamespace(id=name, project=str(tmp_path / name), task_id=None) for name in projects]
    return lambda folder, *newer: last_session([*newer, *sessions], tmp_path / folder).id


@pytest.mark.parametrize(
    ("folder", "id"),
    [
        ("shop", "shop"),
        ("shop/src", "shop"),
        ("plain/src", "plain"),
        ("mono/web", "mono/web"),
        ("mono", "mono/api"),
        ("elsewhere", "blog"),
    ],
)
def test_last_is_the_newest_session_of_this_project(last, folder, id):
    assert last(folder) == id


@pytest.mark.parametrize("folder", ["new", "shop/vendor/lib", "mono/docs"])
def test_a_project_with_no_session_never_gets_another_projects(last, folder):
    with pytest.raises(TetherError, match="no session of this project"):
        last(folder)


def test_a_task_counts_anywhere(last):
    task = SimpleNamespace(id="task", project="/tasks/one/repo", task_id="one")
    assert last("shop", task) == last("new", task) == "task"
