"""Committing exactly a patch. The user's other staged and unstaged work stays as it was.

The patch is merged into HEAD for the commit, and into the index, so that neither shows it as a change.
"""

import itertools
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes, File, Versions
from tether_tui.core.text import name_some, one_line
from tether_tui.patch.diff import GIT_MODES
from tether_tui.patch.merge import Conflict, merge_files
from tether_tui.workspace.git import GitFailed, git, git_line, path_in_repository, run_git
from tether_tui.workspace.nofollow import is_within, read_file
from tether_tui.workspace.receipts import Receipt

_KINDS = {mode: kind for kind, mode in GIT_MODES.items()}
_SUBMODULE = "160000"
_IN_PROGRESS = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD")


def _check_repository(project: Path, option: str) -> None:
    if not git_line(project, "rev-parse", "--show-toplevel"):
        raise TetherError(f"{project} is not in a git repository.", f"Run `git init`, or leave out {option}.")
    if git(project, "var", "GIT_AUTHOR_IDENT") is None or git(project, "var", "GIT_COMMITTER_IDENT") is None:
        raise TetherError("Git does not know who you are.", "Set user.name and user.email with `git config`.")


def check_can_commit(project: Path) -> None:
    _check_repository(project, "--commit")
    if any(git(project, "rev-parse", "--verify", "--quiet", name) for name in _IN_PROGRESS):
        raise TetherError("Git is in the middle of a merge.", "Finish or abort it first.")


def commit(project: Path, receipts: Sequence[Receipt], message: str) -> str:
    """One commit of these applied patches, oldest first. Gives its short hash."""
    check_can_commit(project)
    top, prefix = Path(git_line(project, "rev-parse", "--show-toplevel")), path_in_repository(project)
    head = git_line(top, "rev-parse", "--verify", "--quiet", "HEAD")
    with _git_errors(), tempfile.TemporaryDirectory() as folder:
        patches = [_as_stored(top, prefix, patch) for patch in _still_applied(project, receipts)]
        index = Path(folder, "index")
        run_git(top, "read-tree", head or "--empty", index=index)
        _update(top, _patched(top, patches, index)[1], index)
        tree = run_git(top, "write-tree", index=index).decode().strip()
        if tree == git_line(top, "rev-parse", "HEAD^{tree}"):
            raise TetherError("The last commit already has these changes.", "There is nothing to commit.")
        staged, patched = _patched(top, patches, None)
        new = _commit_tree(top, tree, head, message)
        _update(top, patched, None)
        try:
            run_git(top, "update-ref", "-m", f"commit: {one_line(message)}", "HEAD", new, head)
        except GitFailed:
            _update(top, staged, None)
            raise
    git(top, "update-index", "-q", "--refresh")
    return git_line(top, "rev-parse", "--short", new)


def check_new_branch(project: Path, name: str) -> None:
    _check_repository(project, "--branch")
    if not git_line(project, "rev-parse", "--verify", "--quiet", "HEAD"):
        raise TetherError("The repository has no commit for a branch to start from.", "Make one first.")
    # Git would expand a name such as @{-1}, so what it prints must be what it was given.
    if not name or git_line(project, "check-ref-format", "--branch", name) != name:
        raise TetherError(f"{one_line(name)!r} cannot be the name of a branch.", "Choose one like fix/tax.")
    if other := _branch_in_the_way(project, name):
        raise TetherError(
            f"There is already a branch {other}, and Tether never moves one.",
            "Choose another name with --branch.",
        )


