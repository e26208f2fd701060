"""Reads a log of one JSON record a line, whichever agent wrote it, whole or as it grows."""

import io
from collections.abc import Iterable
from typing import Any

import msgspec

from tether_tui.core.chat import Json
from tether_tui.core.events import Event
from tether_tui.session.codec import LineDecoder
from tether_tui.session.importers.agent_log import AgentLog
from tether_tui.session.importers.claude import ClaudeLog
from tether_tui.session.importers.codex import CodexLog
from tether_tui.session.importers.gemini import GeminiLog
from tether_tui.session.importers.pi import PiLog
from tether_tui.session.importers.qwen import QwenLog

AGENTS: tuple[type[AgentLog], ...] = (CodexLog, PiLog, GeminiLog, QwenLog, ClaudeLog)
_LINES_TO_RECOGNISE = 1000
"""A log may begin with many records of bookkeeping."""


class LineLog:
    def __init__(self, name: str) -> None:
        self.log: AgentLog | None = None
        """None until a record shows whose log it is."""
        self._name = name
        self._decoder = LineDecoder[Json](dict[str, Any])
        self._waiting: list[Json | None] = []

    @property
    def unknown(self) -> bool:
        return self.log is None and len(self._waiting) >= _LINES_TO_RECOGNISE

    @property
    def may_be_a_start(self) -> bool:
        """Whether the records so far could be those that come before a log's first message."""
        return not self.unknown and all(record and "type" in record for record in self._waiting)

    def feed_whole_lines(self, data: bytes) -> int:
        """Returns how many bytes were used. A line that is still being written is left for next time."""
        end = data.rfind(b"\n") + 1
        end = len(data) if data.endswith(b"}") and self._record(data[end:]) else end
        self.feed(io.BytesIO(data[:end]))
        return end

    def feed(self, lines: Iterable[bytes]) -> None:
        for line in lines:
            if self.unknown:
                return
            if line.isspace():
                continue
            record = self._record(line)
            self._waiting.append(record)
            # An indented line is part of a larger document, which may quote a log.
            if self.log is None and record and not line[:1].isspace():
                self.log = next((agent(self._name) for agent in AGENTS if agent.recognises(record)), None)
            if self.log:
                self._pass_on(self.log)

    def _record(self, line: bytes) -> Json | None:
        try:
            return self._decoder.decode(line)
        except (ValueError, msgspec.ValidationError):
            return None

    def _pass_on(self, log: AgentLog) -> None:
        for record in self._waiting:
            if record is None:
                log.skip("unreadable")
            else:
                log.add(record)
        self._waiting.clear()


def read_agent_log(data: bytes, name: str) -> list[Event]:
    """Nothing, if it is not the log of an agent in `AGENTS`."""
    reader = LineLog(name)
    reader.feed(io.BytesIO(data))
    return reader.log.finish() if reader.log else []
