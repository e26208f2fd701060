"""Cleaning up after Tether is killed."""

import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

# Each line is one more argument. An empty line dismisses the shell. If the pipe closes first, Tether died.
_WAIT = 'while read -r word; do [ -n "$word" ] || exit 0; set -- "$@" "$word"; done; exec "$@"'


@contextmanager
def watchdog(*argv: str | Path, env: Mapping[str, str] | None = None) -> Iterator[Callable[[int], None]]:
    """Run `argv` if this process dies inside the block. Yields a function that appends a number to `argv`."""
    shell = subprocess.Popen(
        ["/bin/sh", "-c", _WAIT, "sh", *argv],
        env=env,
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )

    def append(number: int) -> None:
        assert shell.stdin
        with suppress(BrokenPipeError):
            shell.stdin.write(b"%d\n" % number)

    try:
        yield append
    finally:
        shell.communicate(b"\n")
