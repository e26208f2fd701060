"""Where evals are kept: a folder for each, with its `results.json` and the lock of whoever runs it."""

import fcntl
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import msgspec

from tether_tui import __version__
from tether_tui.config.files import read_text, write_atomically
from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.errors import TetherError
from tether_tui.evals.results import FORMAT, EvalPlan, Results

_FILE = "results.json"


class _Header(msgspec.Struct):
    format: int


def results_path(id: str) -> Path:
    return state_folder() / "evals" / id / _FILE


def save(results: Results) -> None:
    path = results_path(results.id)
    try:
        write_atomically(path, msgspec.json.encode(results) + b"\n")
    except OSError as error:
        raise TetherError(
            f"Cannot write {path}: {error.strerror}.", "Make room, and run it again."
        ) from error


def read_results(path: Path) -> Results:
    text = read_text(path)
    try:
        if (format := msgspec.json.decode(text, type=_Header).format) > FORMAT:
            raise TetherError(f"{path} is in eval format {format}, from a newer Tether.", "Upgrade Tether.")
        return msgspec.json.decode(text, type=Results)
    except msgspec.DecodeError as error:
        raise TetherError(f"{path} does not hold an eval's results: {error}.", "Start a new eval.") from error


def find_results(name: str) -> Path:
    """The file of the eval that `name` stands for: any unique prefix of its id, or `last`."""
    prefix, paths = name.strip().lower(), _newest_first()
    matches = (
        paths[:1] if prefix == "last" else [path for path in paths if path.parent.name.startswith(prefix)]
    )
    if len(matches) == 1:
        return matches[0]
    recent = ", ".join(path.parent.name for path in (matches or paths)[:5])
    raise TetherError(
        f"{name!r} begins {len(matches)} evals." if matches else f"There is no eval {name!r}.",
        f"The latest are {recent}." if recent else "Start one with `tether eval --suite workshop`.",
    )


@contextmanager
def claim(path: Path) -> Iterator[Results]:
    """A stored eval, for this process alone to go on with."""
    with _locked(path.parent):
        yield read_results(path)


@contextmanager
def begin(plan: EvalPlan, *, fresh: bool = False) -> Iterator[Results]:
    """The latest eval with this plan, if it is unfinished and nobody is running it. Otherwise a new one."""
    with ExitStack() as stack:
        results = None
        if not fresh and (earlier := _latest(plan)) and earlier.unfinished:
            with suppress(TetherError):
                results = stack.enter_context(claim(results_path(earlier.id)))
        if results is None:
            results = Results(FORMAT, secrets.token_hex(4), time.time(), __version__, plan)
            stack.enter_context(_locked(private_folder("evals", results.id)))
            save(results)
        yield results


def _newest_first() -> list[Path]:
    paths = (state_folder() / "evals").glob(f"*/{_FILE}")
    return sorted(paths, key=lambda path: path.stat().st_mtime_ns, reverse=True)


def _latest(plan: EvalPlan) -> Results | None:
    for path in _newest_first():
        with suppress(TetherError):
            if (results := read_results(path)).plan == plan:
                return results
    return None


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    with (folder / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise TetherError(
                f"Eval {folder.name} is still running.",
                f"Wait for it, or look with `tether eval --show {folder.name}`.",
            ) from None
        yield
