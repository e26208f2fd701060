"""The record of an applied patch, from which it can be taken off again."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from tether_tui.workspace.nofollow import read_file
from tether_tui.workspace.originals import link_or_copy
from tether_tui.workspace.transaction import Swap

RECEIPT = "applied"
_FORKS = "forks"


class Receipt(msgspec.Struct, frozen=True):
    swaps: list[Swap]
    new_folders: list[bytes]

    @classmethod
    def load(cls, folder: Path) -> "Receipt | None":
        """`folder` is a workspace's. None if its patch is not applied."""
        stored = read_file(folder, RECEIPT)
        return msgspec.msgpack.decode(stored.data, type=cls) if stored else None

    @property
    def files(self) -> dict[str, Swap]:
        return {swap.place[1]: swap for swap in self.swaps}


def add_fork(parent: Path, fork: Path) -> None:
    """Workspaces with the same originals share one list of their folders, through hard links."""
    folders = [fork] if (parent / _FORKS).exists() else [parent, fork]
    with (parent / _FORKS).open("ab") as listed:
        listed.write(b"".join(os.fsencode(folder) + b"\0" for folder in folders))
    link_or_copy(parent / _FORKS, fork / _FORKS)


def applied_forks(folder: Path) -> list[Path]:
    """Of this workspace and those with the same originals, the ones that are applied, latest first."""
    times: dict[Path, int] = {}
    listed = read_file(folder, _FORKS)
    for other in {folder, *map(Path, os.fsdecode(listed.data).split("\0")[:-1] if listed else ())}:
        with suppress(OSError):
            times[other] = (other / RECEIPT).stat().st_mtime_ns
    return sorted(times, key=times.__getitem__, reverse=True)
