"""Reads Gemini CLI's chats. A message is logged again, whole, each time that something is added to it."""

import hashlib
import json
import re
from pathlib import PurePath
from typing import Any

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.core.events import Event
from tether_tui.core.files import FileDiff
from tether_tui.session.importers import edits
from tether_tui.session.importers.agent_log import WENT_BACK, AgentLog, count, fields, objects, text
from tether_tui.session.importers.builder import arguments_of, texts

NAME = "Gemini CLI"

# This differs at every run, which would hide a loop from the stall rules.
_PROCESS_GROUP = re.compile(r"\nProcess Group PGID: \S+")
_WRAPPER = re.compile(r"\A<untrusted_context>\n(?:Output: )?|\n</untrusted_context>\Z")
_FAILED = re.compile(r"^Exit Code: [1-9]", re.MULTILINE)


class GeminiLog(AgentLog):
    NAME = NAME

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._project_hash = ""
        self._shown: set[tuple[str, str]] = set()

    @staticmethod
    def recognises(record: Json) -> bool:
        return "projectHash" in record and "sessionId" in record

    def read(self, record: Json) -> None:
        id = text(record.get("id"))
        match record:
            case {"projectHash": project_hash} | {"$set": dict(project_hash)}:
                self._project_hash = self._project_hash or text(project_hash)
                self.identify(record.get("sessionId"), None)
                for message in objects(fields(record.get("$set", record)).get("messages")):
                    self.add(message)
            case {"$rewindTo": _}:
                self.trace.note(WENT_BACK)
            case {"type": "user"}:
                # The results of calls come again as the user's turn.
                content = record.get("content")
                if self._is_new(id, "text") and not any(
                    "functionResponse" in part for part in objects(content)
                ):
                    self.prompt(texts(record.get("displayContent") or content))
            case {"type": "gemini"}:
                self._assistant(id, record)
            case {"type": "info" | "warning" | "error" as kind}:
                if self._is_new(id, "text"):
                    self.trace.note("\n".join(texts(record.get("content"))), warning=kind != "info")
            case _:
                self.skip(record.get("type"))

    def began_in(self, project: PurePath) -> bool:
        """The log names its project only by a hash of its path."""
        return self._project_hash == hashlib.sha256(str(project).encode(errors="replace")).hexdigest()

    def relative(self, path: object) -> str:
        if not self.project:
            self.project = next(map(str, filter(self.began_in, PurePath(text(path)[:4096]).parents)), "")
        return super().relative(path)

    def _assistant(self, id: str, record: Json) -> None:
        counts, content, made = record.get("tokens"), record.get("content"), objects(record.get("toolCalls"))
        usage = Usage(count(counts, "input"), count(counts, "output", "thoughts"), count(counts, "cached"))
        said = text(content) or "".join(
            text(part.get("text")) for part in objects(content) if not part.get("thought")
        )
        thoughts = (
            ": ".join(filter(None, [text(each.get("subject")), text(each.get("description"))]))
            for each in objects(record.get("thoughts"))
        )
        thinking, is_new = "\n".join(thoughts), self._is_new(id, "step")
        part = Reply(
            said if said and self._is_new(id, "text") else "",
            thinking if thinking and self._is_new(id, "thinking") else "",
            tuple(
                Call(text(call.get("id")), text(call.get("name")), arguments_of(call.get("args")))
                for call in made
                if self._is_new(id, f"call {call.get('id')}")
            ),
            usage=self.new_usage(id, usage),
        )
        if is_new or part != Reply():
            self.use_model(record.get("model"))
            self.reply(part, id or None)
        for call in made:
            if call.get("result") and self._is_new(id, f"result {call.get('id')}"):
                parts = (fields(part.get("functionResponse")) for part in objects(call["result"]))
                add_result(self, next(parts, {}) | {"id": call.get("id")}, call)

    def _is_new(self, id: str, part: str) -> bool:
        is_new = not id or (id, part) not in self._shown
        self._shown.add((id, part))
        return is_new


def add_result(log: AgentLog, response: Json, outcome: Json) -> None:
    """`outcome` has the call's status and what was displayed. Qwen Code logs results this way too."""
    body, display = fields(response.get("response")), fields(outcome.get("resultDisplay"))
    output = text(body.get("output")) or text(body.get("error")) or (json.dumps(body) if body else "")
    failed = (
        outcome.get("status") in ("error", "cancelled") or "error" in body or bool(_FAILED.search(output))
    )
    changed: list[FileDiff] = []
    if "fileDiff" in display and not failed:
        path = log.relative(display.get("filePath") or display.get("fileName"))
        changed = [edits.from_diff(path, text(display["fileDiff"]))]
    output = _PROCESS_GROUP.sub("", _WRAPPER.sub("", output))
    log.trace.result(output, text(response.get("id")), failed=failed, edits=changed)


def recognises(document: Any) -> bool:
    """Older releases wrote one JSON document."""
    return isinstance(document, dict) and GeminiLog.recognises(document)


def read(document: Any, name: str) -> list[Event]:
    log = GeminiLog(name)
    log.add(document)
    return log.finish()
