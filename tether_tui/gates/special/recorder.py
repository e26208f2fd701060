"""Have a test run record its calls to the changed functions."""

import compileall
import functools
import marshal
import os
import shutil
import stat
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.files import Changes
from tether_tui.gates.special.patch import Patch, read_patch
from tether_tui.gates.special.tether_calls import plan
from tether_tui.workspace.workspace import Workspace

PACKAGE = "tether_calls"
LARGEST_FILE = 32 << 20
_MARSHAL_VERSION = 4


@dataclass(frozen=True)
class Recording:
    patch: Patch
    calls: bytes = b""
    """Holds pickles that the project's code could have forged. It is only ever opened in the sandbox."""
    interpreter: str = ""
    """The Python that ran the tests. A relative path is one in the project."""


class Recorder:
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
    shutil.copytree(_compiled_package(), package, dirs_exist_ok=True)
    package.chmod(0o755)
    targets = [(each.path, each.name, each.line, each.old_line, each.rebound) for each in patch.targets]
    contents = {"root": str(root), "targets": targets, **options}
    (package / plan.PLAN).write_bytes(marshal.dumps(contents, _MARSHAL_VERSION))
    return package


def read_output(path: Path) -> bytes:
    """A file that the sandbox wrote, and so could have made a link, a pipe or endless."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return b""
    try:
        return os.read(descriptor, LARGEST_FILE) if stat.S_ISREG(os.fstat(descriptor).st_mode) else b""
    finally:
        os.close(descriptor)


@functools.cache
def _compiled_package() -> str:
    """The sandbox keeps no bytecode, so bring some. It serves whenever the two Pythons are one version."""
    compileall.compile_dir(plan.FOLDER, quiet=2)
    return plan.FOLDER
