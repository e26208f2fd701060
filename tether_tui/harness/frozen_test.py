"""Finding the check that `--frozen-check` names: an earlier session's, or the user's own tests."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tether_tui.agent.direct.source import CodeFile
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Contract
from tether_tui.core.state import fold_all
from tether_tui.sessions.log import read_log
from tether_tui.sessions.store import find_session, log_path, workspace_folder
from tether_tui.workspace.edit import decode
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class FrozenTest:
    files: Changes
    contract: Contract | None = None
    loose: bool = False
    """A lone file, which belongs wherever the project keeps its tests."""

    def placed(self, test_files: list[str]) -> tuple[Changes, Contract]:
        files = self.files
        if self.loose:
            folders = Counter(PurePosixPath(path).parent for path in test_files if path.endswith(".py"))
            folder = max(folders, key=folders.__getitem__, default=PurePosixPath())
            files = {str(folder / name): file for name, file in files.items()}
        return files, self.contract or Contract(_nodes(files), evidence="Supplied by the user.")


def load_frozen_test(name: str, project: Path) -> FrozenTest:
    path = Path(name).expanduser()
    if path.exists():
        return _from_files(path.resolve(), project.resolve())
    try:
        id = find_session(name)
    except TetherError as error:
        raise TetherError(
            f"--frozen-check {name} is neither a path nor a session.", "Check the path, or see `tether list`."
        ) from error
    check = fold_all(read_log(log_path(id))).frozen_test
    if check is None:
        raise TetherError(f"Session {id} has no frozen check.", "Name one that was run with --write-test.")
    return FrozenTest(Workspace.open(workspace_folder(id)).load(check.snapshot), check.contract)


def _from_files(path: Path, project: Path) -> FrozenTest:
    if path.is_relative_to(project):
        raise TetherError(f"{path} is inside the project, where the model could read it.", "Move it outside.")
    if path.is_file():
        bundle = FrozenTest({path.name: File(path.read_bytes())}, loose=True)
    else:
        found = (
            file for file in sorted(path.rglob("*")) if file.is_file() and "__pycache__" not in file.parts
        )
        bundle = FrozenTest({file.relative_to(path).as_posix(): File(file.read_bytes()) for file in found})
    if not _nodes(bundle.files):
        raise TetherError(
            f"{path} holds no Python test.", "Give a file with test functions, or a folder of them."
        )
    return bundle


def _nodes(files: Changes) -> tuple[str, ...]:
    units = (unit for path, file in files.items() if file for unit in CodeFile(path, decode(file.data)).units)
    tests = (unit for unit in units if unit.function and unit.function.name.startswith("test"))
    return tuple(f"{unit.source.path}::{unit.name.replace('.', '::')}" for unit in tests)
