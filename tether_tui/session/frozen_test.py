"""Finding the test that `--frozen-check` names: an earlier session's, or the user's own tests."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File
from tether_tui.core.gate import Contract
from tether_tui.core.state import fold_all
from tether_tui.judge.languages.code import parse
from tether_tui.judge.languages.table import is_python
from tether_tui.session.index import find_session
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path, workspace_folder
from tether_tui.workspace.source import decode
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class FrozenTest:
    files: Changes
    contract: Contract | None = None
    loose: bool = False
    """A single file, which belongs wherever the project keeps its tests."""

    def placed(self, test_files: list[str]) -> tuple[Changes, Contract]:
        files = self.files
        if self.loose:
            folders = Counter(PurePosixPath(path).parent for path in test_files if is_python(path))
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
    test = fold_all(read_log(log_path(id))).frozen_test
    if test is None:
        raise TetherError(f"Session {id} has no frozen check.", "Name one that was run with --write-test.")
    return FrozenTest(Workspace.open(workspace_folder(id)).load(test.snapshot), test.contract)


def _from_files(path: Path, project: Path) -> FrozenTest:
    if path.is_relative_to(project):
        raise TetherError(f"{path} is inside the project, where the model could read it.", "Move it outside.")
    if path.is_file():
        test = FrozenTest({path.name: File(path.read_bytes())}, loose=True)
    else:
        found = (
            file for file in sorted(path.rglob("*")) if file.is_file() and "__pycache__" not in file.parts
        )
        test = FrozenTest({file.relative_to(path).as_posix(): File(file.read_bytes()) for file in found})
    if not _nodes(test.files):
        raise TetherError(
            f"{path} holds no Python test.", "Give a file with test functions, or a folder of them."
        )
    return test


def _nodes(files: Changes) -> tuple[str, ...]:
    return tuple(
        f"{path}::{function.full_name.replace('.', '::')}"
        for path, file in files.items()
        if file and is_python(path) and (code := parse(path, decode(file.data)))
        for function in code.functions
        if function.name.startswith("test")
    )
