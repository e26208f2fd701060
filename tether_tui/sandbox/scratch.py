"""Temporary folders that are removed however Tether ends."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from tether_tui.core.errors import TetherError
from tether_tui.core.watchdog import watchdog

# A command may have left read-only folders. After a kill, it may also still be writing.
_REMOVE = 'for _ in 1 2 3; do rm -rf "$0" && exit; chmod -R u+rwx "$0"; done; sleep 5; rm -rf "$0"'
_parent: Path | None = None


def keep_scratch_in(folder: Path) -> None:
    """From now on, use `folder` in the place of TMPDIR. Some container engines cannot see TMPDIR."""
    global _parent
    _parent = folder


@contextmanager
def scratch_folder(purpose: str, *subfolders: str, parent: Path | None = None) -> Iterator[Path]:
    with ExitStack() as stack:
        with preparing():
            folder = Path(
                parent or _parent or tempfile.gettempdir(), f"tether-{purpose}-{token_hex(6)}"
            ).resolve()
            # The watchdog comes first, so that there is no moment at which the folder could be left behind.
            stack.enter_context(watchdog("/bin/sh", "-c", _REMOVE, folder, env=_tools()))
            folder.mkdir(mode=0o700)
            stack.callback(remove_folder, folder)
            for name in subfolders:
                (folder / name).mkdir()
        yield folder


def remove_folder(folder: Path) -> None:
    """For a folder that commands have written to, however deep it is and whatever its modes."""
    subprocess.run(["/bin/sh", "-c", _REMOVE, folder], env=_tools(), stderr=subprocess.DEVNULL)


def copy_folder(source: Path, target: Path) -> None:
    """`cp` keeps the times of files, and shares their blocks where the file system can."""
    # A Mac's cp shares blocks only with -c, and may then fail on a file system that cannot.
    for flags in ("-ac", "-a") if sys.platform == "darwin" else ("-a",):
        done = subprocess.run(["cp", flags, f"{source}/.", target], env=_tools(), stderr=subprocess.DEVNULL)
        if done.returncode == 0:
            return


def _tools() -> dict[str, str]:
    return {"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])}


@contextmanager
def preparing() -> Iterator[None]:
    """Explains a failure to make or fill a temporary folder."""
    try:
        yield
    except OSError as error:
        raise TetherError(
            f"Cannot prepare a command: {error.strerror or 'its temporary files could not be written'}.",
            "Free some space, or set TMPDIR to another folder.",
        ) from error
