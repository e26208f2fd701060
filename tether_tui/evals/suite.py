"""A suite: a bundled name, a folder of tasks, or a file of HumanEvalFix rows."""

import fnmatch
import hashlib
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from tether_tui.config.folders import bundled, private_folder
from tether_tui.core.errors import TetherError
from tether_tui.core.record import Record
from tether_tui.evals import humanevalfix
from tether_tui.evals.task import Task, is_task, load_task

PUBLIC_SUITE = "humanevalfix"
REPORTING = "reporting"
_NUMBERS = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


class InvalidTask(Record, frozen=True):
    task_id: str
    problem: str


@dataclass(frozen=True)
class Suite:
    name: str
    tasks: tuple[Task, ...]
    broken: tuple[InvalidTask, ...] = ()
    left_out: int = 0
    """How many tasks `only` and `limit` passed over."""
    skipped: tuple[InvalidTask, ...] = ()
    """The tasks whose toolchain is missing. That is no error."""


@dataclass(frozen=True, eq=False)
class _Entry:
    """A task that has been found, but not yet loaded."""

    id: str
    load: Callable[[], Task]
    number: int | None
    """Its row number, or the number at the start of its folder's name."""
    folder_name: str = ""


def load_suite(
    name: str, *, only: Sequence[str] = (), limit: int | None = None, docstrings: bool = True
) -> Suite:
    """The chosen tasks of a suite. One that cannot be loaded is listed in `broken`."""
    name, path = _locate(name)
    rows = path.is_file() and path.name.lower() != "task.json"
    entries = _row_entries(path, docstrings) if rows else _folder_entries(path)
    chosen = _choose(entries, only, name)[:limit]
    repeated = {id for id, count in Counter(entry.id for entry in entries).items() if count > 1}
    tasks, broken = [], []
    for entry in chosen:
        id = f"{entry.id} ({entry.folder_name or entries.index(entry)})" if entry.id in repeated else entry.id
        try:
            tasks.append(replace(entry.load(), id=id))
        except TetherError as error:
            broken.append(InvalidTask(id, str(error)))
    return Suite(name, tuple(tasks), tuple(broken), len(entries) - len(chosen))


def _locate(name: str) -> tuple[str, Path]:
    """A bundled name wins over a folder of the same name; `./workshop` means the folder."""
    plain = name.strip().lower()
    if plain == PUBLIC_SUITE:
        return plain, humanevalfix.fetch()
    names = sorted(path.name for path in bundled("tasks").iterdir() if path.is_dir())
    if plain in names:
        return plain, bundled("tasks") / plain
    path = Path(name).expanduser().resolve()
    if not name.strip() or not path.exists():
        raise TetherError(
            f"There is no suite called {name!r}.",
            f"Give a folder of tasks, a .jsonl file, or one of {', '.join(names)}, {PUBLIC_SUITE}.",
        )
    return path.name, path


def _folder_entries(folder: Path) -> list[_Entry]:
    if folder.is_file() or is_task(folder):
        return [_folder_entry(folder.parent if folder.is_file() else folder)]
    inside = sorted(path for path in folder.glob("[!.]*") if path.is_dir() and not path.name.startswith("__"))
    if not any(map(is_task, inside)):
        raise TetherError(
            f"{folder} holds no task folders.", "Each task is a folder with repo/ and task.json inside."
        )
    return [_folder_entry(path) for path in inside if is_task(path)]


def _folder_entry(folder: Path) -> _Entry:
    try:
        id = load_task(folder).id
    except TetherError:
        id = folder.name
    number = _NUMBERS.match(folder.name)
    return _Entry(id, partial(load_task, folder), int(number[1]) if number else None, folder.name)


def _row_entries(path: Path, docstrings: bool) -> list[_Entry]:
    rows = humanevalfix.read_lines(path)
    if not any(isinstance(row, humanevalfix.Problem) for row in rows):
        raise next(
            (row for row in rows if isinstance(row, TetherError)),
            TetherError(f"{path} is empty.", "Give a file of HumanEvalFix rows."),
        )
    return [_row_entry(row, place, docstrings) for place, row in enumerate(rows)]


def _row_entry(row: humanevalfix.Problem | TetherError, place: int, docstrings: bool) -> _Entry:
    load = partial(_lay_out, row, docstrings)
    if isinstance(row, TetherError):
        return _Entry(f"unreadable row {place}", load, None)
    # The number in its id, which stays right in a file that holds only some of the rows.
    number = _NUMBERS.fullmatch(row.task_id.rpartition("/")[2])
    return _Entry(row.task_id or f"row {place}", load, int(number[1]) if number else place)


def _lay_out(row: humanevalfix.Problem | TetherError, docstrings: bool) -> Task:
    if isinstance(row, TetherError):
        raise row
    # Named by content, so that a session's project still holds the same bug when it is resumed or forked.
    digest = hashlib.sha256(repr((row, docstrings)).encode()).hexdigest()[:12]
    return humanevalfix.write_task(row, private_folder("tasks") / digest, docstrings=docstrings)


def _choose(entries: list[_Entry], only: Sequence[str], suite: str) -> list[_Entry]:
    """The entries that `only` names, in the order that it names them."""
    choices = [choice.strip() for text in only for choice in text.split(",") if choice.strip()]
    if not choices:
        return entries
    chosen = []
    for choice in choices:
        if not (matches := _matches(entries, choice.lower())):
            raise TetherError(
                f"--only {choice} matches no task of {suite}.",
                f"Give ids such as {entries[0].id!r}, numbers, ranges such as 3-7, or globs.",
            )
        chosen += matches
    return list(dict.fromkeys(chosen))


def _matches(entries: list[_Entry], choice: str) -> list[_Entry]:
    if named := [entry for entry in entries if choice in (entry.id.lower(), entry.folder_name.lower())]:
        return named
    if choice == REPORTING:
        by_id = {entry.id.lower(): entry for entry in entries}
        ids = [f"python/{row}" for row in humanevalfix.REPORTING_ROWS]
        return [by_id[id] for id in ids] if all(id in by_id for id in ids) else []
    if numbers := _NUMBERS.fullmatch(choice):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        return [entry for entry in entries if entry.number is not None and first <= entry.number <= last]
    return [
        entry
        for entry in entries
        if any(fnmatch.fnmatchcase(name.lower(), choice) for name in (entry.id, entry.folder_name) if name)
    ]
