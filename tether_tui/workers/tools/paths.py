"""Paths as models write them."""

import difflib
import posixpath

from tether_tui.core.errors import EditError
from tether_tui.workers.tools.base import BadCall
from tether_tui.workers.work_area import WorkArea


def resolve(area: WorkArea, path: str) -> str:
    """Small models invent absolute paths, and repeat them until they are shown the right one."""
    try:
        return area.workspace.resolve(path)
    except EditError as error:
        meant = [file for file in area.workspace.files() if path.endswith(f"/{file}")]
        hint = f' Use "{max(meant, key=len)}".' if meant else ""
        raise BadCall(f"{error}{hint}") from None


def no_such_file(area: WorkArea, path: str) -> str:
    files, name = area.workspace.files(), posixpath.basename(path)
    near = [file for file in files if posixpath.basename(file) == name]
    near = near or difflib.get_close_matches(path[:200], files[:5000], 3)
    return f"There is no {path}." + (f" Did you mean {', '.join(near[:3])}?" if near else "")
