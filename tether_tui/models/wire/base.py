"""What every API has to provide."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Protocol

from tether_tui.core.chat import Json, Reply, Request
from tether_tui.core.events import Emit
from tether_tui.models.base import ModelError
from tether_tui.models.stream.assembler import Assembler

if TYPE_CHECKING:
    from tether_tui.models.link import Link


class Exchange(Protocol):
    """One request, and its reply as far as it has come."""

    body: Json
    assembler: Assembler

    def add(self, frame: Json) -> None: ...

    def reply(self) -> Reply: ...


class Wire(Protocol):
    path: str

    def begin(self, request: Request, emit: Emit) -> Exchange: ...

    def send(self, link: "Link", body: Json) -> AbstractAsyncContextManager[AsyncIterator[bytes]]: ...

    def learn(self, error: ModelError, request: Request) -> str | None:
        """Change later requests because this one was refused, and say how. None if no change would help."""
