"""Making one layer."""

import os
import posixpath
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from tether_tui.core.files import Layer, Tree
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.registries import copy_registry_files
from tether_tui.sandbox.scratch import copy_folder, preparing, remove_folder, scratch_folder
from tether_tui.workers.installs import compiled, node, python
from tether_tui.workers.installs.managers import GO, MANAGERS, Group
from tether_tui.workers.installs.site import Site
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.layers import Installed
from tether_tui.workspace.requirements import Ecosystem, is_manifest

_INSTALLERS: dict[Ecosystem, Callable[[Site, Group], Awaitable[None]]] = {
    "python": python.install,
    "node": node.install,
    "go": compiled.install_go,
    "cargo": compiled.install_cargo,
}
_ALSO_READ = {"pnpm-workspace.yaml", "lib.rs", "main.rs", *(manager.lock_file for manager in MANAGERS)}


async def build_layer(area: WorkArea, groups: Sequence[Group]) -> Installed:
    """Raises InstallFailed, and then leaves nothing behind."""
    layer = Layer(area.workspace.layers.new_folder())
    has_node = any(group.manager.ecosystem == "node" for group in groups)
    stack = ExitStack()

    def prepare() -> Site:
        scratch = stack.enter_context(scratch_folder("install", "home", "work"))
        with preparing():
            copy_registry_files(scratch / "home")
            tree = _lay_out(area, layer, has_node)
        return Site(area.sandbox, tree, layer, scratch, area.log.state.settings.verify, area.show_output)

    try:
        site = await to_the_end(prepare)
        for group in groups:
            await _INSTALLERS[group.manager.ecosystem](site, group)
    except BaseException:
        stack.callback(remove_folder, layer.folder)
        raise
    finally:
        await to_the_end(stack.close)

    requirements = tuple(requirement for group in groups for requirement in group.requirements)
    replaces = tuple(_node_modules(layer.project)) if has_node else ()
    lock_files = tuple(path for group in groups for path in _lock_files(area, group))
    return Installed(str(layer.folder), requirements, replaces, lock_files, time.time())


def _lay_out(area: WorkArea, layer: Layer, has_node: bool) -> Tree:
    """Of the patch, only what a package manager reads. None of the worker's code gets the network."""
    read = {
        path: file
        for path, file in area.changes.items()
        if is_manifest(path) or posixpath.basename(path) in _ALSO_READ
    }
    layer.project.mkdir()
    with area.workspace.throwaway(read) as tree:
        copy_folder(tree.root, layer.project)

    borrowed = area.workspace.originals.borrowed
    copied = {path for path in borrowed if has_node and posixpath.basename(path) == "node_modules"}
    for path in copied:
        (layer.project / path).mkdir(parents=True, exist_ok=True)
        copy_folder(tree.project / path, layer.project / path)
    return replace(tree, root=layer.project, borrowed=tuple(borrowed - copied), layer=None)


def _node_modules(root: Path) -> Iterator[str]:
    for folder, inner, _ in os.walk(root):
        if "node_modules" in inner:
            inner.remove("node_modules")
            # A link could lead out of the layer, and what it leads to would be shown to every command.
            if not Path(folder, "node_modules").is_symlink():
                yield Path(folder, "node_modules").relative_to(root).as_posix()


def _lock_files(area: WorkArea, group: Group) -> list[str]:
    """A project that keeps no lock file is not given one. Go cannot build without its."""
    if group.manager is GO:
        return [group.lock_file, posixpath.join(group.folder, "go.mod")]
    return [group.lock_file] if area.workspace.original(group.lock_file) else []
