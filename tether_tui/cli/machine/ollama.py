"""Starting an installed Ollama, and the Modelfile that gives a model a larger window."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

from tether_tui.config.folders import bundled, private_folder
from tether_tui.core.chat import Json
from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line
from tether_tui.models.embedded import DEFAULT_DOWNLOAD, INSTALL
from tether_tui.models.faults import Unreachable
from tether_tui.models.payload import parse_json
from tether_tui.models.served import ServedModel
from tether_tui.models.servers.ollama import Ollama

START_SECONDS = 60.0


def install_hint() -> str:
    command = (
        "brew install ollama" if sys.platform == "darwin" else "curl -fsSL https://ollama.com/install.sh | sh"
    )
    return (
        f"Run `{command}`, then `tether setup`. "
        f"Or do without a server: {INSTALL}, then `tether setup --model {DEFAULT_DOWNLOAD}`."
    )


async def start_ollama(model: ServedModel) -> int:
    """Start it at the model's address, to outlive this command, and wait for it. Returns its process id."""
    program = shutil.which("ollama")
    if not program:
        raise TetherError(
            f"Ollama is not installed, and nothing answers at {model.target.address}.", install_hint()
        )
    log = private_folder() / "ollama.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [program, "serve"],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            env=os.environ | {"OLLAMA_HOST": urlsplit(model.target.address).netloc},
            start_new_session=True,
        )
    deadline = time.monotonic() + START_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        if await _answers_as_ollama(model):
            return process.pid
        await asyncio.sleep(0.1)
    process.kill()
    process.wait()
    said = (
        one_line(log.read_text(errors="replace").strip().rpartition("\n")[2], 200).rstrip(".")
        or "it said nothing"
    )
    raise TetherError(f"Ollama did not start: {said}.", f"See {log}, or run `ollama serve` yourself.")


async def _answers_as_ollama(model: ServedModel) -> bool:
    """Ollama accepts connections before it can answer, and until then it looks like an unknown server."""
    try:
        if isinstance(await model.server(), Ollama):
            return True
    except Unreachable:
        return False
    await model.close()
    return False


def modelfile_parameters() -> Json:
    """The PARAMETER lines of the bundled Modelfile. Ollama's API takes them parsed."""
    lines = [line.split(maxsplit=2) for line in bundled("Modelfile").read_text().splitlines()]
    return {line[1]: parse_json(line[2].encode()) for line in lines if line[:1] == ["PARAMETER"]}
