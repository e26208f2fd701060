"""What the readers of other agents' own logs share.

None of these formats has a published schema, and all change often. So a reader matches the shapes that it
knows, and counts any other record.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any, ClassVar

from tether_tui.core import events as ev
from tether_tui.core.chat import Json, ModelInfo, Reply, Usage
from tether_tui.core.text import name_some, plural
from tether_tui.session.importers.builder import TraceBuilder, unix_time
from tether_tui.session.importers.typed import read_turn

COMPACTED = "The agent compacted its history."
WENT_BACK = "The user went back to an earlier point. The steps since then are still shown above."
_COUNT = re.compile(r"(\d{1,12})(\.0)?")


class AgentLog(ABC):
    NAME: ClassVar[str]

    def __init__(self, name: str) -> None:
        """`name` stands in for an id that the log does not give."""
        self.trace = TraceBuilder()
        self.id = ""
        self.project = ""
        self._name = name
        self._model = ""
        self._first_model: str | None = None
        self._reply_id: object = None
        self._counted: dict[str, Usage] = {}
        self._prompted_after: set[str] = set()
        self._command = ""
        """The latest slash command. It was a prompt if the model answers it."""
        self._skipped: Counter[str] = Counter()

    @staticmethod
    @abstractmethod
    def recognises(record: Json) -> bool:
        """Whether this record occurs only in this agent's logs."""

    @abstractmethod
    def read(self, record: Json) -> None: ...

    def add(self, record: Json) -> None:
        self.trace.clock(unix_time(record.get("timestamp")))
        self.read(record)

    def take(self) -> list[ev.Event]:
        """The events that are new since the last call."""
        self._first_model = self._first_model or ""
        id = self.id or self._name
        return self.trace.finish(self.NAME, id=id, model=self._first_model, project=self.project)

    def finish(self) -> list[ev.Event]:
        self._take_command_as_prompt()
        if self._skipped:
            kinds = name_some([f"{kind} ({count:,})" for kind, count in self._skipped.most_common()], 6)
            self.trace.note(f"Not shown: {plural(self._skipped.total(), 'record')} of other kinds: {kinds}.")
        return self.take()

    def skip(self, kind: object) -> None:
        self._skipped[str(kind or "no type")[:40]] += 1

    def identify(self, id: object, project: object) -> None:
        """The first of each that the log gives is kept: an agent may move to another folder later."""
        self.id = self.id or text(id)
        self.project = self.project or text(project)

    def use_model(self, name: object) -> None:
        if text(name) in ("", self._model):
            return
        self._model = text(name)
        if self._first_model is None:
            self._first_model = self._model
        else:
            self.trace.add(ev.ModelPrepared(ModelInfo(self._model)))

    def prompt(self, texts: Iterable[str], parent: object = None) -> None:
        """A user's turn. Two that follow the same `parent` record are branches of the conversation."""
        turn = read_turn(texts)
        for note in turn.notes:
            self.trace.system(note)
        if turn.typed or turn.command:
            if self._command:
                self.trace.system(self._command)
            self._command = turn.command
        if not turn.typed:
            return

        if text(parent) in self._prompted_after:
            self.trace.note(WENT_BACK)
        elif text(parent):
            self._prompted_after.add(text(parent))
        self.trace.user("\n".join(turn.typed))
        self._reply_id = None

    def reply(self, part: Reply, id: object = None, label: str = "") -> None:
        """Parts that have the same `id`, one after another, are one step."""
        self._take_command_as_prompt()
        if id is not None and id == self._reply_id:
            self.trace.extend(part)
        else:
            self.trace.reply(part, label)
        self._reply_id = id

    def _take_command_as_prompt(self) -> None:
        if self._command:
            self.trace.user(self._command)
            self._command = ""
            self._reply_id = None

    def new_usage(self, id: object, usage: Usage) -> Usage:
        """Records of one reply repeat its usage so far. This is what `usage` adds to the earlier ones."""
        known = self._counted.get(text(id), Usage())
        more = Usage(
            max(usage.prompt - known.prompt, 0),
            max(usage.completion - known.completion, 0),
            max((usage.cached or 0) - (known.cached or 0), 0) or None,
            cost=max((usage.cost or 0) - (known.cost or 0), 0) or None,
        )
        if text(id):
            self._counted[text(id)] = known + more
        return more

    def began_in(self, project: PurePath) -> bool:
        return PurePath(self.project).is_relative_to(project)

    def relative(self, path: object) -> str:
        return text(path).removeprefix(f"{self.project}/") if self.project else text(path)


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def fields(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def count(holder: Any, *keys: str) -> int:
    """The sum of those of the fields that hold a count."""
    found = (_COUNT.fullmatch(str(fields(holder).get(key))) for key in keys)
    return sum(int(number[1]) for number in found if number)


def dollars(value: object) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 < value < 2**40 else None
