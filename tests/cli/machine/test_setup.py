import os
import re
import signal
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from tests.support.asking import closed_port
from tests.support.files import write
from tests.support.ollama import MockOllama
from tests.support.server import ScriptedServer
from tether_tui.cli.machine import setup as machine_setup
from tether_tui.cli.setup import command
from tether_tui.config.resolve import resolve_settings
from tether_tui.config.user import config_path

WIDE = {"num_ctx": 16384}


def run_setup(*flags, answer=""):
    return CliRunner().invoke(command, flags, input=answer, standalone_mode=False)


@pytest.fixture
def ollama(monkeypatch):
    with MockOllama({}, library=["qwen3.5:9b", "qwen3:1.7b", "phi3:mini-128k"]) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.root)
        yield server


@pytest.mark.parametrize(("memory", "name"), [(16.4e9, "qwen3.5:9b"), (8.2e9, "qwen3:1.7b")])
def test_it_pulls_by_memory_derives_and_saves_and_a_second_run_does_nothing(
    ollama, memory, name, monkeypatch
):
    monkeypatch.setattr(machine_setup, "total_memory", lambda: memory)
    config_path().write_text("# mine\nmax_steps = 20\n")
    first = run_setup(answer="y\n")
    assert first.return_value == 0 and "50% of 2.0 GB" in first.output
    assert run_setup().return_value == run_setup("--model", name).return_value == 0
    assert ollama.made == [("pull", name), ("create", f"{name}-16k", name, WIDE)]
    assert config_path().read_text() == f'# mine\nmax_steps = 20\nmodel = "ollama/{name}-16k"\n'


def test_nothing_is_downloaded_or_saved_without_consent(ollama):
    assert run_setup(answer="n\n").return_value == 1
    assert "--yes" in run_setup().exception.remedy
    assert ollama.made == [] and not config_path().exists()


def test_a_model_that_is_there_needs_no_question_and_keeps_the_window_it_was_given(ollama):
    ollama.models["mine:latest"] = None
    assert run_setup("--model", "mine", "--context", "32768").return_value == run_setup().return_value == 0
    assert ollama.made == [("create", "mine:32k", "mine", {"num_ctx": 32768})]
    assert resolve_settings({}).model == "ollama/mine:32k"


@pytest.mark.parametrize(
    ("name", "base"), [("qwen3:1.7b-16k", "qwen3:1.7b"), ("phi3:mini-128k", "phi3:mini-128k")]
)
def test_a_derived_name_is_told_from_one_that_only_looks_so(ollama, name, base):
    run_setup("--model", name, "--yes")
    assert ollama.made == [("pull", base), ("create", f"{base}-16k", base, WIDE)]


@pytest.mark.parametrize(("num_ctx", "default"), [(None, 32768), (32768, 4096)])
def test_a_model_with_a_large_window_is_not_given_a_smaller_one(num_ctx, default, monkeypatch):
    with MockOllama({"m": num_ctx}, default=default) as server:
        monkeypatch.setenv("OLLAMA_HOST", server.root)
        assert "already has a window of 32,768 tokens" in run_setup("--model", "m").output
    assert (server.made, resolve_settings({}).model) == ([], "ollama/m")


def test_a_pull_that_fails_leaves_the_settings_alone(ollama):
    assert "absent could not be pulled" in str(run_setup("--model", "absent", "--yes").exception)
    assert not config_path().exists()


def test_another_servers_model_is_checked_and_saved_with_its_address():
    with ScriptedServer(window=9000) as server:
        assert "9,000 tokens" in run_setup("--model", "llamacpp/m", "--base-url", server.url).output
    settings = resolve_settings({})
    assert (settings.model, settings.base_url) == ("llamacpp/m", server.url)


def test_the_image_is_built_once_for_a_container_sandbox(ollama, monkeypatch):
    built = []
    monkeypatch.setattr(machine_setup, "has_image", lambda engine: bool(built))
    monkeypatch.setattr(machine_setup, "build_image", lambda engine, on_output: built.append(engine))
    assert run_setup("--sandbox", "podman", "--yes").return_value == run_setup().return_value == 0
    assert (built, resolve_settings({}).sandbox) == (["podman"], "podman")


STAND_IN = """\
    #!/bin/sh
    "exec" "{python}" "$0"
    import os, signal, sys
    sys.path.insert(0, {root!r})
    from tests.support import ollama, server
    host, port = os.environ["OLLAMA_HOST"].split(":")
    listen = server._Server
    server._Server = lambda address, handler: listen((host, int(port)), handler)
    mock = ollama.MockOllama({{"m": None}})
    answer, unready = mock.answer, [server.Status(404)] * {unanswered}
    mock.answer = lambda path, body: unready.pop() if unready else answer(path, body)
    with mock:
        signal.pause()
"""


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Installs an `ollama` with the given text. Nothing listens yet where it is to serve."""
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("OLLAMA_HOST", f"127.0.0.1:{closed_port()}")
    return lambda text: (write(tmp_path, {"ollama": text}) / "ollama").chmod(0o755)


@pytest.mark.parametrize("unanswered", [0, 10], ids=["ready at once", "listens before it is ready"])
def test_an_installed_ollama_is_started(program, unanswered):
    program(
        STAND_IN.format(python=sys.executable, root=str(Path(__file__).parents[3]), unanswered=unanswered)
    )
    result = run_setup("--model", "m")
    os.kill(int(re.search(r"as process (\d+)", result.output)[1]), signal.SIGTERM)
    assert resolve_settings({}).model == "ollama/m:16k"


def test_an_ollama_that_is_missing_or_will_not_start_is_explained(program):
    assert "Ollama is not installed" in str(run_setup().exception)
    program("#!/bin/sh\necho 'Error: disk on fire'; exit 1\n")
    assert "did not start: Error: disk on fire." in str(run_setup().exception)
