import shlex
import shutil
import sys

import pytest

from tests.support import seatbelt
from tests.support.files import write
from tether_tui.sandbox.backends.seatbelt import backend


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder of the test's own."""
    folder = write(tmp_path / "user", {".ssh/key": "hunter2"})
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def stand_in(tmp_path, monkeypatch, user):
    """Puts the stand-in, with the named fault, in the place of `sandbox-exec`."""
    if not shutil.which("bwrap"):
        pytest.skip("the stand-in needs bubblewrap")

    def install(fault="none"):
        program = tmp_path / "sandbox-exec"
        start = shlex.join([sys.executable, "-IS", seatbelt.__file__, fault])
        program.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        program.chmod(0o755)
        monkeypatch.setattr(backend, "PROGRAM", str(program))

    return install
