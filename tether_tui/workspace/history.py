"""The project's commits, copied for the worker's `git log` and `git blame`.

Only what is reachable from one commit is copied, without the files that a session keeps private. Each of
those is replaced by an empty file, so that `git log -p` still gets past it.
"""

import os
import shutil
from collections.abc import Collection, Set
from pathlib import Path

from tether_tui.workspace.git import GitFailed, path_in_repository, run_git
from tether_tui.workspace.ignore import is_secret
from tether_tui.workspace.nofollow import is_within
from tether_tui.workspace.originals import Originals

_COMMITS = 10_000
_LARGEST_FILE = "2m"
_MESSAGE = "The project at the start of the session"


def add_history(originals: Originals, head: str, plain: Path, full: Path) -> None:
    """Make `full` a repository like `plain`, whose one commit now comes after the project's `head`."""
    project = originals.project
    if path_in_repository(project):
        raise GitFailed("The project is only a folder of its repository, so the paths would not match.")

    new = full / "new"
    objects = full / "objects"
    shutil.rmtree(full, ignore_errors=True)
    shutil.copytree(plain / "objects", objects, copy_function=os.link)
    shutil.copytree(plain / "template", new)
    (new / "objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")

    shown, withheld = _objects(project, head, set(originals.manifest.private))
    (objects / "pack").mkdir(exist_ok=True)
    pack = run_git(project, "pack-objects", "--quiet", "--window=2", "--stdout", data=b"\n".join(shown))
    _git(new, "index-pack", "--stdin", str(objects / "pack/pack-history.pack"), data=pack)
    (new / "shallow").write_text("".join(f"{commit}\n" for commit in _oldest(project, head)))
    _blank(new, withheld)

    tree = _git(new, "rev-parse", "HEAD^{tree}")
    if tree != _git(new, "rev-parse", f"{head}^{{tree}}"):
        head = _git(new, "commit-tree", "--no-gpg-sign", "-p", head, "-m", _MESSAGE, tree)
    _git(new, "update-ref", "HEAD", head)
    new.rename(full / "template")


def _objects(project: Path, head: str, private: Set[str]) -> tuple[list[bytes], set[str]]:
    """The lines that name the objects to copy, and the ids of the files that are left out."""
    listing = run_git(
        project,
        *("rev-list", "--objects", f"--max-count={_COMMITS}", "--missing=print"),
        *(f"--filter=blob:limit={_LARGEST_FILE}", "--filter-print-omitted", head),
    )
    shown: list[bytes] = []
    doubtful: list[str] = []
    withheld: set[str] = set()
    for line in listing.splitlines():
        id, _, path = os.fsdecode(line).partition(" ")
        if id.startswith(("~", "?")):
            withheld.add(id[1:])
        elif path and (is_secret(path.rpartition("/")[2]) or is_within(path, private)):
            doubtful.append(id)
        else:
            shown.append(line)

    # A folder's listing has to stay, or git could not walk the commits that held it.
    kinds = run_git(project, "cat-file", "--batch-check", data="\n".join(doubtful).encode()).decode()
    for id, kind, *_ in map(str.split, kinds.splitlines()):
        if kind == "tree":
            shown.append(id.encode())
        else:
            withheld.add(id)
    return [*shown, b""], withheld


def _oldest(project: Path, head: str) -> list[str]:
    """The commits at which the copy ends, because a parent is not in it or the clone was shallow."""
    lines = run_git(project, "rev-list", "--parents", f"--max-count={_COMMITS}", head).decode().splitlines()
    parents = {commit: others for commit, *others in map(str.split, lines)}
    return [commit for commit, others in parents.items() if not others or not parents.keys() >= {*others}]


def _blank(repository: Path, ids: Collection[str]) -> None:
    """A large file that the copy itself holds is there already, and stays as it is."""
    empty = _git(repository, "hash-object", "-w", "--stdin")
    answers = _git(repository, "cat-file", "--batch-check", data="\n".join(ids).encode()).splitlines()
    missing = [answer.split()[0] for answer in answers if answer.endswith(" missing")]
    (repository / "packed-refs").write_text("".join(f"{empty} refs/replace/{id}\n" for id in missing))


def _git(repository: Path, *arguments: str, data: bytes = b"") -> str:
    return run_git(repository, "--git-dir=.", *arguments, data=data).decode().strip()
