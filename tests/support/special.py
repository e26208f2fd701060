"""Run a project's tests with the recording hook, and inspect the patch, without the rest of the verifier."""

import textwrap

from tests.support.files import write
from tests.support.gates import PYTHON
from tether_tui.core.files import File
from tether_tui.core.settings import Settings
from tether_tui.gates.checks.special_casing.inspect import inspect_patch
from tether_tui.gates.checks.special_casing.recorder import CallRecorder
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workspace.workspace import Workspace

HOOK = "import tether_calls.record\ntether_calls.record.start()\n"


async def record(workspace, sandbox, changes, folder, script):
    """The recording of a run of `script`, which must pass."""
    recorder = CallRecorder(workspace, changes, lambda path: path.startswith("test"))
    with workspace.throwaway(changes) as tree:
        env = recorder.install(folder, sandbox.inside(tree))
        write(folder, {"sitecustomize.py": HOOK if env else ""})
        completed = await sandbox.run(Command(script, tree, 60, env, python_path=(folder,), shared=(folder,)))
    assert completed.exit_code == 0, completed.output
    return recorder.collect()


async def inspect(folder, originals, patched, *, script=None, sandbox="subprocess", budget=30):
    """The check and the findings for a patch. The test is `test.py`, run as a plain script."""
    workspace = Workspace.create(write(folder / "project", originals), folder / "workspace")
    changes = {path: File(textwrap.dedent(text).encode()) for path, text in patched.items()}
    chosen = choose_sandbox(Settings(sandbox=sandbox))
    (folder / "hook").mkdir()
    recording = await record(workspace, chosen, changes, folder / "hook", script or f"{PYTHON} test.py")
    return await inspect_patch(workspace, chosen, changes, recording, seed=0, budget=budget)
