"""Builds a reply from the frames of a stream, and tells the screen as it goes."""

import json
import time
from typing import Any

from tether_tui.core.chat import Call, Finish, Json, Reply, Request, Timing, Usage
from tether_tui.core.events import Activity, ActivityChanged, Emit, TextStreamed
from tether_tui.core.text import estimate_tokens
from tether_tui.models.payload import count_at, dig, encodable, objects_at, text_at
from tether_tui.models.recovery.scan import Recovered, recover, recover_from_thinking
from tether_tui.models.stream.hide_call_text import CallTextHider
from tether_tui.models.stream.native import NativeCalls
from tether_tui.models.stream.prose import StopCutter, ThinkingSplitter
from tether_tui.models.stream.repetition import RepetitionWatch

MAX_REPLY_CHARACTERS = 2_000_000
DEFAULT_THINKING_TOKENS = 16_384
_CHARACTERS_PER_TOKEN = 4
_LONGEST_TOKEN = 40
_FAILED = ("error", "abort")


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
            "arguments": RepetitionWatch(8000),
        }
        self._half_pairs = {"content": "", "reasoning": ""}
        self._raw: list[str] = []
        self._prose: list[str] = []
        self._shown: list[str] = []
        self._thinking: list[str] = []
        self._deltas = self._characters = self._thought = 0
        self._reason = ""
        self._usage: Json = {}
        self._cached: int | None = None
        self._activity: Activity = "reading"
        self._writing_since: float | None = None
        """Stays None if the server held back the start of the reply, whose pace is then unknown."""

    @property
    def empty(self) -> bool:
        return not self._deltas

    @property
    def complete(self) -> bool:
        return self.cut is not None or self._reason not in ("", *_FAILED)

    @property
    def cut(self) -> Finish | None:
        """Set once the client has reason to end the stream itself."""
        budget = self._request.sampling.max_tokens or DEFAULT_THINKING_TOKENS
        if self._cutter.stopped:
            return "stop"
        if any(watch.looping for watch in self._repetition.values()):
            return "repetition"
        if self._thought > budget * _CHARACTERS_PER_TOKEN or self._characters > MAX_REPLY_CHARACTERS:
            return "length"
        return None

    def add(self, frame: Json) -> None:
        if count_at(frame, "usage", "prompt_tokens"):
            self._usage = frame["usage"]
        for place in (("timings", "cache_n"), ("usage", "prompt_tokens_details", "cached_tokens")):
            if (cached := count_at(frame, *place)) is not None:
                self._cached = cached
        for choice in objects_at(frame, "choices")[:1]:
            # A server that ignores `stream` sends one whole message.
            self._add_delta(choice.get("delta") or choice.get("message"))
            self._reason = text_at(choice, "finish_reason") or self._reason

    def reply(self) -> Reply:
        self._flush()
        finish = self.cut or ("length" if self._reason in ("length", "max_tokens") else "stop")
        native = self._native.calls(cut_short=finish != "stop")
        found = self._recover(native)
        calls = native or list(found.calls)
        self._show_rest(found.text)
        raw, now = "".join(self._raw), time.monotonic()
        return Reply(
            text=found.text,
            thinking=found.thinking,
            calls=tuple(_first_round(calls) if finish == "repetition" else calls),
            raw="" if raw == found.text else raw,
            finish=finish,
            usage=self._count(),
            timing=Timing(writing=now - (self._writing_since or now)),
        )

    def _add_delta(self, delta: Any) -> None:
        reasoning = _text_of(delta, "reasoning_content") or _text_of(delta, "reasoning")
        content = _text_of(delta, "content") or text_at(delta, "refusal")
        calls = objects_at(delta, "tool_calls")
        if not calls and isinstance(dig(delta, "function_call"), dict):
            calls = [delta["function_call"]]
        if not (reasoning or content or calls):
            return
        self._deltas += 1
        for call in calls:
            arguments = self._native.add(call)
            self._characters += len(arguments) + 1
            self._repetition["arguments"].admit(arguments)
        content = self._admit("content", content)
        self._raw.append(content)
        tagged, prose = self._splitter.feed(content)
        thinking = self._admit("reasoning", reasoning) + tagged
        # Ollama sends a call only once it is complete.
        if self._deltas == 1 and not self._native.has_whole_call and self._characters <= _LONGEST_TOKEN:
            self._writing_since = time.monotonic()
        shown = self._keep(thinking, self._cutter.feed(prose))
        if thinking:
            self._stream("thinking", thinking)
        if shown or calls or (prose and not thinking):
            self._stream("writing", shown, tokens=0 if thinking else 1)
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

    def _stream(self, activity: Activity, text: str, tokens: int = 1) -> None:
        if activity != self._activity:
            self._activity = activity
            self._emit(ActivityChanged(activity))
        self._emit(TextStreamed(text, thinking=activity == "thinking", tokens=tokens))

    def _flush(self) -> None:
        thinking, prose = self._splitter.flush()
        self._thinking.append(thinking)
        self._prose.append(self._cutter.feed(prose) + self._cutter.flush())

    def _recover(self, native: list[Call]) -> Recovered:
        tools = self._request.tools
        found = recover("".join(self._prose), tools)
        thinking = f"{''.join(self._thinking)}\n{found.thinking}".strip()
        if tools and not (native or found.calls or found.text):
            return recover_from_thinking(thinking, tools)
        return Recovered(found.text, thinking, found.calls)

    def _show_rest(self, text: str) -> None:
        """What was held back and turned out to be prose."""
        shown, text = "".join(self._shown).lstrip(), text.lstrip()
        if text.startswith(shown) and (rest := text[len(shown) :]):
            self._stream("writing", rest, tokens=0)

    def _count(self) -> Usage:
        prompt, completion = (count_at(self._usage, key) for key in ("prompt_tokens", "completion_tokens"))
        if prompt and completion is not None:
            return Usage(prompt, completion, self._cached)
        # Most servers send a token a delta, but some send whole calls or whole replies.
        written = max(self._deltas, self._characters // _CHARACTERS_PER_TOKEN)
        return Usage(prompt or prompt_estimate(self._request), written, self._cached, estimated=True)


def _first_round(calls: list[Call]) -> list[Call]:
    """The calls of a reply that looped, up to the first one that it had made before."""
    seen = set()
    for index, call in enumerate(calls):
        if (key := (call.name, json.dumps(call.arguments))) in seen:
            return calls[:index]
        seen.add(key)
    return calls


def prompt_estimate(request: Request) -> int:
    return estimate_tokens(json.dumps(request.wire(), ensure_ascii=False))


def _text_of(delta: Any, key: str) -> str:
    """Text is sometimes sent as a list of parts."""
    return text_at(delta, key) or "".join(text_at(part, "text") for part in objects_at(delta, key))
