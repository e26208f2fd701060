"""The embedded server's process. A stand-in takes llama.cpp's place; `test_real.py` runs the real one."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.support.asking import opened, request
from tests.support.files import write
from tests.support.sandboxes import until
from tests.support.server import ScriptedServer, Status
from tether_tui.core.errors import TetherError
from tether_tui.models import embedded
from tether_tui.models.base import ModelError
from tether_tui.models.connect import connect
from tether_tui.models.hub import choose_files

STAND_IN = """
    import itertools, os, sys
    from types import SimpleNamespace
    from tests.support.server import ScriptedServer, says

    def CommonParams():
        return SimpleNamespace(model=SimpleNamespace())

    def Server(params):
        print("chatter on standard output")
        if b"torn" in open(params.model.path, "rb").read():
            sys.exit("llama_model_load: error loading model: tensor data is not within the file")
        server = ScriptedServer(itertools.repeat(says(str(os.getpid()))), window=params.n_ctx).__enter__()
        return SimpleNamespace(listening_address=server.root)
"""


@pytest.fixture
def weights(tmp_path, monkeypatch):
    write(tmp_path, {"lib/xllamacpp.py": STAND_IN, "a model.gguf": b"GGUF"})
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path / "lib"), str(Path(__file__).parents[2])]))
    monkeypatch.setattr(embedded, "available", lambda: True)
    return tmp_path / "a model.gguf"


async def test_the_server_starts_with_the_window_asked_for_and_ends_on_close(weights, monkeypatch):
    monkeypatch.chdir(write(weights.parent, {"json.py": "raise SystemExit('the project was imported')"}))
    async with opened(f"gguf/{weights.name}", context=3000) as model:
        info = await model.prepare(lambda event: None)
        reply = await model.reply(request(), lambda event: None)
    assert (info.window, info.window_source) == (3000, "llama.cpp /props")
    assert reply.timing.loading > 0 and not psutil.pid_exists(int(reply.text))


async def test_a_server_that_died_is_started_again_for_the_next_request(weights):
    async with opened(f"gguf/{weights}") as model:
        pid = int((await model.reply(request(), lambda event: None)).text)
        os.kill(pid, signal.SIGKILL)
        await model._process.wait()
        assert int((await model.reply(request(), lambda event: None)).text) != pid


async def test_the_server_ends_when_tether_is_killed(weights):
    script = f"""
import asyncio
from tether_tui.models import embedded, spec
embedded.available = lambda: True
async def main():
    model = embedded.EmbeddedModel("m", spec.parse_spec({f"gguf/{weights}"!r}))
    await model.prepare(lambda event: None)
    print(flush=True)
    await asyncio.Event().wait()
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as tether:
        tether.stdout.readline()
        (server,) = psutil.Process(tether.pid).children()
        tether.send_signal(signal.SIGKILL)
    await until(lambda: has_ended(server))


def has_ended(process):
    """Where nothing reaps orphans, it stays listed as a zombie."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_a_file_that_does_not_load_is_reported_in_llamacpps_words(weights):
    weights.write_bytes(b"GGUF torn")
    async with opened(f"gguf/{weights}") as model:
        with pytest.raises(ModelError, match="tensor data is not within the file"):
            await model.prepare(lambda event: None)


def test_bad_input_is_refused_before_a_session_starts(weights, monkeypatch):
    for path, cause in ((weights.parent / "absent", "Cannot read"), (Path(__file__), "not a GGUF file")):
        with pytest.raises(TetherError, match=cause):
            connect(f"gguf/{path}")
    monkeypatch.setattr(embedded, "available", lambda: False)
    with pytest.raises(TetherError, match=r"pip install '\.\[local\]'"):
        connect(f"gguf{weights}")


FILES = ["README.md", "mmproj-F16.gguf", "m-BF16.gguf", "m-Q4_K_M.gguf", "m-Q4_K.gguf", "m-IQ4_K_M.gguf"]


@pytest.mark.parametrize(
    ("files", "quant", "chosen"),
    [
        (FILES, "", ["m-Q4_K_M.gguf"]),
        (FILES, "q4_k", ["m-Q4_K.gguf"]),
        (FILES, "F16", []),
        (["only.gguf"], "", ["only.gguf"]),
        (
            ["Q8_0/m-00002-of-00002.gguf"],
            "Q8_0",
            ["Q8_0/m-00001-of-00002.gguf", "Q8_0/m-00002-of-00002.gguf"],
        ),
    ],
)
def test_the_files_of_a_quantisation_are_chosen(files, quant, chosen):
    assert choose_files(files, quant) == chosen


async def test_a_download_shows_progress_and_is_then_used_with_no_network(weights, monkeypatch, tmp_path):
    pytest.importorskip("huggingface_hub", reason="needs the `local` extra")
    file = Status(200, b"GGUF" * 1000, {"ETag": '"abc"', "X-Repo-Commit": "1" * 40})
    listing = [{"type": "file", "path": "m-Q4_K_M.gguf", "size": 4000, "oid": "abc"}]
    routes = {"/api/models/me/m/tree/main": listing, "/me/m/resolve/main/m-Q4_K_M.gguf": file}
    events = []
    with ScriptedServer(routes=routes) as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.root)
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        async with opened("hf/me/m:Q8_0") as model:
            with pytest.raises(ModelError, match=r"no GGUF file in Q8_0.*m-Q4_K_M\.gguf"):
                await model.prepare(events.append)
        async with opened("hf/me/m") as model:
            await model.prepare(events.append)
    assert any("100%" in event.detail for event in events)
    async with opened("hf/me/m:q4_k_m") as model:
        assert (await model.prepare(events.append)).window == embedded.DEFAULT_WINDOW
