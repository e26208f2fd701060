"""Build caches that last between commands and sessions.

Each project has its own. The gate's is written only by runs on the untouched project: a run on a patch
gets it warm, and what it writes is thrown away. The worker has a separate one.
"""

import asyncio
import fcntl
import hashlib
import os
import shutil
import time
import tomllib
from collections.abc import AsyncIterator, Collection
from contextlib import ExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import IO

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.files import Tree
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Role
from tether_tui.sandbox.scratch import copy_folder, preparing, remove_folder

_FOLDER = "caches"
_UNUSED_SECONDS = 14 * 24 * 3600


@dataclass(frozen=True)
class Cache:
    tools: Path
    """For tools that look things up by content, as Go and jest do."""
    cargo: Path | None
    """Cargo's target folder, in a project that has crates."""
    keep_writes: bool

    def writable(self, scratch: Path) -> "Cache":
        """For a backend without overlays: a copy in `scratch`, if what is written must not be kept."""
        if self.keep_writes:
            return self
        copy_folder(self.tools.parent, scratch / "cache")
        return _cache_in(scratch / "cache", has_crates=bool(self.cargo), keep_writes=True)

    def variables(self, tools: Path, cargo: Path | None) -> dict[str, str]:
        """The arguments are where the command sees the two folders."""
        found = {"TETHER_CACHE": str(tools), "GOCACHE": str(tools / "go")}
        return found | ({"CARGO_TARGET_DIR": str(cargo)} if cargo else {})


class BuildCaches:
    def __init__(self, backend: str) -> None:
        """`backend` keeps apart the caches of sandboxes that differ in their compilers or their user."""
        self._backend = backend
        self._projects: dict[Path, tuple[Path, set[str]]] = {}

    @asynccontextmanager
    async def open(self, tree: Tree, role: Role) -> AsyncIterator[Cache | None]:
        if not role:
            yield None
            return
        with ExitStack() as stack:
            with preparing():
                if tree.project not in self._projects:
                    self._projects[tree.project] = await asyncio.to_thread(self._look_at, tree)
                folder, crates = self._projects[tree.project]
                folder.mkdir(parents=True, exist_ok=True)
                # Held shared while any cache of the project is in use, so that none is removed meanwhile.
                in_use = stack.enter_context((folder / "project").open("ab"))
                await _wait_for_shared_lock(in_use)
                if role == "worker":
                    cache = await to_the_end(lambda: _for_the_worker(folder, bool(crates), stack))
                else:
                    cache = await _for_the_gate(folder, bool(crates), role, stack)
                if cache.cargo:
                    await to_the_end(lambda: _forget_crates(cache.tools.parent / "cargo", crates))
            yield cache

    def _look_at(self, tree: Tree) -> tuple[Path, set[str]]:
        key = hashlib.sha256(os.fsencode(f"{self._backend}\0{tree.project}")).hexdigest()[:16]
        remove_build_caches(only_stale=True)
        folder = private_folder(_FOLDER, key)
        (folder / "project").write_bytes(os.fsencode(tree.project))
        return folder, _crates(tree.root)


async def _for_the_gate(folder: Path, has_crates: bool, role: Role, stack: ExitStack) -> Cache:
    keep_writes = role == "originals"
    if has_crates:
        # Cargo overwrites its files in place, so nothing may read them while another session builds.
        lock = stack.enter_context((folder / "gate.lock").open("ab"))
        keep_writes = keep_writes and _try_lock(lock, fcntl.LOCK_EX)
        if not keep_writes:
            await _wait_for_shared_lock(lock)
    return _cache_in(folder / "gate", has_crates=has_crates, keep_writes=keep_writes)


def _for_the_worker(folder: Path, has_crates: bool, stack: ExitStack) -> Cache:
    """Workers that run cargo at the same time get a cache each. A new one starts as a copy of the gate's."""
    for number in count():
        own = folder / f"worker-{number}"
        if not has_crates or _try_lock(
            stack.enter_context(own.with_suffix(".lock").open("ab")), fcntl.LOCK_EX
        ):
            break
    if not own.exists():
        copy_folder(folder / "gate", own)
    return _cache_in(own, has_crates=has_crates, keep_writes=True)


def _cache_in(folder: Path, *, has_crates: bool, keep_writes: bool) -> Cache:
    # Commands are given these two folders and never their parent, so they cannot swap them for symlinks.
    for name in ("tools", "cargo"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    return Cache(folder / "tools", folder / "cargo" if has_crates else None, keep_writes)


def _try_lock(file: IO[bytes], kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


async def _wait_for_shared_lock(file: IO[bytes]) -> None:
    while not _try_lock(file, fcntl.LOCK_SH):
        await asyncio.sleep(0.1)


def _crates(root: Path) -> set[str]:
    names = set()
    for folder, _, files in os.walk(root):
        if "Cargo.toml" in files and (manifest := Path(folder, "Cargo.toml")).is_file():
            with suppress(OSError, ValueError, KeyError, TypeError):
                names.add(str(tomllib.loads(manifest.read_text(encoding="utf-8-sig"))["package"]["name"]))
    return names


def _forget_crates(target: Path, crates: Collection[str]) -> None:
    """Cargo judges freshness by file times, so it could take a build of other sources for the current one.

    It rebuilds a crate that has no fingerprint. Dependencies keep theirs.
    """
    for pattern in ("*/.fingerprint/*", "*/*/.fingerprint/*"):
        for path in target.glob(pattern):
            is_inside = path.resolve() == target.resolve() / path.relative_to(target)
            if path.name.rpartition("-")[0] in crates and is_inside:
                shutil.rmtree(path, ignore_errors=True)


def remove_build_caches(*, only_stale: bool = False) -> int:
    """Returns the bytes freed. A cache is stale when its project is gone, or after two weeks without use."""
    freed = 0
    for note in (state_folder() / _FOLDER).glob("*/project"):
        with suppress(OSError), note.open("rb") as file:
            project, age = file.read(), time.time() - note.stat().st_mtime
            is_stale = age > _UNUSED_SECONDS or (project and not os.path.exists(project))
            if (is_stale or not only_stale) and _try_lock(file, fcntl.LOCK_EX):
                with suppress(OSError, RecursionError):
                    freed += sum(path.lstat().st_blocks * 512 for path in note.parent.rglob("*"))
                remove_folder(note.parent)
    return freed
