"""Reads Claude Code's logs. Each block of a reply is a record of its own, with the reply's id."""

from typing import Any

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.core.events import UsageReported
from tether_tui.core.files import FileDiff
from tether_tui.session.importers import edits
from tether_tui.session.importers.agent_log import COMPACTED, AgentLog, count, dollars, fields, objects, text
from tether_tui.session.importers.builder import arguments_of, text_of, texts


class ClaudeLog(AgentLog):
    NAME = "Claude Code"

    @staticmethod
    def recognises(record: Json) -> bool:
        return record.get("type") in ("user", "assistant") and "content" in fields(record.get("message"))

    def read(self, record: Json) -> None:
        self.identify(record.get("sessionId") or record.get("session_id"), record.get("cwd"))
        match record:
            case {"type": "assistant", "message": {"model": "<synthetic>", "content": content}}:
                self.trace.note(text_of(content), warning=True)  # Claude Code's own words, such as an error.
            case {"type": "assistant", "message": dict(message)}:
                self._assistant(record, message)
            case {"type": "user", "message": {"content": content}}:
                self._user(record, content)
            case {"type": "attachment", "attachment": {"type": "queued_command", "prompt": content}}:
                self.prompt(texts(content))
            case {"type": "system", "subtype": "compact_boundary"}:
                self.trace.note(COMPACTED)
            case {"type": "system", "error": dict(error)}:
                why = text(error.get("message")) or f"status {error.get('status')}"
                self.trace.note(f"A request failed: {why}", warning=True)
            case {"type": "cost-state", "totalCostUSD": total}:
                if cost := self.new_usage("the total", Usage(cost=dollars(total))).cost:
                    self.trace.add(UsageReported(cost=cost))
            case _:
                self.skip(record.get("type"))

    def _assistant(self, record: Json, message: Json) -> None:
        content, id, counts = message.get("content"), message.get("id"), message.get("usage")
        blocks = objects(content)
        usage = Usage(
            count(counts, "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"),
            count(counts, "output_tokens"),
            count(counts, "cache_read_input_tokens"),
            cost=dollars(record.get("costUSD")),
        )
        part = Reply(
            text(content) or text_of([block for block in blocks if block.get("type") == "text"]),
            "\n".join(filter(None, (text(block.get("thinking")) for block in blocks))),
            tuple(
                Call(text(block.get("id")), text(block.get("name")), arguments_of(block.get("input")))
                for block in blocks
                if block.get("type") == "tool_use"
            ),
            finish="length" if message.get("stop_reason") == "max_tokens" else "stop",
            usage=self.new_usage(id, usage),
        )
        self.use_model(message.get("model"))
        self.reply(part, id, "subagent" if record.get("isSidechain") else "")

    def _user(self, record: Json, content: Any) -> None:
        results = [block for block in objects(content) if block.get("type") == "tool_result"]
        for result in results:
            changed = self._edits(record.get("toolUseResult")) if result is results[0] else []
            call_id, failed = text(result.get("tool_use_id")), bool(result.get("is_error"))
            self.trace.result(text_of(result.get("content")), call_id, failed=failed, edits=changed)
        said = texts([block for block in content if block not in results] if results else content)
        from_parent_agent = record.get("isSidechain") and self.trace.goal
        if record.get("isMeta") or record.get("isCompactSummary") or from_parent_agent:
            self.trace.system("\n".join(said))
        else:
            self.prompt(said, record.get("parentUuid"))

    def _edits(self, outcome: Any) -> list[FileDiff]:
        match outcome:
            case {"type": "create", "filePath": str(path), "content": str(content)}:
                return [edits.whole_file(self.relative(path), content, "added")]
            case {"filePath": str(path), "structuredPatch": [_, *_] as hunks}:
                return [edits.from_diff(self.relative(path), "".join(map(_hunk, objects(hunks))))]
        return []


def _hunk(hunk: Json) -> str:
    old, new = (f"{count(hunk, f'{side}Start')},{count(hunk, f'{side}Lines')}" for side in ("old", "new"))
    return f"@@ -{old} +{new} @@\n{text_of(hunk.get('lines'))}\n"
