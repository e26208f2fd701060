"""Who writes which files: the tests when they run, or the worker with the `edit` tool."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from tether_tui.config.files import write_atomically
from tether_tui.core.files import Changes, File
from tether_tui.judge.languages.table import language_of
from tether_tui.workspace.originals import digest

_NAME = "writers.json"


class Written(NamedTuple):
    """What one run of the gate did to its tree."""

    versions: Changes
    """The new content of files that were as in the originals."""
    left_out: set[str]
    """What it made that no patch can hold."""
    touched: set[str]
    """The files of the patch that it wrote over."""
    formatted: set[str]
    """Those of `versions` that still have the original's words."""


class Writers(msgspec.Struct):
    tests: dict[str, list[str]] = {}
    """Each path that a run of the gate wrote or deleted, with digests of some versions that it left."""
    edited: set[str] = set()
    touched: set[str] = set()
    """Changed files that the gate wrote over. It may have made them, or may only have formatted them."""
    formatted: set[str] = set()

    @classmethod
    def load(cls, folder: Path) -> "Writers":
        with suppress(OSError, msgspec.DecodeError):
            return msgspec.json.decode((folder / _NAME).read_bytes(), type=cls)
        return cls()

    def save(self, folder: Path) -> None:
        with suppress(UnicodeEncodeError):  # A name that is not text is learned again at the next baseline.
            write_atomically(folder / _NAME, msgspec.json.encode(self))

    def learn(self, written: Written) -> None:
        self.touched.update(written.touched)
        self.formatted.update(written.formatted)
        for path in written.left_out:
            self.tests.setdefault(path, [])

        for path, file in written.versions.items():
            if not self.is_exact_output(path, file):
                self.tests.setdefault(path, []).append(digest(file))

    def is_exact_output(self, path: str, file: File | None) -> bool:
        return path in self.tests and digest(file) in self.tests[path]

    def is_test_output(self, path: str, file: File | None) -> bool:
        """Data differs from run to run. What a gate may only reformat counts only if it is equal."""
        if path in self.edited or path not in self.tests:
            return False

        is_data = not language_of(path) and path not in self.formatted
        return is_data or self.is_exact_output(path, file)