def _branch_in_the_way(project: Path, name: str) -> str:
    """Git keeps branches as files, so `fix` and `fix/tax` cannot both exist."""
    branches = git_line(project, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines()
    return next((other for other in branches if is_within(name, {other}) or is_within(other, {name})), "")


def next_free_branch(project: Path, name: str) -> str:
    candidates = (f"{name}-{number}" for number in itertools.count(2))
    return next(candidate for candidate in candidates if not git_line(project, "branch", "--list", candidate))


def commit_to_branch(project: Path, parent: str, patch: Versions, branch: str, message: str) -> str:
    """Make `branch`, with one commit on top of `parent`. Gives its short hash.

    The working tree, the index and HEAD are neither read nor written.
    """
    check_new_branch(project, branch)
    top = Path(git_line(project, "rev-parse", "--show-toplevel"))

    with _git_errors(), tempfile.TemporaryDirectory() as folder:
        index = Path(folder, "index")
        run_git(top, "read-tree", parent, index=index)
        stored = _as_stored(top, path_in_repository(project), patch)
        _update(top, _patched(top, [stored], index)[1], index)
        tree = run_git(top, "write-tree", index=index).decode().strip()

        new = _commit_tree(top, tree, parent, message)
        # The empty old value has git refuse a branch that has appeared since the check.
        run_git(top, "update-ref", "--no-deref", "-m", one_line(message), f"refs/heads/{branch}", new, "")
    return git_line(top, "rev-parse", "--short", new)


def _commit_tree(top: Path, tree: str, parent: str, message: str) -> str:
    options = ["-p", parent] if parent else []
    if git_line(top, "config", "--bool", "commit.gpgSign") == "true":
        options.append("-S")
    return run_git(top, "commit-tree", *options, tree, data=message.encode(errors="replace")).decode().strip()


def _still_applied(project: Path, receipts: Sequence[Receipt]) -> list[Versions]:
    """Each patch, without the files in which the user has since taken it back by hand."""
    files = {path: read_file(project, path) for receipt in receipts for path in receipt.files}
    patches: list[Versions] = []
    for receipt in reversed(receipts):
        patch = {}
        for path, swap in receipt.files.items():
            try:
                earlier = merge_files({path: (swap.after, swap.before, files[path])})[path]
            except Conflict:
                earlier = swap.before
            if earlier != files[path]:
                patch[path], files[path] = (swap.before, swap.after), earlier
        patches.insert(0, patch)
    return patches


def _as_stored(top: Path, prefix: str, patch: Versions) -> Versions:
    """The patch after git's own filters, such as the one for line ends."""

    def stored(path: str, file: File | None) -> File | None:
        if file is None or file.kind == "symlink":
            return file
        blob = run_git(top, "hash-object", "-w", "--stdin", f"--path={prefix}{path}", data=file.data)
        data = run_git(top, "cat-file", "blob", blob.decode().strip())

        # Git leaves alone a file that it already stores with CRLF, but `hash-object` converts it.
        is_converted = data != file.data and data == file.data.replace(b"\r\n", b"\n")
        if is_converted and b"\r\n" in (git(top, "cat-file", "blob", f":0:{prefix}{path}") or b""):
            return file

        return File(data, file.kind)

    return {prefix + path: (stored(path, old), stored(path, new)) for path, (old, new) in patch.items()}


def _patched(top: Path, patches: Sequence[Versions], index: Path | None) -> tuple[Changes, Changes]:
    """What an index holds at the patches' paths, and what it holds with the patches."""
    records = os.fsdecode(run_git(top, "ls-files", "--stage", "-z", index=index)).split("\0")[:-1]
    entries = {path: details.split() for details, _, path in (record.partition("\t") for record in records)}
    before: dict[str, File | None] = {path: None for patch in patches for path in patch}
    apart = {path for path, (mode, _, stage) in entries.items() if mode == _SUBMODULE or stage != "0"}
    if paths := sorted(path for path in before if is_within(path, apart)):
        raise TetherError(f"{name_some(paths)}: in a submodule, or unmerged.", "Commit the patch yourself.")
    for path in before.keys() & entries.keys():
        mode, blob, _ = entries[path]
        before[path] = File(run_git(top, "cat-file", "blob", blob), _KINDS[mode])
    after = dict(before)
    for patch in patches:
        after |= merge_files({path: (*versions, after[path]) for path, versions in patch.items()})
    return before, after


def _update(top: Path, files: Changes, index: Path | None) -> None:
    records = []
    # Deletions go first: a file may give way to a folder of the same name.
    for path, file in sorted(files.items(), key=lambda item: item[1] is not None):
        blob = run_git(top, "hash-object", "-w", "--stdin", data=file.data if file else b"").decode().strip()
        records.append(f"{GIT_MODES[file.kind] if file else 0} {blob}\t{path}\0")
    run_git(top, "update-index", "-z", "--index-info", data=os.fsencode("".join(records)), index=index)


@contextmanager
def _git_errors() -> Iterator[None]:
    try:
        yield
    except Conflict as conflict:
        raise TetherError(
            f"In {name_some(conflict.paths)} the patch builds on work of yours that is not committed.",
            "Commit both together with git.",
        ) from conflict
    except GitFailed as error:
        raise TetherError(f"Git failed: {one_line(str(error), 300)}", "Nothing was committed.") from error
