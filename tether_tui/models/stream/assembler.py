"""Builds a reply from the frames of a stream, and tells the screen as it goes.

It reads the frames of a chat completion. The other APIs hand it their deltas in that form.
"""

import json
import time
from collections.abc import Sequence
from typing import Any

from tether_tui.core.chat import Call, Finish, Json, Reply, Request, Timing, Usage
from tether_tui.core.events import Activity, ActivityChanged, Emit, TextStreamed
from tether_tui.core.text import estimate_tokens, one_line
from tether_tui.models.base import mint_id
from tether_tui.models.faults import names_bad_call
from tether_tui.models.payload import amount_at, count_at, dig, encodable, objects_at, text_at
from tether_tui.models.recovery.forms import REJECTED
from tether_tui.models.recovery.scan import Recovered, recover, recover_from_thinking
from tether_tui.models.stream.hide_call_text import CallTextHider
from tether_tui.models.stream.native import NativeCalls
from tether_tui.models.stream.opaque import THINKING_FIELDS, OpaqueFields
from tether_tui.models.stream.prose import StopCutter, ThinkingSplitter
from tether_tui.models.stream.repetition import RepetitionWatch

MAX_REPLY_CHARACTERS = 2_000_000
DEFAULT_THINKING_TOKENS = 16_384
_CHARACTERS_PER_TOKEN = 4
_LONGEST_TOKEN = 40
_FAILED = ("error", "abort", "insufficient_system_resource")
_CACHED_TOKENS = (
    ("timings", "cache_n"),
    ("usage", "prompt_cache_hit_tokens"),
    ("usage", "prompt_tokens_details", "cached_tokens"),
)


