"""Which API a model is asked through. A gateway may lack the provider's own, and only a request can tell."""

from tether_tui.core.chat import Request
from tether_tui.models.base import ModelError
from tether_tui.models.faults import NotFound
from tether_tui.models.servers.compatible import Loaded, Server
from tether_tui.models.spec import Target
from tether_tui.models.wire.base import Wire
from tether_tui.models.wire.chat import ChatCompletions
from tether_tui.models.wire.messages import Messages
from tether_tui.models.wire.responses import Responses


class WireChoice:
    def __init__(self, target: Target, server: Server | None, loaded: Loaded) -> None:
        kind = (server and server.provider) or target.provider
        self._target = target
        self._chat = ChatCompletions(
            target, kind, continues_replies=bool(server and server.continues_replies)
        )
        self._tried_responses = False
        self._is_settled = target.at_provider

        self.wire: Wire = self._chat
        if kind == "anthropic":
            self.wire = Messages(target.name, loaded)
        elif kind == "openai" and target.at_provider:
            # Elsewhere, `openai/` stands for any compatible server, and many have only part of this API.
            self.wire = Responses(target.name)

    def settle(self) -> None:
        """The server has answered, so it has the API."""
        self._is_settled = True

    def learn(self, error: ModelError, request: Request) -> str | None:
        """Change the API or its fields because of a refusal, and say how. None if no change would help."""
        if self.wire is self._chat and not self._tried_responses and self._points_to_responses(error):
            self._tried_responses = True
            self._is_settled = False
            return self._move_to(Responses(self._target.name))

        if change := self.wire.learn(error, request):
            return change

        if self.wire is not self._chat and not self._is_settled and isinstance(error, NotFound):
            return self._move_to(self._chat)
        return None

    def _points_to_responses(self, error: ModelError) -> bool:
        lacks_chat = self._target.provider == "openai" and isinstance(error, NotFound)
        return lacks_chat or Responses.path in error.cause

    def _move_to(self, wire: Wire) -> str:
        remark = f"The server refuses the request at {self.wire.path}, so it goes to {wire.path}."
        self.wire = wire
        return remark
