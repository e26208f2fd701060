"""How a git revision differs from the working tree, or from the index."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File
from tether_tui.core.secrets import holds_secret
from tether_tui.workspace.git import git, git_line, git_records
from tether_tui.workspace.ignore import is_secret
from tether_tui.workspace.listing import Listing
from tether_tui.workspace.nofollow import parents, read_file
from tether_tui.workspace.source import text_of

_SYMLINK, _EXECUTABLE, _SUBMODULE = "120000", "100755", "160000"


@dataclass(frozen=True)
class Blob:
    repository: Path
    name: str
    """Its path from `repository`, which is the project or one of its submodules."""
    mode: str
    id: str


def list_revision(project: Path, revision: str) -> dict[str, Blob]:
    if not git_line(project, "rev-parse", "--show-toplevel"):
        raise TetherError(
            f"{project} is not in a git repository that git will read, so there is no base to compare with.",
            "Run this where `git status` works.",
        )
    commit = git_line(
        project, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )
    if not commit:
        raise TetherError(f"Git knows no commit {revision!r} here.", "Name one with --base, or commit first.")
    return dict(_blobs(project, commit, ""))


def _blobs(repository: Path, commit: str, prefix: str) -> Iterator[tuple[str, Blob]]:
    for record in git_records(repository, "ls-tree", "-r", "-z", commit):
        details, _, name = record.partition("\t")
        mode, _, object_id = details.split()
        if mode == _SUBMODULE:
            if (repository / name / ".git").exists():
                yield from _blobs(repository / name, object_id, f"{prefix}{name}/")
        elif _is_source(name):
            yield prefix + name, Blob(repository, name, mode, object_id)


def differences(project: Path, blobs: dict[str, Blob], listing: Listing) -> tuple[Changes, Changes]:
    """The paths that differ: as the revision has them, and as the working tree does.

    Content is compared, so an index that was told to assume a file unchanged hides nothing.
    """
    modes_count = git_line(project, "config", "--bool", "core.fileMode") != "false"
    borrowed, sparse = set(listing.borrowed), _outside_sparse_checkout(project) - listing.sources.keys()
    then: dict[str, File | None] = {}
    now: dict[str, File | None] = {}
    for path in sorted(blobs.keys() | listing.sources.keys()):
        if path in borrowed or path in sparse or not borrowed.isdisjoint(parents(path)):
            continue
        current = read_file(project, path) if path in listing.sources else None
        original = _as_of(blobs[path], current, modes_count) if path in blobs else None
        if original != current:
            then[path] = original
            if not _holds_own_keys(path, current):
                now[path] = current
    return then, now


def _holds_own_keys(path: str, file: File | None) -> bool:
    """A tracked `.env` that the user has filled in is no part of a change, and no worker may read it."""
    return is_secret(path.rpartition("/")[2]) and holds_secret(text_of(file))


def staged_changes(project: Path, revision: str) -> Changes:
    """How the index differs from `revision`. In a hook, git may name an index other than the usual one."""
    index = Path(os.environ["GIT_INDEX_FILE"]).absolute() if os.environ.get("GIT_INDEX_FILE") else None
    options = ("--cached", "--raw", "-z", "--no-renames", "--relative", "--ita-invisible-in-index")
    records = git_records(project, "diff-index", *options, "--end-of-options", revision, "--", index=index)
    changes: dict[str, File | None] = {}
    for details, path in zip(records[::2], records[1::2], strict=True):
        old_mode, mode, _, object_id, status = details.lstrip(":").split()
        if status == "U":
            raise TetherError(f"{path} has a merge conflict.", "Resolve it, and stage the file.")
        if _SUBMODULE not in (old_mode, mode) and _is_source(path):
            changes[path] = (
                None if status == "D" else _as_of(Blob(project, path, mode, object_id), None, True)
            )
    return changes


def _outside_sparse_checkout(project: Path) -> set[str]:
    """Such a file is absent, but nobody deleted it."""
    if git_line(project, "config", "--bool", "core.sparseCheckout") != "true":
        return set()
    return {record[2:] for record in git_records(project, "ls-files", "-t", "-z") if record.startswith("S ")}


def _is_source(path: str) -> bool:
    return "__pycache__" not in path.split("/")


def _as_of(blob: Blob, current: File | None, modes_count: bool) -> File:
    # Git may have given the working tree CRLF line ends.
    if current and blob.id in (_id(current.data, blob), _id(current.data.replace(b"\r\n", b"\n"), blob)):
        data = current.data
    else:
        data = _content(blob)
    if blob.mode == _SYMLINK:
        return File(data, "symlink")
    if current and current.kind != "symlink" and not modes_count:
        return File(data, current.kind)
    return File(data, "executable" if blob.mode == _EXECUTABLE else "file")


def _content(blob: Blob) -> bytes:
    """As a checkout would write it."""
    prefix = git_line(blob.repository, "rev-parse", "--show-prefix")
    how = ("blob",) if blob.mode == _SYMLINK else ("--filters", f"--path={prefix}{blob.name}")
    data = git(blob.repository, "cat-file", *how, blob.id)
    if data is None:
        raise TetherError(f"Git cannot read {blob.name} at the base.", "Fetch that commit in full first.")
    return data


def _id(data: bytes, like: Blob) -> str:
    algorithm = hashlib.sha1 if len(like.id) == 40 else hashlib.sha256
    return algorithm(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()