class Assembler:
    def __init__(self, request: Request, emit: Emit) -> None:
        self._request, self._emit = request, emit
        names = [tool.name for tool in request.tools]
        self._native = NativeCalls(names)
        self._splitter = ThinkingSplitter()
        self._cutter = StopCutter(request.sampling.stop)
        self._hider = CallTextHider(names)
        self._repetition = {
            "content": RepetitionWatch(1500),
            "reasoning": RepetitionWatch(1500),
            "arguments": RepetitionWatch(2000),
        }
        self._half_pairs = dict.fromkeys(self._repetition, "")
        self._raw: list[str] = []
        self._prose: list[str] = []
        self._shown: list[str] = []
        self._thinking: list[str] = []
        self._deltas = self._characters = self._thought = 0
        self._reason = self._thinking_field = self._begun = ""
        self._rejected = ""
        """Why the server would not pass on the model's call."""
        self._opaque = OpaqueFields()
        self._arguments: list[str] = []
        self._usage: Json = {}
        self._reported: Usage | None = None
        self._cached: int | None = None
        self._activity: Activity = "reading"
        self._writing_since: float | None = None
        """Stays None if the server held back the start of the reply, whose pace is then unknown."""

    @property
    def empty(self) -> bool:
        return not self._deltas

    @property
    def complete(self) -> bool:
        return self.cut is not None or bool(self._rejected) or self._reason not in ("", *_FAILED)

    @property
    def cut(self) -> Finish | None:
        """Set once the client has reason to end the stream itself."""
        budget = self._request.sampling.max_tokens or DEFAULT_THINKING_TOKENS
        if self._cutter.stopped:
            return "stop"
        if self._native.repeating or any(watch.looping for watch in self._repetition.values()):
            return "repetition"
        if self._thought > budget * _CHARACTERS_PER_TOKEN or self._characters > MAX_REPLY_CHARACTERS:
            return "length"
        return None

    @property
    def minted_ids(self) -> dict[str, str]:
        """From the server's id of each call to Tether's. `reply` fills it."""
        return self._native.minted_ids

    def add(self, frame: Json) -> None:
        for usage in (dig(frame, "x_groq", "usage"), dig(frame, "usage")):
            if count_at(usage, "prompt_tokens"):
                self._usage = usage
        for place in _CACHED_TOKENS:
            if (cached := count_at(frame, *place)) is not None:
                self._cached = cached
        for choice in objects_at(frame, "choices")[:1]:
            # A server that ignores `stream` sends one whole message.
            self.add_delta(choice.get("delta") or choice.get("message"))
            self._reason = text_at(choice, "finish_reason") or self._reason
            reasons = f"{self._reason} {text_at(choice, 'native_finish_reason')}".strip()
            if reasons and names_bad_call(reasons.lower()):
                self.reject_call(one_line(reasons), "")

    def keep_alive(self) -> None:
        """The model is at work on something that the server does not show, such as hidden reasoning."""
        if self._activity == "reading":
            self._writing_since = time.monotonic()
        self._stream("thinking" if self._activity == "reading" else self._activity, "", tokens=0)

    def end(self, reason: Finish, usage: Usage) -> None:
        self._reason = reason
        self._reported = usage if usage.prompt else None

    def begin_with(self, text: str) -> None:
        """Text that the server continues from, and does not send again."""
        self._begun = text

    def reject_call(self, reason: str, written: str) -> None:
        """The server could not read the model's call. Tether may be able to; if not, the model is told."""
        self._rejected = reason
        if written and not any(self._raw):
            self.add_delta({"content": written})

    def reply(self) -> Reply:
        self._flush()
        finish = self.cut or ("length" if self._reason in ("length", "max_tokens") else "stop")
        native = self._native.calls(cut_short=finish != "stop")
        found = self._recover(native, finished=finish == "stop" and not self._at_token_limit())
        calls = _without_repeats(native or found.calls or self._rejected_calls())
        self._show_rest(found.text)
        # A broken call has no arguments, so `raw` is the only record of what the model wrote.
        broken = self._arguments if any(call.problem for call in native) else []
        raw, now = "".join(self._raw) + "".join(broken), time.monotonic()
        return Reply(
            text=found.text,
            thinking=found.thinking,
            calls=tuple(calls),
            raw="" if raw == found.text else raw,
            finish=finish,
            usage=self._count(),
            timing=Timing(writing=now - (self._writing_since or now)),
            thinking_field=self._thinking_field,
            opaque=self._opaque.fields(self._native.minted_ids),
        )

    def _rejected_calls(self) -> list[Call]:
        if not (self._rejected and self._request.tools):
            return []
        return [Call(mint_id(), "unnamed", problem=REJECTED.format(self._rejected))]

    def _at_token_limit(self) -> bool:
        """Some servers report `stop` for a reply that the limit cut off."""
        limit = self._request.sampling.max_tokens
        written = self._reported.completion if self._reported else count_at(self._usage, "completion_tokens")
        return limit is not None and (written or self._deltas) >= limit

    def add_delta(self, delta: Any) -> None:
        if not isinstance(delta, dict):
            return
        self._opaque.add(delta)
        field = next((field for field in THINKING_FIELDS if _text_of(delta, field)), "")
        self._thinking_field = self._thinking_field or field
        reasoning = _text_of(delta, field) + _thinking_parts(delta)
        content = _text_of(delta, "content") or text_at(delta, "refusal")
        calls = objects_at(delta, "tool_calls")
        if not calls and isinstance(dig(delta, "function_call"), dict):
            calls = [delta["function_call"]]
        if not (reasoning or content or calls):
            return
        if reasoning and self._begun:
            # A reasoning parser takes the reply for thinking, having seen no end of any.
            reasoning, content = "", reasoning + content
        if self._begun and not self._deltas:
            content = self._begun + content
        self._deltas += 1
        arguments = "".join(self._admit("arguments", self._native.add(call)) for call in calls)
        self._characters += len(calls)
        self._arguments.append(arguments)
        content = self._admit("content", content)
        self._raw.append(content)
        tagged, prose = self._splitter.feed(content)
        thinking = self._admit("reasoning", reasoning) + tagged
        # Ollama sends a call only once it is complete.
        is_one_token = self._characters - len(self._begun) <= _LONGEST_TOKEN
        if self._deltas == 1 and is_one_token and not self._native.has_whole_call:
            self._writing_since = self._writing_since or time.monotonic()
        shown = self._keep(thinking, self._cutter.feed(prose))
        if thinking:
            self._stream("thinking", thinking)
        if shown or calls or (prose and not thinking):
            call = arguments + self._hider.take_hidden()
            self._stream("writing", shown, tokens=0 if thinking else 1, call=call)
        elif not thinking:
            self._emit(TextStreamed("", thinking=self._activity == "thinking"))

    def _admit(self, channel: str, text: str) -> str:
        """A delta may end in the middle of a surrogate pair, whose first half then waits for the next."""
        text = self._half_pairs[channel] + text
        whole = len(text) - ("\ud800" <= text[-1:] <= "\udbff")
        self._half_pairs[channel] = text[whole:]
        self._characters += whole
        return self._repetition[channel].admit(encodable(text[:whole]))

    def _keep(self, thinking: str, prose: str) -> str:
        """Returns the part of the prose that can be shown now."""
        self._thinking.append(thinking)
        self._thought += len(thinking)
        self._prose.append(prose)
        self._shown.append(self._hider.feed(prose))
        return self._shown[-1]

    def _stream(self, activity: Activity, text: str, tokens: int = 1, call: str = "") -> None:
        if activity != self._activity:
            self._activity = activity
            self._emit(ActivityChanged(activity))
        self._emit(TextStreamed(text, thinking=activity == "thinking", tokens=tokens, call=call))

    def _flush(self) -> None:
        thinking, prose = self._splitter.flush()
        self._thinking.append(thinking)
        self._prose.append(self._cutter.feed(prose) + self._cutter.flush())

    def _recover(self, native: list[Call], *, finished: bool) -> Recovered:
        tools = self._request.tools
        found = recover("".join(self._prose), tools, finished=finished)
        if self._begun and found.thinking:  # It had no room to think, so its closing tag is a stray one.
            return Recovered(f"{found.thinking}\n{found.text}", "", found.calls)

        thinking = f"{''.join(self._thinking)}\n{found.thinking}".strip()
        if tools and not (native or found.calls or found.text):
            return recover_from_thinking(thinking, tools, finished=finished)
        return Recovered(found.text, thinking, found.calls)

    def _show_rest(self, text: str) -> None:
        """What was held back and turned out to be prose."""
        shown, text = "".join(self._shown).lstrip(), text.lstrip()
        if text.startswith(shown) and (rest := text[len(shown) :]):
            self._stream("writing", rest, tokens=0)

    def _count(self) -> Usage:
        if self._reported:
            return self._reported
        prompt, completion = (count_at(self._usage, key) for key in ("prompt_tokens", "completion_tokens"))
        if prompt and completion is not None:
            return Usage(prompt, completion, self._cached, cost=amount_at(self._usage, "cost"))
        # Most servers send a token a delta, but some send whole calls or whole replies.
        written = max(self._deltas, self._characters // _CHARACTERS_PER_TOKEN)
        return Usage(prompt or prompt_estimate(self._request), written, self._cached, estimated=True)


def _without_repeats(calls: Sequence[Call]) -> list[Call]:
    """A call runs again only if a new call came in between, as in `test`, `edit`, `test`."""
    kept, seen = [], dict[tuple[str, str], int]()
    for call in calls:
        key = (call.name, json.dumps(call.arguments, sort_keys=True))
        if seen.get(key) != len(seen):
            kept.append(call)
        seen[key] = len(seen) + (key not in seen)
    # A loop that was stopped may end with the first half of one more repeat.
    return kept[:-1] if len(kept) > 1 and kept[-1].problem and len(kept) < len(calls) else kept


def prompt_estimate(request: Request) -> int:
    return estimate_tokens(json.dumps(request.wire(), ensure_ascii=False))


def _text_of(holder: Any, key: str) -> str:
    """Text is sometimes sent as a list of parts."""
    parts = (part for part in objects_at(holder, key) if key != "content" or not _is_thinking(part))
    return text_at(holder, key) or "".join(text_at(part, "text") for part in parts)


def _thinking_parts(delta: Json) -> str:
    """Thinking that is sent as typed parts of the content."""
    parts = filter(_is_thinking, objects_at(delta, "content"))
    return "".join(_text_of(part, key) for part in parts for key in ("thinking", "reasoning", "text"))


def _is_thinking(part: Json) -> bool:
    return text_at(part, "type").startswith(("thinking", "reasoning"))
