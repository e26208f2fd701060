"""Keeps the user's login and the copies that agents have of it in step.

A refresh token works once, so whoever renews it has the only valid one. Each loan has a record in the state
folder, which its session keeps locked. A record that is not locked is that of a session that was killed.
"""

import fcntl
import json
import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from secrets import token_hex
from typing import Any

import msgspec

from tether_tui.config.files import write_atomically
from tether_tui.config.folders import private_folder
from tether_tui.core.watchdog import watchdog
from tether_tui.models.payload import parse_json
from tether_tui.workers.hosted.tokens import digests_in, grants_in
from tether_tui.workspace import nofollow

_LARGEST_LOGIN = 1_000_000
_RENEWED_EARLY_SECONDS = 300
"""Agents renew a token this long before it expires."""
_HEAD_START_SECONDS = 30


class Record(msgspec.Struct):
    home: str
    logins: dict[str, str]
    """The path of each login in the agent's home, and the user's own file."""
    paths: list[str]
    """All that is to be removed from the agent's home at the end."""
    began: float
    known: set[str] = set()
    """Digests of the tokens that the user's files have held during the loan."""


class Loan:
    def __init__(self, record: Record, file: Path) -> None:
        self.renewed_elsewhere = False
        """The user's agent, or another session, has renewed the login since it was lent."""
        self._record = record
        self._file = file
        self._home = Path(record.home)

    @property
    def has_tokens(self) -> bool:
        return bool(self._record.known)

    def exchange(self) -> None:
        """Give each side the tokens that the other has renewed. Safe while the agent runs."""
        with _one_at_a_time():
            self._exchange()

    def should_wait(self) -> bool:
        """Whether an agent that has just started is about to renew this login.

        Two that start with one expired token both spend it, and a server may revoke the login for that.
        """
        now = time.time()
        with _one_at_a_time() as folder:
            others = filter(None, map(_read_record, folder.glob("*.json")))
            ahead = [
                other for other in others if now - _HEAD_START_SECONDS < other.began < self._record.began
            ]

        shared = {path for other in ahead for path in other.logins.values()} & {*self._record.logins.values()}
        for login in (parse_json(_read(Path(path))) for path in shared):
            if any(grant.expires_before(now + _RENEWED_EARLY_SECONDS, login) for grant in grants_in(login)):
                return True
        return False

    def was_outdated(self) -> bool:
        """Whether the user has tokens that the agent did not start with, and did not get for itself."""
        logins = (parse_json(_read(Path(path))) for path in self._record.logins.values())
        return self.renewed_elsewhere or any(digests_in(login) - self._record.known for login in logins)

    def _lend(self) -> None:
        for path, source in self._record.logins.items():
            data = Path(source).read_bytes()
            self._remember(parse_json(data))
            _write_copy(self._home, path, data)

    def _exchange(self) -> None:
        for path, source in self._record.logins.items():
            with suppress(OSError):
                self._exchange_file(path, Path(source))

    def _exchange_file(self, path: str, source: Path) -> None:
        known = self._record.known
        data = source.read_bytes()
        original = parse_json(data)
        copy = _read_copy(self._home, path)
        if copy is None:
            return  # The agent is in the middle of writing it.

        grants = list(grants_in(original))
        theirs = [grant for grant in grants if grant.is_renewed(original, known)]
        ours = [grant for grant in grants if grant.is_renewed(copy, known) and grant not in theirs]
        if ours:
            for grant in ours:
                grant.copy(copy, original)
            data = json.dumps(original, indent=2).encode()
            _write_original(source.resolve(), data)

        # This also mends a copy that the agent has blanked because its own refresh came second.
        if any(grant.digests(original) - grant.digests(copy) for grant in grants):
            _write_copy(self._home, path, data)

        self.renewed_elsewhere |= bool(theirs)
        if ours or theirs:
            self._remember(original)

    def _remember(self, login: Any) -> None:
        self._record.known |= digests_in(login)
        # The record only grows, and it has to stay the file that is locked.
        with self._file.open("r+b") as file:
            file.write(msgspec.json.encode(self._record))

    def _end(self) -> None:
        self._exchange()
        for path in self._record.paths:
            with suppress(OSError):
                nofollow.remove(self._home, path)
        self._file.unlink(missing_ok=True)


@contextmanager
def lending(home: Path, logins: Mapping[str, Path], others: Sequence[str]) -> Iterator[Loan]:
    """Copy `logins` into `home`. They and `others` are removed after the block, even if Tether is killed."""
    sources = {path: str(source) for path, source in logins.items()}
    with ExitStack() as stack:
        stack.enter_context(watchdog(sys.executable, "-P", "-m", __name__))
        end_abandoned_loans()

        with _one_at_a_time() as folder:
            record = Record(str(home), sources, [*logins, *others], time.time())
            file = folder / f"{token_hex(8)}.json"
            file.write_bytes(msgspec.json.encode(record))
            fcntl.flock(stack.enter_context(file.open("rb")), fcntl.LOCK_EX)

        loan = Loan(record, file)
        try:
            for path in logins:
                make_room(home, path)
            with _one_at_a_time():
                loan._lend()
            yield loan
        finally:
            with _one_at_a_time():
                loan._end()


def end_abandoned_loans() -> None:
    """Write back the tokens that the agents of killed sessions renewed, and remove their copies."""
    with _one_at_a_time() as folder:
        for file in folder.glob("*.json"):
            with suppress(BlockingIOError), file.open("rb") as held:
                fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if record := _read_record(file):
                    Loan(record, file)._end()
                file.unlink(missing_ok=True)


def make_room(home: Path, path: str) -> Path:
    """`home / path`, with nothing there, inside real folders. The agent must not be running."""
    for folder in reversed(list(nofollow.parents(path))):
        if (home / folder).is_symlink() or not (home / folder).is_dir():
            nofollow.remove(home, folder)
            (home / folder).mkdir()
    nofollow.remove(home, path)
    return home / path


@contextmanager
def _one_at_a_time() -> Iterator[Path]:
    """Yields the folder of the records."""
    folder = private_folder("loans")
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield folder


def _read_record(file: Path) -> Record | None:
    try:
        return msgspec.json.decode(_read(file), type=Record)
    except msgspec.DecodeError:
        return None


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError:
        return b""


def _read_copy(home: Path, path: str) -> Any:
    """None if it is not JSON. Some agents delete the file when a refresh fails."""
    status = nofollow.status_of(home, path)
    if status is None:
        return {}
    copy = nofollow.read_file(home, path) if status.st_size < _LARGEST_LOGIN else None
    return parse_json(copy.data) if copy else None


def _write_copy(home: Path, path: str, data: bytes) -> None:
    outer, _, name = path.rpartition("/")
    temporary = f".{name}.{token_hex(4)}"
    with nofollow.open_folder(home, outer) as folder:
        handle = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
        try:
            with os.fdopen(handle, "wb") as file:
                file.write(data)
            os.replace(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)
        except OSError:
            os.unlink(temporary, dir_fd=folder)
            raise


def _write_original(file: Path, data: bytes) -> None:
    try:
        write_atomically(file, data)
    except OSError:
        # A file that is mounted by itself, as in a dev container, cannot be replaced.
        with file.open("r+b") as opened:
            opened.write(data)
            opened.truncate()


if __name__ == "__main__":
    end_abandoned_loans()
