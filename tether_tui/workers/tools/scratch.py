"""Files in the worker's /tmp, which `read` and `edit` reach as its commands do."""

import posixpath

from tether_tui.core.errors import EditError
from tether_tui.core.files import File
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace import limits
from tether_tui.workspace.nofollow import create_at, open_folder, read_file, remove, status_of


def folder(area: WorkArea) -> str:
    """What the worker's commands call it. Seatbelt has no mounts, and keeps them out of the host's /tmp."""
    return "$TMPDIR" if area.sandbox.name == "seatbelt" else "/tmp"


def name_of(area: WorkArea, path: str) -> str:
    """The place of `path` in the worker's /tmp, or nothing. Without mounts, that /tmp is the host's own."""
    path = posixpath.normpath(path.strip())
    tree = area.workspace.tree
    in_project = any(f"{path}/".startswith(f"{root}/") for root in (tree.root, tree.project))
    has_mounts = area.sandbox.inside(tree) != tree.root
    if has_mounts and not in_project and path.startswith("/tmp/") and path.isprintable():
        return path.removeprefix("/tmp/")
    return ""


def read(area: WorkArea, name: str) -> File | None:
    try:
        status = status_of(area.workspace.tmp, name)
        if status and status.st_size > limits.MAX_FILE_BYTES:
            raise EditError(f"/tmp/{name} is larger than {limits.MAX_FILE_BYTES // limits.MB} MB.")
        return read_file(area.workspace.tmp, name)
    except OSError as error:
        raise EditError(f"/tmp/{name}: {error.strerror}.") from error


def write(area: WorkArea, name: str, file: File) -> None:
    parent, _, last = name.rpartition("/")
    try:
        if read(area, name):
            remove(area.workspace.tmp, name)
        with open_folder(area.workspace.tmp, parent, create=True) as handle:
            create_at(handle, last, file)
    except OSError as error:
        raise EditError(f"/tmp/{name}: {error.strerror}.") from error
