"""Finds a project's logs in the folders where other agents keep them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tether_tui.session.importers.agent_log import AgentLog
from tether_tui.session.importers.lines import LineLog

_PLACES = (
    ("CLAUDE_CONFIG_DIR", "~/.claude", "projects/*/*.jsonl"),
    ("CODEX_HOME", "~/.codex", "sessions/*/*/*/rollout-*.jsonl"),
    ("PI_CODING_AGENT_DIR", "~/.pi/agent", "sessions/*/*.jsonl"),
    ("QWEN_HOME", "~/.qwen", "projects/*/chats/*.jsonl"),
    ("GEMINI_CLI_HOME", "~", ".gemini/tmp/*/chats/session-*.jsonl"),
)
"""The variable that moves an agent's folder, the usual folder, and the logs in it."""
_MOST_LOGS = 5000
_FIRST_LINES = 200


@dataclass(frozen=True)
class FoundLog:
    path: Path
    agent: str
    goal: str
    modified: float


def project_logs(project: Path, limit: int = 100) -> list[FoundLog]:
    """The logs of sessions that began in `project` or below it, newest first. Only their starts are read."""
    newest = sorted(_all_logs(), reverse=True)[:_MOST_LOGS]
    found = (
        FoundLog(path, log.NAME, log.trace.goal, modified)
        for modified, path in newest
        if (log := _start_of(path, project.resolve()))
    )
    return list(islice(found, limit))


def _all_logs() -> Iterator[tuple[float, Path]]:
    for variable, usual, pattern in _PLACES:
        for path in Path(os.path.expanduser(os.environ.get(variable) or usual)).glob(pattern):
            with suppress(OSError):
                if path.is_file():
                    yield path.stat().st_mtime, path


def _start_of(path: Path, project: Path) -> AgentLog | None:
    """The log, read as far as its first prompt, if it is this project's. A folder's name is ambiguous."""
    reader = LineLog(path.stem)
    with suppress(OSError), path.open("rb") as file:
        for line in islice(file, _FIRST_LINES):
            reader.feed([line])
            if log := reader.log:
                if (log.project or log.trace.goal) and not log.began_in(project):
                    return None
                if log.trace.goal:
                    return log
    return None
