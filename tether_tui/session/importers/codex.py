"""Reads Codex's rollouts. `response_item` records hold the conversation; most `event_msg` ones repeat it."""

import re
from typing import Any

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.core.files import FileDiff
from tether_tui.session.importers import edits
from tether_tui.session.importers.agent_log import COMPACTED, AgentLog, count, fields, text
from tether_tui.session.importers.builder import arguments_of, text_of, texts

_REPEATS = ("user_message", "agent_message", "agent_reasoning", "item_completed", "token_count")
# The lines above a command's output differ at every run, which would hide a loop from the stall rules.
_OUTPUT_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Exit code|Process|Original token|Total output).*\n)+Output:\n"
)
_EXIT_CODE = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,9})")


class CodexLog(AgentLog):
    NAME = "Codex"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._response = 0
        """Items carry no id of their response. The first one after a result begins the next."""
        self._total: Any = None
        self._changed: list[FileDiff] = []

    @staticmethod
    def recognises(record: Json) -> bool:
        kinds = ("session_meta", "turn_context", "response_item", "event_msg")
        return (record.get("type") in kinds and "payload" in record) or record.get("record_type") == "state"

    def read(self, record: Json) -> None:
        match record:
            case {"type": "session_meta", "payload": dict(meta)}:
                self.identify(meta.get("id"), meta.get("cwd"))
                self.trace.system(text_of(meta.get("base_instructions") or meta.get("instructions")))
            case {"type": "turn_context", "payload": dict(context)}:
                self.use_model(context.get("model"))
            case {"type": "response_item", "payload": dict(item)}:
                self._item(item)
            case {"type": "event_msg", "payload": dict(event)}:
                self._event(event)
            case {"type": "compacted"}:
                self.trace.note(COMPACTED)
            case _:
                self._item(record)  # The first releases wrote bare items.

    def _item(self, item: Json) -> None:
        kind, call_id = text(item.get("type")), text(item.get("call_id"))
        match item:
            case {"type": "message", "role": "user"}:
                self.prompt(texts(item.get("content")))
            case {"type": "message", "role": "assistant"}:
                self.reply(Reply(text_of(item.get("content"))), self._response)
            case {"type": "message"}:
                self.trace.system(text_of(item.get("content")))
            case {"type": "reasoning"}:
                self.reply(
                    Reply(thinking=text_of(item.get("content") or item.get("summary"))), self._response
                )
            case _ if kind.endswith("_call"):
                name = text(item.get("name")) or kind.removesuffix("_call")
                given = item.get("arguments") or item.get("input") or item.get("action")
                self.reply(
                    Reply(calls=(Call(call_id or text(item.get("id")), name, arguments_of(given)),)),
                    self._response,
                )
            case _ if kind.endswith("_output"):
                output, failed = _output(text_of(item.get("output")))
                self.trace.result(output, call_id, failed=failed, edits=self._changed)
                self._response, self._changed = self._response + 1, []
            case _:
                self.skip(kind)

    def _event(self, event: Json) -> None:
        match event:
            # A count is logged again, unchanged, whenever the rate limits are.
            case {"type": "token_count", "info": dict(info)} if info != self._total:
                self._total, last = info, info.get("last_token_usage")
                counts = (
                    count(last, key) for key in ("input_tokens", "output_tokens", "cached_input_tokens")
                )
                self.trace.extend(Reply(usage=Usage(next(counts), next(counts), next(counts) or None)))
            case {"type": "patch_apply_end", "success": True, "changes": dict(changes)} | {
                "item": {"type": "FileChange", "status": "completed", "changes": dict(changes)}
            }:
                self._changed = [self._edit(path, fields(change)) for path, change in changes.items()]
            case {"type": "turn_aborted"}:
                self.trace.note("The turn was interrupted.")
            case {"type": "error", "message": str(message)}:
                self.trace.note(message, warning=True)
            case _ if event.get("type") not in _REPEATS:
                self.skip(event.get("type"))

    def _edit(self, path: str, change: Json) -> FileDiff:
        if change.get("type") in ("add", "delete"):
            content = text(change.get("content"))
            return edits.whole_file(
                self.relative(path), content, "added" if change["type"] == "add" else "deleted"
            )
        return edits.from_diff(self.relative(path), text(change.get("unified_diff")))


def _output(output: str) -> tuple[str, bool]:
    """A command's output, after its exit code if that is not 0; and whether it failed."""
    code = "0"
    if header := _OUTPUT_HEADER.match(output):
        found = _EXIT_CODE.search(header[0])
        output, code = output[header.end() :], found[1] if found else "0"
    elif output.startswith('{"output":') and "metadata" in (wrapped := arguments_of(output)):
        output, code = text(wrapped["output"]), str(fields(wrapped["metadata"]).get("exit_code") or 0)
    return (output, False) if code == "0" else (f"Exit code {code}\n{output}", True)
