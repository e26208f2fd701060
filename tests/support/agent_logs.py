"""One made-up session, as each of six agents would log it: two calls at once, an edit, and a last word."""

import hashlib
import json

PROJECT = "/home/ada/shop"
GOAL = "Fix the 税."
HUNKS = "@@ -1,1 +1,1 @@\n-rate\n+1 + rate\n"
FILE = f"{PROJECT}/prices.py"
DIFF = f"--- {FILE}\n+++ {FILE}\n{HUNKS}"
STEPS = [
    ("Hmm.", "I will look.", [("a", "read", "rate", False), ("b", "test", "FAILED", True)]),
    ("", "", [("c", "edit", "Edited.", False)]),
    ("", "Fixed.", []),
]
"""Each step's thinking, text and calls. A call has an id, a name, a result, and whether it fails."""


def as_lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def claude(steps=STEPS, project=PROJECT):
    def record(kind, message, **more):
        return {"type": kind, "sessionId": "s1", "cwd": project, "message": message, **more}

    yield {"type": "queue-operation", "operation": "enqueue"}
    yield record("user", {"content": "<command-name>/clear</command-name>"})
    yield record("user", {"content": GOAL})
    patch = [{"oldStart": 1, "oldLines": 1, "newStart": 1, "newLines": 1, "lines": ["-rate", "+1 + rate"]}]
    for number, (thinking, text, calls) in enumerate(steps):

        def block(content, written, id=f"m{number}"):
            usage = {"input_tokens": 40, "cache_read_input_tokens": 60, "output_tokens": written}
            return record("assistant", {"id": id, "model": "big", "content": [content], "usage": usage})

        yield block({"type": "thinking", "thinking": thinking}, 1)
        yield block({"type": "text", "text": text}, 10)
        for id, name, result, failed in calls:
            yield block({"type": "tool_use", "id": id, "name": name, "input": {"path": FILE}}, 10)
            content = [{"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}]
            outcome = {"filePath": FILE, "structuredPatch": patch} if name == "edit" else result
            yield record("user", {"content": content}, toolUseResult=outcome)


def codex(steps=STEPS, project=PROJECT):
    def item(kind, **fields):
        return {"type": "response_item", "payload": {"type": kind, **fields}}

    def event(kind, **fields):
        return {"type": "event_msg", "payload": {"type": kind, **fields}}

    yield {"type": "session_meta", "payload": {"id": "s1", "cwd": project}}
    yield item(
        "message", role="user", content=[{"text": "<environment_context>\nsh\n</environment_context>"}]
    )
    yield {"type": "turn_context", "payload": {"model": "big"}}
    yield item("message", role="user", content=[{"type": "input_text", "text": GOAL}])
    yield event("user_message", message=GOAL)
    for number, (thinking, text, calls) in enumerate(steps):
        yield item("reasoning", summary=[{"text": thinking}])
        yield item("message", role="assistant", content=[{"text": text}])
        yield event("agent_message", message=text)
        for id, name, _, _ in calls:
            yield item("function_call", call_id=id, name=name, arguments=json.dumps({"path": FILE}))
        for id, name, result, failed in calls:
            if name == "edit":
                yield event("patch_apply_end", success=True, changes={FILE: {"unified_diff": HUNKS}})
            header = f"Chunk ID: {number}f\nProcess exited with code {int(failed)}\nOutput:\n"
            yield item("function_call_output", call_id=id, output=header + result)
        usage = {"input_tokens": 100, "cached_input_tokens": 60, "output_tokens": 10}
        info = {"last_token_usage": usage, "total_token_usage": {"input_tokens": 100 * (number + 1)}}
        yield from [event("token_count", info=info)] * 2


def pi(steps=STEPS, project=PROJECT):
    def entry(role, content, **fields):
        return {"type": "message", "parentId": None, "message": {"role": role, "content": content, **fields}}

    yield {"type": "session", "id": "s1", "cwd": project}
    yield entry("user", [{"type": "text", "text": GOAL}])
    for thinking, text, calls in steps:
        made = [
            {"type": "toolCall", "id": id, "name": name, "arguments": {"path": FILE}}
            for id, name, *_ in calls
        ]
        blocks = [{"type": "thinking", "thinking": thinking}, {"type": "text", "text": text}, *made]
        yield entry("assistant", blocks, model="big", usage={"input": 40, "cacheRead": 60, "output": 10})
        for id, _, result, failed in calls:
            details = {"diff": "-1 rate\n+1 1 + rate"}
            yield entry("toolResult", [{"text": result}], toolCallId=id, isError=failed, details=details)


def _google_result(id, name, result, failed):
    response = {"functionResponse": {"id": id, "response": {"error" if failed else "output": result}}}
    return response, {"resultDisplay": {"fileDiff": DIFF, "filePath": FILE} if name == "edit" else result}


def qwen(steps=STEPS, project=PROJECT):
    def record(kind, parts, **more):
        return {
            "uuid": "u",
            "sessionId": "s1",
            "cwd": project,
            "type": kind,
            "message": {"parts": parts},
            **more,
        }

    yield record("user", [{"text": GOAL}, {"text": "<qwen:context>\nA hook ran.\n</qwen:context>"}])
    usage = {"promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 10}
    for thinking, text, calls in steps:
        made = [{"functionCall": {"id": id, "name": name, "args": {"path": FILE}}} for id, name, *_ in calls]
        parts = [{"text": thinking, "thought": True}, {"text": text}, *made]
        yield record("assistant", parts, model="big", usageMetadata=usage)
        for call in calls:
            response, outcome = _google_result(*call)
            yield record("tool_result", [response], toolCallResult=outcome)


def gemini(steps=STEPS, project=PROJECT):
    yield {"sessionId": "s1", "projectHash": hashlib.sha256(project.encode()).hexdigest()}
    yield {"id": "u", "type": "user", "content": [{"text": GOAL}]}
    for number, (thinking, text, calls) in enumerate(steps):
        message = {"id": f"m{number}", "type": "gemini", "content": text, "model": "big"}
        message |= {
            "thoughts": [{"description": thinking}],
            "tokens": {"input": 100, "cached": 60, "output": 10},
        }
        made = [{"id": id, "name": name, "args": {"path": FILE}} for id, name, *_ in calls]
        results = [_google_result(*call) for call in calls]
        done = [
            call | outcome | {"result": [part]} for call, (part, outcome) in zip(made, results, strict=True)
        ]
        yield from (message, {"$set": {"lastUpdated": "now"}}, message | {"toolCalls": made})
        yield message | {"toolCalls": done}
        yield {"id": f"r{number}", "type": "user", "content": [part for part, _ in results]}


def opencode(steps=STEPS, project=PROJECT):
    messages = [{"info": {"role": "user"}, "parts": [{"type": "text", "text": GOAL}]}]
    for thinking, text, calls in steps:
        parts = [
            {"type": "step-start"},
            {"type": "reasoning", "text": thinking},
            {"type": "text", "text": text},
        ]
        for id, name, result, failed in calls:
            state = (
                {"status": "error", "error": result} if failed else {"status": "completed", "output": result}
            )
            state |= {"input": {"filePath": FILE}, "metadata": {"diff": DIFF} if name == "edit" else {}}
            parts.append({"type": "tool", "callID": id, "tool": name, "state": state})
        tokens = {"input": 40, "output": 10, "cache": {"read": 60}}
        info = {"role": "assistant", "modelID": "big", "tokens": tokens}
        messages.append({"info": info, "parts": [*parts, {"type": "step-finish", "tokens": tokens}]})
    return {"info": {"id": "s1", "directory": project}, "messages": messages}


LINE_LOGS = {"Claude Code": claude, "Codex": codex, "pi": pi, "Qwen Code": qwen, "Gemini CLI": gemini}
