"""Real backends for tests. The container's image is made from this machine's own programs."""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import time
from functools import cache
from pathlib import Path

import psutil
import pytest

from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings
from tether_tui.sandbox.choose import choose_sandbox

ISOLATED = ("bwrap", pytest.param("podman", marks=pytest.mark.real))
BACKENDS = (*ISOLATED, "subprocess")
OLD_BWRAP = "old bwrap"
"""The installed one, made to refuse overlays as versions before 0.11 do."""

_PROGRAMS = "sh bash cat env grep head id ls mkdir mv setsid sleep touch yes".split()  # noqa: SIM905
# The default runtime and limits are refused where the tests themselves run in a container.
_PODMAN_CONFIGURATION = """\
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
runtime = "runc"
"""


def settings_for(backend, monkeypatch, **options):
    if backend == OLD_BWRAP:
        monkeypatch.setenv("PATH", f"{_old_bwrap(shutil.which('bwrap'))}:{os.environ['PATH']}")
        return Settings(sandbox="bwrap", **options)
    if backend != "podman":
        return Settings(sandbox=backend, **options)
    if not (shutil.which("podman") and shutil.which("runc")):
        pytest.skip("podman and runc are not installed")
    monkeypatch.setenv("CONTAINERS_CONF", str(_podman_configuration()))
    return Settings(sandbox=backend, image=_image(), **options)


def open_sandbox(backend, monkeypatch, limits=None, **options):
    try:
        return choose_sandbox(settings_for(backend, monkeypatch, **options), limits)
    except TetherError as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(error.cause)


def processes_with(word):
    """The live processes that have `word` on their command line."""
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if word in " ".join(process.info["cmdline"] or ())]


async def until(condition, patience=60):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        await asyncio.sleep(0.02)


def _shared_file(name, text):
    """Written whole, because several test processes use it at once."""
    path = Path(tempfile.gettempdir(), f"tether-tests-{os.getuid()}", name)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    staged = path.with_suffix(f".{os.getpid()}")
    staged.write_text(text)
    staged.chmod(0o700)
    return staged.replace(path)


@cache
def _old_bwrap(program):
    if program is None:
        pytest.skip("bubblewrap is not installed")
    if Path(program).parent.name == "old":
        return Path(program).parent
    script = f'#!/bin/sh\nfor word; do [ "$word" != --overlay-src ] || exit 1; done\nexec {program} "$@"\n'
    return _shared_file("old/bwrap", script).parent


@cache
def _podman_configuration():
    return _shared_file("containers.conf", _PODMAN_CONFIGURATION)


@cache
def _image():
    """Named after its recipe, so that podman's store keeps it between runs."""
    recipe = hashlib.sha256(Path(__file__).read_bytes() + sys.base_prefix.encode()).hexdigest()[:12]
    name = f"localhost/tether-tests:{recipe}"
    with (_podman_configuration().parent / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if subprocess.run(["podman", "image", "exists", name]).returncode:
            with tempfile.NamedTemporaryFile(suffix=".tar") as archive:
                _write_root(archive.name)
                command = ["podman", "import", "--change=ENV PATH=/usr/local/bin:/bin", archive.name, name]
                subprocess.run(command, check=True, capture_output=True)
    return name


def _write_root(archive):
    programs = {f"/bin/{name}": shutil.which(name) for name in _PROGRAMS}
    python = os.path.realpath(sys.executable)
    library = Path(sysconfig.get_path("stdlib"))
    binaries = [*programs.values(), python, *library.glob("lib-dynload/*.so")]
    linked = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    files = programs | {path: path for path in re.findall(r"\s(/(?:usr|lib)\S+) \(0x", linked)}
    files |= {str(path): path for path in Path("/usr/lib/locale").glob("C.*")}
    if python.startswith("/usr/"):
        # Any other interpreter is mounted as a toolchain.
        names = [python, *map(str, Path(python).parent.glob("python3")), str(library)]
        files |= {path: path for path in names}
    with tarfile.open(archive, "w", dereference=True) as root:
        for name, source in files.items():
            root.add(source, name)
