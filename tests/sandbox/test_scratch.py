import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from tests.support.files import write
from tests.support.sandboxes import until
from tether_tui.core.errors import TetherError
from tether_tui.sandbox.scratch import scratch_folder

HOLDER = """
from tether_tui.sandbox.scratch import scratch_folder
with scratch_folder("test") as folder:
    print(folder, flush=True)
    input()
"""


def test_a_scratch_folder_goes_with_its_read_only_parts_but_not_what_it_links_to(tmp_path):
    write(tmp_path, {"precious": "keep"})
    with scratch_folder("test") as folder:
        write(folder, {"locked/file": ""})
        (folder / "link").symlink_to(tmp_path)
        (folder / "locked").chmod(0)
    assert not folder.exists() and (tmp_path / "precious").exists()


async def test_a_scratch_folder_goes_when_tether_is_killed(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    env = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([sys.executable, "-c", HOLDER], env=env, **pipes) as holder:
        folder = Path(holder.stdout.readline().strip())
        assert folder.parent == tmp_path.resolve() and folder.is_dir()
        holder.kill()
    await until(lambda: not folder.exists())


def test_a_temporary_folder_that_cannot_be_written_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    with pytest.raises(TetherError, match="TMPDIR"), scratch_folder("test"):
        pass
