"""Which session `last` stands for: the newest of the project that the user is in."""

from collections.abc import Sequence
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.result import Result


def last_session(sessions: Sequence[Result], folder: Path) -> Result:
    """`sessions` are newest first. A task belongs to no project, so its session counts anywhere."""
    if not sessions:
        raise TetherError("There are no sessions yet.", "Start one with `tether run`, or try `tether demo`.")

    repository = _repository_of(folder)
    projects = {path for path in {session.project for session in sessions} if belongs(path, folder)}
    own = [session for session in sessions if session.project in projects]
    if not own and repository is None:
        return sessions[0]

    for session in sessions:
        if session in own[:1] or session.task_id is not None:
            return session

    raise TetherError(
        f"There is no session of this project, {repository}.",
        "For a session of another project, give its id. `tether list` shows them all.",
    )


def belongs(project_path: str, folder: Path) -> bool:
    """A repository inside a project's folder is another project. A monorepo's top has its parts' sessions."""
    if not project_path:
        return False

    project = Path(project_path)
    repository = _repository_of(folder)
    if folder.is_relative_to(project):
        return repository is None or project.is_relative_to(repository)

    return repository is not None and project.is_relative_to(folder) and _repository_of(project) == repository


def _repository_of(folder: Path) -> Path | None:
    """A repository of dotfiles in the home folder does not make a project of all that is under it."""
    home = Path.home().resolve()
    tops = (top for top in (folder, *folder.parents) if not home.is_relative_to(top))
    return next((top for top in tops if (top / ".git").exists()), None)
