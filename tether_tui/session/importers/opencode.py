"""Reads what `opencode export` writes: messages, each with its parts. A call's part holds its result."""

from typing import Any

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.core.events import Event
from tether_tui.core.files import FileDiff
from tether_tui.session.importers import edits
from tether_tui.session.importers.agent_log import COMPACTED, AgentLog, count, dollars, fields, objects, text
from tether_tui.session.importers.builder import arguments_of, unix_time

NAME = "opencode"


class _Export(AgentLog):
    NAME = NAME

    @staticmethod
    def recognises(record: Json) -> bool:
        return "parts" in record and "info" in record

    def read(self, record: Json) -> None:
        info, parts = fields(record.get("info")), objects(record.get("parts"))
        self.trace.clock(unix_time(fields(info.get("time")).get("created")))
        if info.get("role") == "user":
            self._user(parts)
        else:
            self._assistant(info, parts)
        self.trace.clock(unix_time(fields(info.get("time")).get("completed")))

    def _user(self, parts: list[Json]) -> None:
        self.prompt(text(part.get("text")) for part in parts if not part.get("synthetic"))
        for part in parts:
            if part.get("type") == "compaction":
                self.trace.note(COMPACTED)
            elif part.get("synthetic"):
                self.trace.system(text(part.get("text")))
            elif part.get("type") != "text":
                self.skip(part.get("type"))

    def _assistant(self, info: Json, parts: list[Json]) -> None:
        self.use_model(info.get("modelID"))
        has_steps = any(part.get("type") == "step-finish" for part in parts)
        self.trace.reply(Reply(usage=Usage() if has_steps else _usage(info)))
        step_ended = False
        for part in parts:
            match part.get("type"):
                case "step-start":
                    if step_ended:
                        self.trace.reply(Reply())
                case "step-finish":
                    self.trace.extend(Reply(usage=_usage(part)))
                    step_ended = True
                case "text":
                    self.trace.extend(Reply(text(part.get("text"))))
                case "reasoning":
                    self.trace.extend(Reply(thinking=text(part.get("text"))))
                case "tool":
                    self._call(part, fields(part.get("state")))
                case kind:
                    self.skip(kind)
        if error := fields(info.get("error")):
            why = text(fields(error.get("data")).get("message")) or text(error.get("name"))
            self.trace.note(f"The reply ended early: {why}", warning=True)

    def _call(self, part: Json, state: Json) -> None:
        call = Call(text(part.get("callID")), text(part.get("tool")), arguments_of(state.get("input")))
        self.trace.extend(Reply(calls=(call,)))
        if state.get("status") in ("completed", "error"):
            details = fields(state.get("metadata"))
            failed = state["status"] == "error" or bool(details.get("exit"))
            output = text(state.get("output")) or text(state.get("error"))
            self.trace.result(
                output, call.id, failed=failed, edits=[] if failed else self._edits(call, details)
            )

    def _edits(self, call: Call, details: Json) -> list[FileDiff]:
        if files := objects(details.get("files")):
            diffs = ((each.get("filePath"), each.get("patch") or each.get("diff")) for each in files)
            return [edits.from_diff(self.relative(path), text(diff)) for path, diff in diffs]
        path = self.relative(call.arguments.get("filePath"))
        if path and "diff" in details:
            return [edits.from_diff(path, text(details["diff"]))]
        if path and call.name == "write":
            content = text(call.arguments.get("content"))
            return [edits.whole_file(path, content, "modified" if details.get("exists") else "added")]
        return []


def _usage(holder: Json) -> Usage:
    counts = fields(holder.get("tokens"))
    prompt = count(counts, "input") + count(counts.get("cache"), "read", "write")
    cached = count(counts.get("cache"), "read") or None
    return Usage(prompt, count(counts, "output", "reasoning"), cached, cost=dollars(holder.get("cost")))


def recognises(document: Any) -> bool:
    info, messages = fields(fields(document).get("info")), objects(fields(document).get("messages"))
    return "projectID" in info or any(map(_Export.recognises, messages[:1]))


def read(document: Any, name: str) -> list[Event]:
    log, info = _Export(name), fields(document.get("info"))
    log.identify(info.get("id"), info.get("directory"))
    for message in objects(document.get("messages")):
        log.add(message)
    return log.finish()
