"""Where the gate runs: a throwaway tree, and a folder that is shared with the sandbox."""

import compileall
import functools
import os
import shutil
import stat
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

from tether_tui.core.files import Changes, Tree
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.scratch import preparing, scratch_folder
from tether_tui.workspace.workspace import Workspace

_LARGEST_OUTPUT = 32 << 20


@asynccontextmanager
async def staged(workspace: Workspace, changes: Changes) -> AsyncIterator[tuple[Tree, Path]]:
    stack = ExitStack()

    def lay_out() -> tuple[Tree, Path]:
        # Not in the state folder: it goes on PYTHONPATH, and that one may lie inside the project.
        folder = stack.enter_context(scratch_folder("probe"))
        return stack.enter_context(workspace.throwaway(changes)), folder

    try:
        yield await to_the_end(lay_out)
    finally:
        await to_the_end(stack.close)


def copy_package(source: Path, target: Path) -> None:
    """Copy code that is to run in the sandbox."""
    _compile(source)
    with preparing():
        # Another session may be compiling it, and its half-written files come and go.
        shutil.copytree(source, target, ignore=shutil.ignore_patterns("*.pyc.*"), dirs_exist_ok=True)
        target.chmod(0o755)


def read_output(path: Path, limit: int = _LARGEST_OUTPUT) -> bytes:
    """A file that the sandbox wrote, and so could have made a link, a pipe or endless."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return b""
    try:
        status = os.fstat(descriptor)
        return os.read(descriptor, min(status.st_size, limit)) if stat.S_ISREG(status.st_mode) else b""
    finally:
        os.close(descriptor)


@functools.cache
def _compile(package: Path) -> None:
    """The sandbox keeps no bytecode, so bring some. It serves whenever the two Pythons are one version."""
    compileall.compile_dir(package, quiet=2)
