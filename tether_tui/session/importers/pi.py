"""Reads pi's sessions: a header, then entries that each name their parent."""

from tether_tui.core.chat import Call, Finish, Json, Reply, Usage
from tether_tui.core.files import FileDiff
from tether_tui.session.importers import edits
from tether_tui.session.importers.agent_log import COMPACTED, AgentLog, count, dollars, fields, objects, text
from tether_tui.session.importers.builder import arguments_of, text_of, texts

_FINISHES: dict[str, Finish] = {"length": "length", "aborted": "interrupted"}


class PiLog(AgentLog):
    NAME = "pi"

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._calls: dict[str, Call] = {}

    @staticmethod
    def recognises(record: Json) -> bool:
        is_header = record.get("type") == "session" and "cwd" in record
        return is_header or (
            record.get("type") == "message" and "stopReason" in fields(record.get("message"))
        )

    def read(self, record: Json) -> None:
        match record:
            case {"type": "session"}:
                self.identify(record.get("id"), record.get("cwd"))
            case {"type": "model_change"}:
                self.use_model(record.get("modelId"))
            case {"type": "compaction"}:
                self.trace.note(COMPACTED)
                self.trace.system(text(record.get("summary")))
            case {"type": "branch_summary" | "custom_message"}:
                self.trace.system(text_of(record.get("summary") or record.get("content")))
            case {"type": "message", "message": dict(message)}:
                self._message(message, record.get("parentId"))
            case _:
                self.skip(record.get("type"))

    def _message(self, message: Json, parent: object) -> None:
        content = message.get("content")
        match message.get("role"):
            case "user":
                self.prompt(texts(content), parent)
            case "assistant":
                self._assistant(message)
            case "toolResult":
                call_id, failed = text(message.get("toolCallId")), bool(message.get("isError"))
                changed = [] if failed else self._edits(call_id, fields(message.get("details")))
                self.trace.result(text_of(content), call_id, failed=failed, edits=changed)
            case "system":
                self.trace.system(text_of(content or list(fields(message.get("sections")).values())))
            case "bashExecution":
                self.trace.system(
                    f"The user ran: {text(message.get('command'))}\n{text(message.get('output'))}"
                )
            case role:
                self.skip(role)

    def _assistant(self, message: Json) -> None:
        blocks, counts = objects(message.get("content")), fields(message.get("usage"))
        calls = tuple(
            Call(text(block.get("id")), text(block.get("name")), arguments_of(block.get("arguments")))
            for block in blocks
            if block.get("type") == "toolCall"
        )
        usage = Usage(
            count(counts, "input", "cacheRead", "cacheWrite"),
            count(counts, "output"),
            count(counts, "cacheRead") or None,
            cost=dollars(fields(counts.get("cost")).get("total")),
        )
        said = text_of([block for block in blocks if block.get("type") == "text"])
        thinking = "\n".join(filter(None, (text(block.get("thinking")) for block in blocks)))
        finish = _FINISHES.get(text(message.get("stopReason")), "stop")
        self._calls = {call.id: call for call in calls}
        self.use_model(message.get("model"))
        self.reply(Reply(said, thinking, calls, finish=finish, usage=usage))
        if message.get("stopReason") == "error":
            self.trace.note(f"A request failed: {text(message.get('errorMessage'))}", warning=True)

    def _edits(self, call_id: str, details: Json) -> list[FileDiff]:
        match self._calls.get(call_id):
            case Call(name="edit", arguments={"path": str(path)}) if "patch" in details:
                return [edits.from_diff(self.relative(path), text(details["patch"]))]
            case Call(name="edit", arguments={"path": str(path)}):
                return [edits.from_diff(self.relative(path), _unified(text(details.get("diff"))))]
            case Call(name="write", arguments={"path": str(path), "content": str(content)}):
                return [edits.whole_file(self.relative(path), content, "modified")]
        return []


def _unified(numbered: str) -> str:
    """Older releases log only the diff that they display: a sign, a line number and the line."""
    hunks: list[tuple[str, list[str]]] = []
    in_hunk = False
    for line in numbered.split("\n"):
        number, _, source = line[1:].lstrip().partition(" ")
        if number.isdecimal() and not in_hunk:
            hunks.append((number, []))
        if in_hunk := number.isdecimal():
            hunks[-1][1].append(f"{line[0]}{source}\n")
    return "".join(
        f"@@ -{start},{_length(lines, '+')} +{start},{_length(lines, '-')} @@\n{''.join(lines)}"
        for start, lines in hunks
    )


def _length(lines: list[str], without: str) -> int:
    return sum(not line.startswith(without) for line in lines)
