import gc
import os
import shutil

import pytest
from hypothesis import settings

from tether_tui.config.folders import bundled

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests that need a real model")


def pytest_xdist_auto_num_workers():
    """Most tests spend a part of their time waiting for a process."""
    return min(2 * (os.cpu_count() or 1), 12)


def pytest_collection_modifyitems(config, items):
    if config.getoption("--all"):
        return
    for item in items:
        if item.get_closest_marker("llm"):
            item.add_marker(pytest.mark.skip(reason="needs a real model; run with --all"))


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test has its own state folder, and sees none of the developer's settings."""
    for name in list(os.environ):
        if name.startswith(("TETHER_", "OLLAMA_", "OPENAI_")) or name == "NO_COLOR":
            monkeypatch.delenv(name)
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TETHER_HOME", str(folder))
    # This checkout is a project too, and `last` would look for sessions of it.
    monkeypatch.chdir(tmp_path_factory.mktemp("nowhere"))
    return folder


@pytest.fixture
def prices(tmp_path):
    """A project whose one bug multiplies by the tax rate."""
    return shutil.copytree(bundled("tasks") / "workshop/01-prices/repo", tmp_path / "prices")


def pytest_collection_finish():
    """The collected suite lives to the end, and the garbage collector would walk it again and again."""
    gc.collect()
    gc.freeze()
