"""OpenAI's `/chat/completions`, which nearly every server speaks."""

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tether_tui.core.chat import Json, Reply, Request
from tether_tui.core.events import Emit
from tether_tui.models.base import ModelError
from tether_tui.models.faults import BadRequest
from tether_tui.models.fields import CONTINUE, FieldRules
from tether_tui.models.spec import Target
from tether_tui.models.stream.assembler import Assembler
from tether_tui.models.thinking import thinking_fields

if TYPE_CHECKING:
    from tether_tui.models.link import Link

_TOOLS_NEED_NO_REASONING = re.compile(
    r"tools?\b.*reasoning.effort\W{1,3}(?:\w+ ){0,3}\W?none\b", re.IGNORECASE
)


@dataclass
class ChatExchange:
    body: Json
    assembler: Assembler

    def add(self, frame: Json) -> None:
        self.assembler.add(frame)

    def reply(self) -> Reply:
        return self.assembler.reply()


class ChatCompletions:
    path = "/chat/completions"

    def __init__(self, target: Target, kind: str, *, continues_replies: bool) -> None:
        """`kind` is the provider that the server turned out to be."""
        self._target = target
        self._kind = kind
        self._continues_replies = continues_replies
        self._rules = FieldRules()
        self._reasons_with_tools = True

    def begin(self, request: Request, emit: Emit) -> ChatExchange:
        assembler = Assembler(request, emit)
        assembler.begin_with(self._beginning(request))
        return ChatExchange(self._rules.apply(self._body(request)), assembler)

    def send(self, link: "Link", body: Json) -> AbstractAsyncContextManager[AsyncIterator[bytes]]:
        return link.stream_openai(self.path, body)

    def learn(self, error: ModelError, request: Request) -> str | None:
        if self._reasons_with_tools and _TOOLS_NEED_NO_REASONING.search(error.cause):
            self._reasons_with_tools = False
            return "The server takes tools only while the model does not reason, so reasoning is turned off."

        if isinstance(error, BadRequest):
            return self._rules.learn(error.words, self._body(request))
        return None

    def _beginning(self, request: Request) -> str:
        """The start of the reply, on a server that continues from it."""
        continues = self._continues_replies and not self._rules.refuses(CONTINUE)
        return request.sampling.begin if continues else ""

    def _body(self, request: Request) -> Json:
        body: Json = request.wire() | {"model": self._target.name, "stream": True}
        body["stream_options"] = {"include_usage": True}

        if level := request.sampling.think:
            body |= thinking_fields(self._kind, level)
        if "tools" in body and not self._reasons_with_tools:
            body["reasoning_effort"] = "none"

        # OpenRouter's other models cache without being asked.
        if self._target.is_openrouter and "claude" in self._target.name.lower():
            body["cache_control"] = {"type": "ephemeral"}

        if begin := self._beginning(request):
            body["messages"].append({"role": "assistant", "content": begin})
            body |= {CONTINUE: True, "add_generation_prompt": False}
            if self._kind == "llamacpp" and request.sampling.grammar:
                body["grammar"] = request.sampling.grammar
        return body
