"""A workspace whose originals move on to the project as it is now, and can move back.

Each set of originals is a numbered base, with a pack and a manifest of its own. The first is 0. The one in
use is the one whose manifest is also the workspace's, so changing over is one rename.
"""

import json
from pathlib import Path

from tether_tui.config.files import write_atomically
from tether_tui.workspace.originals import MANIFEST, link_or_copy
from tether_tui.workspace.workspace import Workspace


def add_base(workspace: Workspace, number: int, in_use: int = 0) -> Workspace:
    """Capture the project as base `number`, but do not use it yet. The result is only for reading."""
    folder = workspace.folder
    write_atomically(_manifest(folder, in_use), (folder / MANIFEST).read_bytes())

    fresh = Workspace.create(workspace.project, workspace.scratch().folder)
    try:
        manifest = vars(fresh.originals.manifest) | {"pack": f"originals-{number}.pack"}
        (fresh.folder / fresh.originals.manifest.pack).replace(folder / manifest["pack"])
        write_atomically(_manifest(folder, number), json.dumps(manifest).encode())
    finally:
        fresh.discard()
    return Workspace(folder, fresh.originals)


def has_base(folder: Path, number: int) -> bool:
    return _manifest(folder, number).exists()


def use_base(folder: Path, number: int) -> None:
    """Nothing happens if it is in use already, or if `drop_bases` has left no choice."""
    if not has_base(folder, number):
        return

    wanted = _manifest(folder, number).read_bytes()
    if wanted != (folder / MANIFEST).read_bytes():
        Workspace.open(folder).release()
        write_atomically(folder / MANIFEST, wanted)


def share_bases(folder: Path, fork: Path) -> None:
    for file in (*folder.glob("manifest-*.json"), *folder.glob("originals*.pack")):
        if not (fork / file.name).exists():
            link_or_copy(file, fork / file.name)


def drop_bases(folder: Path) -> None:
    """Make the base in use the only one. For after `reclaim`, which has made that one small."""
    manifests = list(folder.glob("manifest-*.json"))
    if not manifests:
        return

    in_use = Workspace.open(folder).originals.manifest.pack
    for manifest in manifests:
        manifest.unlink()

    for pack in folder.glob("*.pack"):
        if pack.name != in_use:
            pack.unlink()


def _manifest(folder: Path, number: int) -> Path:
    return folder / f"manifest-{number}.json"
