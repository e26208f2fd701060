"""Opens whatever can be read or replayed: a session, a log file, or another agent's trace."""

import json
import os
import re
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.core.errors import TetherError
from tether_tui.core.events import Event
from tether_tui.core.text import one_line
from tether_tui.session import store
from tether_tui.session.index import find_session
from tether_tui.session.log import collector_paused, parse_log, read_bytes

TRACE_LIMIT = 2**30
_KINDS = (
    "Give a session's id, or a log of Tether, Claude Code, Codex, pi, Qwen Code or Gemini CLI, "
    "an opencode export, or an ATIF v1, mini-swe-agent or SWE-agent trajectory."
)
_LOG_LINE = re.compile(rb'"type"\s*:\s*"(?:SessionStarted|StepStarted|SessionEnded)"')
_HEAD = 2**20


def open_trace(id_or_file: str) -> list[Event]:
    return read_trace(locate_trace(id_or_file))


def locate_trace(id_or_file: str) -> Path:
    """The file that `id_or_file` stands for. A session's folder stands for its log."""
    path = Path(os.path.expanduser(id_or_file))
    if os.path.isfile(path / store.LOG_NAME) and id_or_file:
        return path / store.LOG_NAME
    if os.path.exists(path) and not path.is_dir():
        return path
    if not re.search(r"[./\\]", id_or_file):
        return store.log_path(find_session(id_or_file))
    problem = "is a folder" if os.path.isdir(path) else "does not exist"
    raise TetherError(f"{one_line(id_or_file, 300)} {problem}.", _KINDS)


def session_at(path: Path) -> str | None:
    """The id of the session whose log this is, if it is one of this machine's."""
    id = path.parent.name
    return id if path.resolve() == store.log_path(id).resolve() else None


def read_file(path: Path) -> bytes:
    if path.is_char_device() or path.stat().st_size > TRACE_LIMIT:
        raise TetherError(f"{path} is not a file of at most {TRACE_LIMIT // 2**30} GiB.", _KINDS)
    return read_bytes(path)


def read_trace(path: Path) -> list[Event]:
    """The formats are told apart by content, never by name."""
    from tether_tui.session.importers.lines import read_agent_log

    data = read_file(path)
    if not data.strip():
        raise TetherError(f"{path} is empty.", _KINDS)
    if _LOG_LINE.search(data, 0, _HEAD):
        return parse_log(data, str(path))
    with collector_paused():
        if events := read_agent_log(data, path.stem):
            return events
    try:
        document = json.loads(data, strict=False, parse_constant=lambda _: 0.0)
    except (ValueError, RecursionError) as error:
        raise TetherError(f"{path} is not a trace: {_why_not_json(error, data)}.", _KINDS) from error
    return _import(document, path)


def _why_not_json(error: Exception, data: bytes) -> str:
    if isinstance(error, UnicodeError) or b"\0" in data[:4]:
        return "it is not JSON in UTF-8"
    if not isinstance(error, json.JSONDecodeError):
        return "its JSON is nested too deeply, or holds too long a number"
    if error.msg == "Extra data" and error.colno == 1:
        return "it has lines of JSON, but no message of an agent that Tether knows"
    if not error.doc[: error.pos].strip():
        return "it is not JSON"
    return f"its JSON breaks at line {error.lineno}, column {error.colno} ({error.msg.removesuffix(' at')})"


def _import(document: Any, path: Path) -> list[Event]:
    from tether_tui.session.importers import atif, gemini, mini_swe_agent, opencode, swe_agent

    name = re.sub(r"(\.traj)?(\.json)?$", "", path.name, flags=re.IGNORECASE)
    for format in (atif, opencode, gemini, mini_swe_agent, swe_agent):
        if format.recognises(document):
            try:
                events: list[Event] = format.read(document, name)
            except (msgspec.ValidationError, RecursionError, UnicodeError) as error:
                raise TetherError(
                    f"{path} cannot be read as {format.NAME}: {one_line(str(error), 200)}.",
                    "Have its agent write it again, or correct that field.",
                ) from error
            return events
    raise TetherError(f"{path} is JSON, but not a trace in a known format.", _KINDS)
