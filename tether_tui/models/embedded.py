"""`gguf/` and `hf/` models, on a llama.cpp server that Tether starts for itself."""

import asyncio
import importlib.util
import json
import os
import secrets
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING

from msgspec.structs import replace

from tether_tui.config.folders import private_folder, state_folder
from tether_tui.core.chat import ModelInfo, Reply, Request
from tether_tui.core.errors import TetherError
from tether_tui.core.events import ActivityChanged, Emit
from tether_tui.core.text import one_line
from tether_tui.models import hub
from tether_tui.models.base import ModelError
from tether_tui.models.payload import parse_json, text_at
from tether_tui.models.served import ServedModel
from tether_tui.models.spec import Target, api_address

if TYPE_CHECKING:
    from tether_tui.models.link import Link

DEFAULT_DOWNLOAD = "hf/unsloth/Qwen3.5-4B-GGUF:Q4_K_M"
"""The family of the default Ollama model, in the size that leaves room on a laptop with 8 GB."""
DEFAULT_DOWNLOAD_SIZE = "2.7 GB"
DEFAULT_WINDOW = 16_384
INSTALL = "run `pip install '.[local]'` in Tether's checkout"


def available() -> bool:
    """Whether the `local` extra is installed."""
    return all(importlib.util.find_spec(name) for name in ("xllamacpp", "huggingface_hub"))


def weights_of(target: Target) -> Path | None:
    """The model's file. None for one that has yet to be downloaded."""
    if target.provider == "hf":
        return hub.downloaded(target.name, state_folder() / "models")
    path = Path(os.path.expanduser(target.name))
    # gguf/home/me/model.gguf is a common mistake for gguf//home/me/model.gguf.
    if not os.path.exists(path) and os.path.exists("/" / path):
        path = "/" / path
    try:
        with path.open("rb") as file:
            magic = file.read(4)
    except OSError as error:
        raise TetherError(
            f"Cannot read {path}: {error.strerror}.", "Write the model as gguf/PATH."
        ) from error
    if magic != b"GGUF":
        raise TetherError(f"{path} is not a GGUF file.", "Download the model again, in GGUF format.")
    return path.absolute()


class EmbeddedModel:
    def __init__(self, name: str, target: Target, *, context: int | None = None) -> None:
        weights_of(target)  # A wrong path is bad input, and is refused before a session starts.
        if not available():
            raise TetherError(f"{name} needs the embedded server.", f"To install it, {INSTALL}.")
        self.name = name
        self.target = target
        self._window = context or DEFAULT_WINDOW
        self._process: asyncio.subprocess.Process | None = None
        self._served: ServedModel | None = None
        self._starting = 0.0

    async def prepare(self, emit: Emit) -> ModelInfo:
        return await (await self._running(emit)).prepare(emit)

    async def reply(self, request: Request, emit: Emit) -> Reply:
        reply = await (await self._running(emit)).reply(request, emit)
        loading, self._starting = reply.timing.loading + self._starting, 0.0
        return replace(reply, timing=replace(reply.timing, loading=loading))

    async def link(self) -> "Link":
        return await (await self._running(lambda event: None)).link()

    async def close(self) -> None:
        process, served, self._process, self._served = self._process, self._served, None, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"")
        if served:
            await served.close()

    async def _running(self, emit: Emit) -> ServedModel:
        if self._served and self._process and self._process.returncode is None:
            return self._served
        await self.close()
        emit(ActivityChanged("loading", self.target.name))
        # Other users of this machine can reach loopback too.
        started, key = time.monotonic(), secrets.token_hex(16)
        try:
            with tempfile.TemporaryFile() as log:
                address = await self._start(key, log, emit)
        except BaseException:
            await self.close()
            raise
        self._starting = time.monotonic() - started
        self._served = ServedModel(self.name, Target(self.target.provider, "embedded", address), key=key)
        return self._served

    async def _start(self, key: str, log: IO[bytes], emit: Emit) -> str:
        # -P keeps the project that is being fixed, which is the current folder, off the import path.
        self._process = process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "tether_tui.models.embedded_server"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=log,
            env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
            start_new_session=True,
        )
        assert process.stdin and process.stdout
        options = {
            "name": self.target.name,
            "path": str(weights_of(self.target) or ""),
            "cache": str(private_folder("models")),
            "window": self._window,
            "key": key,
        }
        process.stdin.write(json.dumps(options).encode() + b"\n")
        async for line in process.stdout:
            answer = parse_json(line)
            if address := text_at(answer, "address"):
                return api_address(address)
            if cause := text_at(answer, "cause"):
                raise ModelError(cause, text_at(answer, "remedy"))
            emit(ActivityChanged("loading", text_at(answer, "progress")))
        await process.wait()
        raise ModelError(
            f"The embedded server could not load {self.target.name}: {_error_line(log)}",
            "Check that the file is whole and that it fits in memory, or lower --context.",
        )


def _error_line(log: IO[bytes]) -> str:
    log.seek(0)
    lines = log.read().decode(errors="replace").strip().splitlines() or ["it printed nothing."]
    return one_line(next((line for line in lines if "error" in line.lower()), lines[-1]), 240)
