from pathlib import Path

import pytest

from tests.support.sandboxes import settings_for
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.sandbox import scratch
from tether_tui.sandbox.backends.image import DEFAULT_IMAGE, build_image
from tether_tui.sandbox.choose import choose_sandbox


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts stand-ins for programs on an otherwise empty PATH."""
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)

    return install


@pytest.mark.parametrize("name", ["bwrap", "docker", "podman"])
def test_a_backend_that_was_named_is_never_replaced(install, name):
    with pytest.raises(TetherError, match=f"The {name} sandbox cannot be used: it is not installed"):
        choose_sandbox(Settings(sandbox=name))


def test_an_unknown_backend_is_an_error():
    with pytest.raises(TetherError, match="no sandbox called 'jail'"):
        choose_sandbox(Settings(sandbox="jail"))


def test_bubblewrap_is_probed_by_running_it(install):
    install("bwrap", "echo 'bwrap: No permissions to create new namespace' >&2; exit 1")
    assert not choose_sandbox(Settings()).isolated
    with pytest.raises(TetherError, match="No permissions to create new namespace"):
        choose_sandbox(Settings(sandbox="bwrap"))


def test_a_fallback_says_why_and_gives_the_command_that_mends_it(install):
    install("bwrap", "echo 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted' >&2; exit 1")
    reason = choose_sandbox(Settings()).fallback_reason
    assert "RTM_NEWADDR" in reason and "apparmor_parser -r" in reason
    assert choose_sandbox(Settings(sandbox="subprocess")).fallback_reason == ""


def test_an_engine_that_refuses_the_cpu_cap_runs_without_it(install):
    install("docker", 'case "$*" in *--cpus*) exit 125;; esac')
    assert choose_sandbox(Settings(sandbox="docker")).isolated


def test_temporary_folders_move_to_where_the_engine_can_see_them(install, tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "_parent", None)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "user")
    install("docker", f'case "$*" in *source={tmp_path}/user/*) ;; *source=*) exit 125;; esac')
    choose_sandbox(Settings(sandbox="docker"))
    with scratch.scratch_folder("test") as folder:
        assert folder.is_relative_to(tmp_path / "user")


def test_the_whole_home_folder_cannot_be_allowed():
    with pytest.raises(TetherError, match="Name the file or folder"):
        choose_sandbox(Settings(allow_path=(str(Path.home()),)))


def test_an_old_bubblewrap_without_overlays_is_still_used(install):
    install("bwrap", 'case "$*" in *--overlay-src*) exit 1;; esac')
    assert choose_sandbox(Settings()).name == "bwrap"


def test_auto_takes_a_container_before_a_subprocess(install):
    install("docker", "exit 0")
    assert choose_sandbox(Settings()).name == "docker"


def test_an_image_never_ends_in_a_subprocess(install):
    with pytest.raises(TetherError, match="leave out --image"):
        choose_sandbox(Settings(image="mine"))


def test_a_missing_image_is_named_and_not_pulled(monkeypatch):
    settings_for("podman", monkeypatch)
    with pytest.raises(TetherError, match="there is no image localhost/absent"):
        choose_sandbox(Settings(sandbox="podman", image="localhost/absent"))


def test_the_image_is_built_from_the_bundled_dockerfile(install):
    install("docker", 'test -f "$4/Dockerfile" && echo "$1 $2 $3"')
    lines = []
    assert build_image("docker", lines.append) == DEFAULT_IMAGE
    assert lines == [f"build --tag {DEFAULT_IMAGE}\n"]


def test_a_failed_build_says_why(install):
    install("podman", "echo STEP 1; echo 'Error: no route' >&2; exit 125")
    with pytest.raises(TetherError, match="could not build the sandbox image: Error: no route"):
        build_image("podman")
