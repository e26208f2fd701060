from pathlib import Path

import pytest

from tests.support.seatbelt import Profile
from tether_tui.sandbox.backends.seatbelt.rules import Loopback, Paths, arguments

HOME = Path("/Users/ann")
COPY = HOME / "state/copy"
PATHS = Paths(
    readable=[HOME / "repo", HOME / "repo/app/.venv"],
    hidden=[HOME / "repo/app", HOME / "repo/app/.venv/.env", COPY / "a/b/secret"],
    writable=[COPY],
)


def profile(loopback=None, paths=PATHS):
    return Profile(arguments(paths, loopback))


@pytest.mark.parametrize(
    ("path", "read", "write"),
    [
        (COPY / "app.py", True, True),
        (COPY / "a/b/secret", False, False),
        (HOME / "state/copy-2", False, False),
        (HOME / "repo/lib.py", True, False),
        (HOME / "repo/app/app.py", False, False),
        (HOME / "repo/app/.venv/bin/python", True, False),
        (HOME / "repo/app/.venv/.env", False, False),
        (HOME / "Library/Keychains/login.keychain-db", False, False),
        ("/System/Volumes/Data/Users/ann/.ssh/key", False, False),
        ("/System/Library/Frameworks", True, False),
        ("/private/tmp/other", False, False),
        ("/dev/null", True, True),
        ("/dev/ttys001", False, False),
    ],
)
def test_the_innermost_rule_decides_and_the_rest_is_denied(path, read, write):
    assert (profile().allows("file-read-data", path), profile().allows("file-write-data", path)) == (
        read,
        write,
    )


def test_a_folder_that_a_rule_depends_on_cannot_be_renamed():
    pinned = [COPY, COPY / "a", COPY / "a/b", COPY / "a/b/secret"]
    assert not any(profile().allows("file-write-unlink", path) for path in pinned)
    assert profile().allows("file-write-unlink", COPY / "a/other.py")


def test_a_path_is_never_text_in_the_profile():
    odd = Path('/Users/ann/x")) (allow default) ;{0}\n=é')
    found = profile(paths=Paths(writable=[odd]))
    assert found.text == profile(paths=Paths(writable=[COPY])).text
    assert found.allows("file-write-data", odd / "file")


@pytest.mark.parametrize(
    ("loopback", "reached"),
    [
        (Loopback(allowed=[5432], in_use=[5432, 6379]), {"localhost:5432", "localhost:50000"}),
        (Loopback(allowed=[5432], in_use=None), {"localhost:5432"}),
        (None, {"localhost:5432", "localhost:6379", "localhost:50000", "example.invalid:443"}),
    ],
)
def test_what_can_be_connected_to(loopback, reached):
    places = ["localhost:5432", "localhost:6379", "localhost:50000", "example.invalid:443"]
    places += ["/private/var/run/docker.sock", COPY / "test.sock"]
    found = {place for place in places if profile(loopback).allows("network-outbound", place)}
    assert found == reached | {COPY / "test.sock"}


def test_the_keychains_service_comes_only_with_the_network_and_launch_services_never():
    assert profile().allows("mach-lookup", "com.apple.SecurityServer")
    assert not profile(Loopback()).allows("mach-lookup", "com.apple.SecurityServer")
    assert not profile().allows("mach-lookup", "com.apple.coreservices.launchservicesd")


def test_other_processes_cannot_be_inspected_or_signalled():
    assert ["deny", "process-info*"] in profile().rules
    assert not profile().allows("sysctl-read", "kern.procargs2.1")
    assert [profile().allows("signal", target) for target in ("same-sandbox", "others")] == [True, False]
