"""A session's counterexamples as files. They reach the project only when the user asks for that."""

from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.files import File
from tether_tui.core.state import State
from tether_tui.core.text import name_some
from tether_tui.workspace import transaction
from tether_tui.workspace.nofollow import read_file


def counterexample_files(state: State) -> dict[str, File]:
    """Those that the worker has mended too, since they are now regression tests."""
    return {each.path: File(each.source.encode(errors="replace")) for each in state.critic.objections}


def keep_counterexamples(state: State) -> list[str]:
    """Add them to the project, and give their paths. No file of the user's is replaced."""
    project = Path(state.job.project)
    files = counterexample_files(state)
    remedy = f"`tether diff {state.id} --counterexamples` prints the test."

    with transaction.exclusively():
        present = {path: read_file(project, path) for path in files}
        for path, file in present.items():
            if file not in (None, files[path]):
                raise TetherError(f"The project already has another {path}.", remedy)

        missing = [path for path, file in present.items() if file is None]
        try:
            transaction.commit([transaction.Swap.of(project, path, None, files[path]) for path in missing])
        except (OSError, transaction.FileChanged) as error:
            raise TetherError(f"Cannot add {name_some(missing)} to the project: {error}.", remedy) from error
    return list(files)
