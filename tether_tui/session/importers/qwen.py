"""Reads Qwen Code's chats: records like Claude Code's, around messages like Gemini's."""

from tether_tui.core.chat import Call, Json, Reply, Usage
from tether_tui.session.importers.agent_log import COMPACTED, AgentLog, count, fields, objects, text
from tether_tui.session.importers.builder import arguments_of, texts
from tether_tui.session.importers.gemini import add_result


class QwenLog(AgentLog):
    NAME = "Qwen Code"

    @staticmethod
    def recognises(record: Json) -> bool:
        return "uuid" in record and "parts" in fields(record.get("message"))

    def read(self, record: Json) -> None:
        self.identify(record.get("sessionId"), record.get("cwd"))
        parts = objects(fields(record.get("message")).get("parts"))
        match record:
            case {"type": "user", "subtype": "notification" | "cron"}:
                self.trace.system("\n".join(texts(parts)))
            case {"type": "user", "systemPayload": {"displayText": str(typed)}} if typed:
                self.prompt([typed], record.get("parentUuid"))
            case {"type": "user"}:
                self.prompt(texts(parts), record.get("parentUuid"))
            case {"type": "assistant"}:
                self._assistant(record, parts)
            case {"type": "tool_result"}:
                for part in parts:
                    if response := fields(part.get("functionResponse")):
                        add_result(self, response, fields(record.get("toolCallResult")))
            case {"subtype": "chat_compression"}:
                self.trace.note(COMPACTED)
            case _:
                self.skip(record.get("subtype") or record.get("type"))

    def _assistant(self, record: Json, parts: list[Json]) -> None:
        counts = record.get("usageMetadata")
        made = filter(None, (fields(part.get("functionCall")) for part in parts))
        reply = Reply(
            "".join(text(part.get("text")) for part in parts if not part.get("thought")),
            "".join(text(part.get("text")) for part in parts if part.get("thought")),
            tuple(Call(text(c.get("id")), text(c.get("name")), arguments_of(c.get("args"))) for c in made),
            usage=Usage(
                count(counts, "promptTokenCount"),
                count(counts, "candidatesTokenCount"),
                count(counts, "cachedContentTokenCount") or None,
            ),
        )
        self.use_model(record.get("model"))
        self.reply(reply, label="subagent" if record.get("isSidechain") else "")
