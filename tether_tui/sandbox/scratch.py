"""Temporary folders that are removed however Tether ends."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from secrets import token_hex

from tether_tui.core.errors import TetherError

# A command may have left read-only folders. After a kill, it may also still be writing.
_SWEEP = 'read -r _; for _ in 1 2 3; do rm -rf "$0" && exit; chmod -R u+rwx "$0"; done; sleep 5; rm -rf "$0"'


@contextmanager
def scratch_folder(purpose: str) -> Iterator[Path]:
    """A shell waits on a pipe from this process, and removes the folder at a word or when the pipe closes."""
    with ExitStack() as stack:
        with preparing():
            folder = scratch_path(f"tether-{purpose}")
            sweeper = subprocess.Popen(
                ["/bin/sh", "-c", _SWEEP, folder],
                env={"PATH": os.pathsep.join([os.defpath, *os.get_exec_path()])},
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            stack.callback(sweeper.communicate, b"\n")
            # Only now, so that there is no moment at which the folder would be left behind.
            folder.mkdir(mode=0o700)
        yield folder


def scratch_path(prefix: str) -> Path:
    return Path(tempfile.gettempdir(), f"{prefix}-{token_hex(6)}").resolve()


@contextmanager
def preparing() -> Iterator[None]:
    """Around the making or filling of a temporary folder."""
    try:
        yield
    except OSError as error:
        raise TetherError(
            f"Cannot prepare a command: {error.strerror or 'its temporary files could not be written'}.",
            "Free some space, or set TMPDIR to another folder.",
        ) from error
