"""The list of mounts for one command, which bubblewrap and containers each turn into their own options."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox.borrowing import is_free, lendable, link, make_mount_point
from tether_tui.sandbox.environment import home_inside
from tether_tui.sandbox.ports import INSIDE
from tether_tui.sandbox.profile import MB
from tether_tui.sandbox.shadow import Budget, lay_shadow
from tether_tui.sandbox.supervise import Setup
from tether_tui.sandbox.toolchains import CREDENTIAL, find_toolchains, settings_files, writable_caches
from tether_tui.sandbox.visible import Mount, hidden_in, surroundings, system_folders, within

_CACHE, _FILES, _ORIGINALS = Path("/run/tether-cache"), Path("/run/tether-files"), Path("/run/tether-ro")
_COPIED, _COPIED_FILES = Budget(2000, 64 * MB), 256 * MB
"""What one command's shadows may copy: of all borrowed folders, and of all loose files."""


class Planner:
    def __init__(
        self, settings: Settings, *, own_system: bool, can_overlay: Callable[[Path], bool] | None = None
    ) -> None:
        """`can_overlay` says whether one folder can have an overlay, on a backend that has them at all."""
        self._settings, self._own_system = settings, own_system
        self._has_overlays = can_overlay is not None
        self._can_overlay = can_overlay or (lambda folder: False)
        self._surroundings: dict[Path, list[Mount]] = {}

    def plan(self, setup: Setup, own: Sequence[Mount] = ()) -> tuple[list[Mount], dict[str, str]]:
        """The mounts, outermost first, and the variables that name some of them. `own` are the backend's."""
        command, tree, scratch = setup.command, setup.command.tree, setup.scratch
        allowed = {Path(path) for path in self._settings.allow_path}
        if tree.project not in self._surroundings:
            toolchains = find_toolchains(tree, self._settings)
            self._surroundings[tree.project] = surroundings(
                tree, toolchains, allowed, own_system=self._own_system
            )
        lacking = [path for path in allowed if _is_lacking(path, tree) and path.exists()]
        private = [path for path in lacking if within(path, tree.private)]
        readable = [path for path in lacking if path not in private]
        given = {*command.readable, *command.python_path}
        if tree.layer:
            given |= {tree.layer.python, *tree.layer.caches.values()}
        shown = (tree.project, *command.shared, *system_folders(self._own_system))
        readable += [path for path in given | {path.resolve() for path in given} if not within(path, shown)]
        cache_mounts, variables = self._cache(setup)
        mounts = [
            *self._surroundings[tree.project],
            *own,
            Mount("write", command.home or scratch / "home", home_inside()),
            Mount("write", scratch / "run", INSIDE),
            Mount("write", tree.root, tree.project),
            *_without_credentials(scratch),
            *self._borrowed(tree, scratch, {mount.target for mount in cache_mounts}),
            *(mount for path in private for mount in self._let_in(path, tree, scratch)),
            *cache_mounts,
            *(Mount("read", path, path) for path in readable if path.exists()),
            *(Mount("write", path, path) for path in command.shared),
        ]
        if setup.git:
            mounts.append(Mount("write", setup.git.path, tree.project / ".git"))
            mounts.append(Mount("read", setup.git.objects, setup.git.objects))
        return _with_mount_points(mounts, tree), variables

    def _cache(self, setup: Setup) -> tuple[list[Mount], dict[str, str]]:
        cache, tree = setup.cache, setup.command.tree
        if cache is None:
            return [], {}
        if not cache.keep_writes and not self._can_overlay(cache.tools):
            cache = cache.writable(setup.scratch)
        places = {cache.tools: _CACHE / "tools"}
        is_built = "target" in tree.borrowed and (tree.project / "target/debug").is_dir()
        # With an overlay, the user's own build is the warmest cache there is.
        if cache.cargo and not (is_built and self._can_overlay(tree.project / "target")):
            is_usual = (tree.root / "Cargo.toml").exists() and is_free(tree.root / "target")
            places[cache.cargo] = tree.project / "target" if is_usual else _CACHE / "cargo"
        mounts = [Mount("write" if cache.keep_writes else "overlay", *pair) for pair in places.items()]
        return mounts, cache.variables(places[cache.tools], cache.cargo and places.get(cache.cargo))

    def _borrowed(self, tree: Tree, scratch: Path, taken: set[Path]) -> Iterator[Mount]:
        """`taken` are the places that a build cache has."""
        names = lendable(tree, with_builds=self._has_overlays)
        lent = {tree.project / name: tree.lender(name) / name for name in names}
        folders = {folder: folder for folder in writable_caches(tree)}
        folders |= {target: path for target, path in lent.items() if path.is_dir() and target not in taken}
        for target, folder in folders.items():
            budget = Budget(_COPIED.entries // len(folders), _COPIED.size // len(folders))
            yield from self._writable(folder, target, hidden_in(folder, tree), scratch, budget)

        # There can be thousands of loose files, too many to mount. Each is a link into a mount of its folder.
        files = [path for path in lent.values() if not path.is_dir()]
        places = {file.parent: _FILES / file.parent.relative_to(tree.project) / "-" for file in files}
        for file in files:
            link(tree.root, str(file.relative_to(tree.project)), places[file.parent] / file.name)
        for folder, place in places.items():
            hidden = {path for path in hidden_in(folder, tree) if path.parent == folder}
            hidden |= {path for path in folder.iterdir() if path.is_dir() and not path.is_symlink()}
            yield from self._writable(folder, place, hidden, scratch, Budget(0, _COPIED_FILES // len(places)))

    def _let_in(self, path: Path, tree: Tree, scratch: Path) -> Iterator[Mount]:
        """Show a private path that the user allowed. Tests may write to it, as to what is borrowed."""
        # The copy has a private folder's place, but not the places inside it.
        if within(path.parent, tree.private):
            inner = str(path.parent.relative_to(tree.project))
            make_mount_point(tree.root, inner, is_folder=True, with_parents=True)

        if path.is_dir():
            yield from self._writable(path, path, hidden_in(path, tree), scratch, _COPIED)
        elif path.is_file() and path.stat().st_size <= _COPIED.size:
            copy = scratch / f"allowed-{os.urandom(4).hex()}"
            shutil.copy(path, copy)
            copy.chmod(copy.stat().st_mode | 0o666)  # A container's user may not be its owner.
            yield Mount("write", copy, path)
        else:
            yield Mount("read", path, path)

    def _writable(
        self, folder: Path, target: Path, hidden: set[Path], scratch: Path, budget: Budget
    ) -> Iterator[Mount]:
        """Show `folder` at `target`, so that writes succeed and are forgotten."""
        shadow = scratch / "shadows" / os.urandom(4).hex()
        # Node finds a package's dependencies from its real path, which therefore stays in `node_modules`.
        original = Path(".tether/node_modules") if folder.name == "node_modules" else _ORIGINALS / shadow.name
        if self._can_overlay(folder):
            yield Mount("overlay", folder, target)
        elif lay_shadow(folder, shadow, original, hidden, budget):
            yield from (Mount("write", shadow, target), Mount("read", folder, target / original))
            target /= original
        else:
            yield Mount("read", folder, target)
        yield from (Mount("hide", path, target / path.relative_to(folder)) for path in hidden)


def _is_lacking(path: Path, tree: Tree) -> bool:
    """Inside the project, only what the copy lacks may come from the user's files, as `.env` does."""
    return tree.project in path.parents and is_free(tree.root / path.relative_to(tree.project))


def _without_credentials(scratch: Path) -> Iterator[Mount]:
    """A toolchain's settings are needed to find its packages, but may also hold a registry's token."""
    for number, file in enumerate(settings_files()):
        text, removed = CREDENTIAL.subn(b"", file.read_bytes())
        if removed:
            (scratch / f"settings-{number}").write_bytes(text)
            yield Mount("read", scratch / f"settings-{number}", file)


def _with_mount_points(mounts: Sequence[Mount], tree: Tree) -> list[Mount]:
    """Outermost first. Of two at one place the later wins, and one that has no safe mount point is left out.

    A backend that made the mount points would follow planted symlinks, or make them as root.
    """
    kept: dict[Path, Mount] = {}
    by_target = {mount.target: mount for mount in mounts}
    for mount in sorted(by_target.values(), key=lambda mount: len(mount.target.parts)):
        outer = next((kept[parent] for parent in mount.target.parents if parent in kept), None)
        if outer and all(each.kind == "read" and each.source == each.target for each in (outer, mount)):
            continue  # It is visible already.
        if outer and outer.kind == "write":
            path = str(mount.target.relative_to(outer.target))
            # In the copy, a folder that the worker has deleted must not come back.
            is_folder, with_parents = mount.source.is_dir(), outer.source != tree.root
            if not make_mount_point(outer.source, path, is_folder=is_folder, with_parents=with_parents):
                continue
            if mount.kind == "read" and mount.source.is_symlink() and mount.source.is_file() and with_parents:
                # A program finds what is installed with it by following the link.
                link(outer.source, path, mount.source.resolve())
                continue
        kept[mount.target] = mount
    return list(kept.values())
