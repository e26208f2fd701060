"""The checks that need no model."""

import asyncio
import platform
import sys

from tether_tui.cli.machine.diagnosis import Diagnosis, failed
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.text import one_line
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.sandbox.scratch import scratch_folder

_TRY_AUTO = "See whether a real sandbox works here: `tether doctor --sandbox auto`."
_TEST = """import unittest


class SandboxTest(unittest.TestCase):
    def test_the_copy_can_be_written(self):
        with open("ran", "w") as file:
            file.write("yes")
"""


def check_python() -> Diagnosis:
    """Tether cannot be installed on a Python that is too old, so this is for the record."""
    return Diagnosis("python", "PASS", f"{platform.python_version()} at {sys.executable}")


async def check_sandbox(settings: Settings) -> Diagnosis:
    try:
        sandbox = await asyncio.to_thread(choose_sandbox, settings)
        with scratch_folder("doctor") as folder:
            tree = Tree(folder / "copy", folder / "project")
            tree.root.mkdir()
            tree.project.mkdir()
            (tree.root / "test_doctor.py").write_text(_TEST)
            done = await sandbox.run(Command("python3 -m unittest -q", tree, timeout=60))
            ran = done.exit_code == 0 and (tree.root / "ran").exists()
    except TetherError as error:
        return failed("sandbox", error)
    if not ran:
        said = one_line(done.output.strip().rpartition("\n")[2], 200) or "no output"
        remedy = "Make `python3` available in it, or try another: `tether doctor --sandbox subprocess`."
        return Diagnosis("sandbox", "FAIL", f"a test did not run under {sandbox.name}: {said}", remedy)
    if not sandbox.isolated:
        detail = f"a test ran under {sandbox.name}, which does not isolate it"
        return Diagnosis("sandbox", "WARN", detail, sandbox.fallback_reason or _TRY_AUTO)

    detail = f"a test ran under {sandbox.name} in {done.seconds:.1f} s"
    if sandbox.fallback_reason:
        return Diagnosis("sandbox", "WARN", detail, sandbox.fallback_reason)
    if sandbox.caveat:
        detail += f", and its self-test passed. {sandbox.caveat}"
    return Diagnosis("sandbox", "PASS", detail)
