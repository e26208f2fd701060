import json
import re


def assert_template_accepts(messages):
    """The rules of the strictest chat templates, on messages as they go over the wire."""
    roles = [message["role"] for message in messages]
    assert "system" not in roles[1:]
    turns = messages[roles[0] == "system" :]
    assert turns[0]["role"] == "user"
    assert turns[-1]["role"] != "assistant"
    owed, previous = [], "assistant"
    for message in turns:
        role = message["role"]
        if role == "tool":
            assert message["tool_call_id"] == owed.pop(0)
        else:
            assert not owed, "a call has no result"
            assert (role == "user") == (previous == "assistant"), roles
        for call in message.get("tool_calls", ()):
            assert re.fullmatch("[A-Za-z0-9]{9}", call["id"])
            assert isinstance(json.loads(call["function"]["arguments"]), dict)
            owed.append(call["id"])
        assert message["content"] or message.get("tool_calls")
        previous = role
    assert not owed
