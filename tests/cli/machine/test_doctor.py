import json
import re

import pytest
from click.testing import CliRunner

from tests.support.asking import closed_port
from tests.support.ollama import MockOllama
from tests.support.server import NO_TOOLS, ScriptedServer, Status, calls, says
from tether_tui.cli.doctor import command
from tether_tui.cli.machine import doctor as doctor_module
from tether_tui.cli.machine.diagnosis import Diagnosis
from tether_tui.cli.machine.host import check_sandbox
from tether_tui.core.settings import Settings

TIMED = [says("Hello"), says("Each one scales its input.")]
CALL = calls("read", path="prices.py")


@pytest.fixture(autouse=True)
def good_machine(monkeypatch):
    async def passes(settings):
        return Diagnosis("sandbox", "PASS", "a test ran")

    monkeypatch.setattr(doctor_module, "check_sandbox", passes)
    monkeypatch.setattr(doctor_module, "free_memory", lambda: 8 * 10**9)


def doctor(url, *flags, model="ollama/m"):
    result = CliRunner().invoke(command, ["--model", model, "--base-url", url, *flags], standalone_mode=False)
    assert result.exception is None
    return result.return_value, result.output


def checks(url, **options):
    code, output = doctor(url, "--json", **options)
    report = json.loads(output)
    assert report["ready"] == (code == 0)
    return code, {check["name"]: check for check in report["checks"]}


def test_a_good_machine_passes_every_line_and_ends_with_its_rate():
    with MockOllama({"m": 16384}, [*TIMED, CALL]) as server:
        code, output = doctor(server.url)
    *lines, last = output.splitlines()
    assert code == 0 and re.fullmatch(r"READY \d+\.\d tok/s", last)
    names = ["python", "server", "memory", "model", "window", "speed", "tools", "sandbox"]
    assert [line.split()[:2] for line in lines if "speed" not in line] == [
        ["PASS", n] for n in names if n != "speed"
    ]


@pytest.mark.parametrize(("installed", "remedy"), [("/bin/ollama", "`ollama serve`"), (None, "install")])
def test_with_no_server_it_fails_and_the_checks_that_need_one_do_not_pass(installed, remedy, monkeypatch):
    monkeypatch.setattr(doctor_module.shutil, "which", lambda name: installed)
    url = f"127.0.0.1:{closed_port()}"
    code, found = checks(url)
    assert code == 1 and found["server"]["status"] == "FAIL" and remedy in found["server"]["remedy"]
    for name in ("model", "memory", "window", "speed", "tools"):
        assert (found[name]["status"], found[name]["detail"]) == (
            "WARN",
            "not checked: the server check failed",
        )
    assert "READY" not in doctor(url)[1]


def test_a_missing_model_fails_with_the_command_that_fetches_it():
    with MockOllama({"other": None}) as server:
        code, found = checks(server.url)
    assert code == 1 and "It has other." in found["model"]["detail"]
    assert "`tether setup --model m`" in found["model"]["remedy"]


@pytest.mark.parametrize(("window", "status"), [(None, "WARN"), (1024, "FAIL")])
def test_a_small_window_and_too_little_memory_are_named(window, status):
    with MockOllama({"m": window}, [*TIMED, CALL], size=10**10) as server:
        _, found = checks(server.url)
    assert (found["window"]["status"], found["memory"]["status"]) == (status, "WARN")
    assert "`tether setup --model m`" in found["window"]["remedy"]


@pytest.mark.parametrize(
    ("answer", "detail"),
    [
        (NO_TOOLS, "takes no tools"),
        (says('{"name": "read", "arguments": {"path": "prices.py"}}'), "as text"),
        (says("I cannot."), "did not"),
    ],
)
def test_a_model_without_real_calls_is_a_warning(answer, detail):
    with ScriptedServer([*TIMED, answer]) as server:
        code, found = checks(server.url)
    assert code == 0 and found["tools"]["status"] == "WARN" and detail in found["tools"]["detail"]
    assert found["window"]["detail"].startswith("not checked")


def test_a_model_that_cannot_generate_fails():
    with ScriptedServer([Status(401, "no key")]) as server:
        code, found = checks(server.url)
    assert code == 1 and "TETHER_API_KEY" in found["model"]["remedy"]


async def test_a_test_really_runs_in_the_sandbox_and_no_isolation_is_a_warning():
    found = await check_sandbox(Settings(sandbox="subprocess"))
    assert (found.status, found.detail) == ("WARN", "a test ran under subprocess, which does not isolate it")


async def test_a_sandbox_that_is_not_there_fails(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (await check_sandbox(Settings(sandbox="docker"))).status == "FAIL"
