"""Where a Mac keeps things, tried on any system with a home folder that is laid out as a Mac's."""

import base64
import hashlib
import sys
from types import SimpleNamespace

import psutil
import pytest

from tests.support.files import write
from tether_tui.core.settings import Settings
from tether_tui.sandbox import listeners, scratch
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox

NETSTAT = """\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50112        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
"""


@pytest.fixture
def output_of(tmp_path, monkeypatch, make_tree):
    monkeypatch.setenv("HOME", str(tmp_path / "user"))
    for name in ("VIRTUAL_ENV", "PYTHONUSERBASE", "PNPM_HOME", "POETRY_VIRTUALENVS_PATH"):
        monkeypatch.delenv(name, raising=False)

    async def output_of(script):
        return (
            await choose_sandbox(Settings(sandbox="subprocess")).run(Command(script, make_tree(), 60))
        ).output

    return output_of


async def test_both_kinds_of_python_find_the_users_packages(output_of, tmp_path):
    write(tmp_path / "user", {"Library/Python/3.13/a": "framework\n", ".local/lib/b": "other\n"})
    output = await output_of('cat ~/Library/Python/3.13/a ~/.local/lib/b; echo "${PYTHONUSERBASE-unset}"')
    assert output == "framework\nother\nunset\n"


async def test_poetry_and_pnpm_are_pointed_at_the_projects_own_packages(output_of, tmp_path, project):
    mark = base64.urlsafe_b64encode(hashlib.sha256(str(project).encode()).digest()).decode()[:8]
    names = [f"app-{mark}-py3.12", f"app-{mark}-py3.13", "app-AAAAAAAA-py3.12"]
    files = {f"{name}/pyvenv.cfg": "" for name in names} | {"envs.toml": f'[app-{mark}]\nminor = "3.12"'}
    environments = write(tmp_path / "user/Library/Caches/pypoetry/virtualenvs", files)
    pnpm = write(tmp_path / "user/Library/pnpm", {"pnpm": ""})
    assert await output_of('echo "$VIRTUAL_ENV $PNPM_HOME"') == f"{environments / names[0]} {pnpm}\n"


def test_listening_ports_come_from_netstat_without_root(tmp_path, monkeypatch):
    def denied(kind):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil, "net_connections", denied)
    monkeypatch.setattr(listeners, "NETSTAT", str(tmp_path / "netstat"))
    assert listeners.listening_ports() is None

    write(tmp_path, {"netstat": f"#!/bin/sh\necho '{NETSTAT}'"})
    (tmp_path / "netstat").chmod(0o755)
    assert listeners.listening_ports() == {5432, 6379, 8080}


@pytest.mark.skipif(sys.platform == "darwin", reason="needs a cp that refuses -c")
def test_a_folder_is_copied_where_it_cannot_be_cloned(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "sys", SimpleNamespace(platform="darwin"))
    scratch.copy_folder(write(tmp_path / "from", {"a": "text"}), tmp_path / "to")
    assert (tmp_path / "to/a").read_text() == "text"
