"""The tags, brackets and fences around a call. Models leave out any of them, so none is required."""

import re
from dataclasses import dataclass

OPENING_TAGS = {
    "<tool_call>": "hermes",
    "<tool_calls>": "hermes",
    "<toolcall>": "hermes",
    "<tools>": "hermes",
    "<tool>": "hermes",
    "<function_call>": "hermes",
    "<function_calls>": "hermes",
    "<|tool_call|>": "hermes",
    "[tool_calls]": "mistral",
    "<|python_tag|>": "llama",
    "<|python_start|>": "llama",
    "<|tool_call_start|>": "llama",
    "<|tool_call>": "gemma",
    "[tool_request]": "lmstudio",
    "<|tool_calls_section_begin|>": "kimi",
    "<|tool_call_begin|>": "kimi",
    "<｜tool▁calls▁begin｜>": "deepseek",
    "<｜tool▁call▁begin｜>": "deepseek",
    "function<｜tool▁sep｜>": "deepseek",
}
"""In lower case, each with the family of models that writes it."""
FENCES = tuple(
    f"```{language}"
    for language in ("json", "xml", "python", "bash", "tool_call", "tool_code", "tool", "text", "")
)
_HARMONY = ("<|start|>", "<|channel|>", "<|end|>", "assistant", "commentary", "analysis")
_TAG = r"</(?:tool|function)\w{0,12}>|\[end_tool_request\]|\[/tool_calls\]|<tool_call\|>"
CLOSING_TAG = re.compile(_TAG, re.IGNORECASE)
_SPECIAL_TOKEN = r"<\|(?:call|eo[mt]_id|im_end|\w{1,30}_end)\|>|<｜tool▁calls?▁end｜>|</s>"
_TRAILER = re.compile(rf"\s*+({_TAG}|{_SPECIAL_TOKEN}|[\]}},;]|```)", re.IGNORECASE)
_LOOKBACK = 200


@dataclass(frozen=True)
class Lead:
    """The wrappers before a call."""

    start: int
    family: str
    """Empty if none of them is a tag."""
    bracketed: bool


def lead_of(text: str, floor: int, start: int, *, fenced: bool, harmony: bool) -> Lead:
    """Walk back from `start`, not past `floor`. Backticks count only if they open a fence."""
    offset = max(floor, start - _LOOKBACK)
    before = text[offset:start].rstrip()
    wrappers = [*OPENING_TAGS, "[", *(FENCES if fenced else ()), *(_HARMONY if harmony else ())]
    family, bracketed = "", False
    while wrapper := next((each for each in wrappers if before[-len(each) :].lower() == each), None):
        family = family or OPENING_TAGS.get(wrapper, "")
        bracketed = bracketed or wrapper == "["
        start = offset + len(before) - len(wrapper)
        before = before[: -len(wrapper)].rstrip()
        if wrapper in FENCES:
            wrappers = [each for each in wrappers if each not in FENCES]
    return Lead(start, family, bracketed)


def trail_end(text: str, end: int, *, fenced: bool) -> int:
    """Where the wrappers after a call end."""
    while (found := _TRAILER.match(text, end)) and (fenced or found[1] != "```"):
        fenced = fenced and found[1] != "```"
        end = found.end()
    return end
