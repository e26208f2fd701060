"""Have a test run record its calls to the changed functions."""

import marshal
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.files import Changes
from tether_tui.gates.checks.special_casing.patch import Patch, read_patch
from tether_tui.gates.checks.special_casing.tether_calls import plan
from tether_tui.gates.run.staging import copy_package, read_output
from tether_tui.workspace.workspace import Workspace

PACKAGE = "tether_calls"
_MARSHAL_VERSION = 4


@dataclass(frozen=True)
class Recording:
    patch: Patch
    calls: bytes = b""
    """Holds pickles that the project's code could have forged. It is only ever opened in the sandbox."""
    interpreter: str = ""
    """The Python that ran the tests. A relative path is one in the project."""


class CallRecorder:
    def __init__(self, workspace: Workspace, changes: Changes, is_test_file: Callable[[str], bool]) -> None:
        self._patch = read_patch(workspace.original, changes, is_test_file)
        self._installed: tuple[Path, Path] | None = None

    def install(self, folder: Path, root: Path) -> dict[str, str]:
        """Put the hook in `folder`, which the run shares and has on its path. Returns variables to set."""
        if not self._patch.targets:
            return {}
        self._installed = install_package(folder, root, self._patch), root
        return {"TETHER_CALLS": "1"}

    def collect(self) -> Recording:
        if self._installed is None:
            return Recording(self._patch)
        package, root = self._installed
        named = read_output(package / plan.INTERPRETER).partition(b"\n")[0]
        interpreter = Path(os.fsdecode(named))
        if interpreter.is_relative_to(root):
            interpreter = interpreter.relative_to(root)
        return Recording(self._patch, read_output(package / plan.CALLS), str(interpreter) if named else "")


def install_package(folder: Path, root: Path, patch: Patch, **options: object) -> Path:
    """Copy the sandbox's half of the check into `folder`, with its plan."""
    package = folder / PACKAGE
    copy_package(Path(plan.FOLDER), package)
    targets = [(each.path, each.name, each.line, each.old_line, each.rebound) for each in patch.targets]
    contents = {"root": str(root), "targets": targets, **options}
    (package / plan.PLAN).write_bytes(marshal.dumps(contents, _MARSHAL_VERSION))
    return package


Recorder = CallRecorder
