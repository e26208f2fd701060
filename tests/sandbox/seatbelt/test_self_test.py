import os
import sys
from types import SimpleNamespace

import pytest

from tether_tui.cli.machine.host import check_sandbox
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.sandbox import choose
from tether_tui.sandbox.backends.probe import Unavailable
from tether_tui.sandbox.backends.seatbelt import backend


@pytest.fixture
def mac(monkeypatch):
    """A Mac with no container engine."""

    def no_engine(name, settings, limits):
        raise Unavailable(name, "it is not installed", "Install it.")

    monkeypatch.setattr(choose, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(choose, "Container", no_engine)


async def test_auto_takes_seatbelt_on_a_mac_and_doctor_says_what_it_cannot_promise(
    mac, stand_in, user, monkeypatch
):
    monkeypatch.setenv("PATH", f"{os.path.dirname(sys.executable)}:{os.defpath}")
    stand_in()
    diagnosis = await check_sandbox(Settings())
    assert diagnosis.status == "PASS"
    assert "under seatbelt" in diagnosis.detail
    assert "Loopback is this Mac's own" in diagnosis.detail
    assert os.listdir(user) == [".ssh"]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("shows the home folder", "could read a file in the home folder."),
        ("ignores denials", "could read a .env file."),
        ("writes anywhere", "could write outside the copy."),
        ("shares processes", "could signal a process outside it."),
        ("opens every port", "could connect to a server on this machine."),
        ("closes every port", "could not connect to a port that was allowed."),
    ],
)
def test_a_broken_promise_is_found_and_named(stand_in, fault, reason):
    stand_in(fault)
    with pytest.raises(TetherError) as raised:
        choose.choose_sandbox(Settings(sandbox="seatbelt"))
    assert raised.value.cause.endswith(f"in its self-test, a command {reason}")


async def test_auto_falls_back_and_says_why(mac, stand_in):
    stand_in("nested")
    sandbox = choose.choose_sandbox(Settings())
    assert (sandbox.name, sandbox.isolated) == ("subprocess", False)
    assert "cannot start inside another sandbox" in sandbox.fallback_reason

    diagnosis = await check_sandbox(Settings())
    assert (diagnosis.status, diagnosis.remedy) == ("WARN", sandbox.fallback_reason)


def test_a_fallback_to_a_container_says_why_too(mac, stand_in, monkeypatch):
    stand_in("nested")
    monkeypatch.setattr(choose, "Container", lambda name, *_: SimpleNamespace(name=name, isolated=True))
    assert "The seatbelt sandbox cannot be used" in choose.choose_sandbox(Settings()).fallback_reason


def test_a_system_that_lists_no_ports_has_them_all_closed(stand_in, monkeypatch):
    stand_in()
    monkeypatch.setattr(backend, "listening_ports", set)
    assert "unless --allow-port" in choose.choose_sandbox(Settings(sandbox="seatbelt")).caveat


def test_seatbelt_elsewhere_than_on_a_mac_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setattr(backend, "PROGRAM", str(tmp_path / "absent"))
    with pytest.raises(TetherError, match="It is part of macOS"):
        choose.choose_sandbox(Settings(sandbox="seatbelt"))
