"""What the rest of Tether knows of a model."""

import secrets
import string
from typing import Protocol

from tether_tui.core.chat import ModelInfo, Reply, Request
from tether_tui.core.errors import TetherError
from tether_tui.core.events import Emit


class ModelError(TetherError):
    """A failure of the server. A bad reply from the model is not one."""


class ContextOverflow(ModelError):
    """The request does not fit. `window` is the size that the server named, if it did."""

    def __init__(self, cause: str, remedy: str = "", window: int | None = None) -> None:
        super().__init__(cause, remedy)
        self.window = window


class ToolsUnsupported(ModelError):
    """The server refuses tool schemas for this model. The same request without them would work."""


class Model(Protocol):
    name: str

    async def prepare(self, emit: Emit) -> ModelInfo:
        """Reach the server, load the model, and learn its window and whether it takes tools."""

    async def reply(self, request: Request, emit: Emit) -> Reply:
        """Stream one reply. Every delta emits a `TextStreamed`, empty if it has nothing to show.

        Cancelling closes the connection, which is what stops a server generating.
        """

    async def close(self) -> None: ...


def mint_id() -> str:
    """A call id. Servers' ids are not used, because they are often missing or repeated."""
    return "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(9))
