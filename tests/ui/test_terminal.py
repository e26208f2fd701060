"""The real command on a real pseudo-terminal."""

import os
import signal
import threading

import pytest

from tests.support.cli import tether
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX
from tests.support.server import ScriptedServer
from tests.support.terminal import Terminal
from tether_tui.session.index import list_sessions

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm"])
def test_a_run_ends_cleanly_as_aborted(prices, how):
    gate = "printf 'Ponder%s\\n' ing; tail -f /dev/null"
    with ScriptedServer([]) as server:
        options = ["--verify", gate, "--model", "vllm/m", "--base-url", server.url, "--sandbox", "subprocess"]
        with Terminal("run", "Fix it.", *options, cwd=prices) as terminal:
            terminal.wait_for("Pondering")
            if how == "ctrl-c":
                terminal.send("\x03")
                terminal.wait_for("Leave running")
                terminal.send("\x03")
            else:
                terminal.process.send_signal(signal.SIGTERM)
            code = terminal.wait()
    assert [result.status for result in list_sessions()] == ["aborted"]
    assert code == 130
    after_the_screen = terminal.output.rpartition(b"\x1b[?1049l")[2]
    assert b"was aborted" in after_the_screen and b"Traceback" not in after_the_screen


@pytest.mark.parametrize("how", ["left running", "closed window", "hang-up", "headless"])
def test_a_session_outlives_its_terminal_without_losing_the_turn_under_way(prices, how):
    terminal_gone = threading.Event()

    def late_fix(_):
        terminal_gone.wait(60)
        return FIX

    with ScriptedServer([late_fix, DONE]) as server:
        options = ["--verify", UNITTEST, "--model", f"vllm/m@{server.url}", "--strategy", "agent"]
        if how == "headless":
            options.append("--headless")
        with Terminal("run", "Fix it.", *options, cwd=prices) as terminal:
            while not server.asked.is_set():
                terminal.read(0.05)

            if how == "left running":
                terminal.send("\x11")
                terminal.wait_for("Leave running")
                terminal.send("\r")
                assert terminal.wait() == 0
                assert b"goes on" in terminal.output.rpartition(b"\x1b[?1049l")[2]
            else:
                terminal.close()
            if how in ("hang-up", "headless"):
                os.killpg(terminal.process.pid, signal.SIGHUP)

            terminal_gone.set()
            done = tether("wait", "last")

    assert (done.returncode, len(server.requests)) == (0, 2)
    assert "(1 + rate)" in (prices / "prices.py").read_text()


def test_killing_the_command_interrupts_its_session_and_wait_says_so(prices):
    with ScriptedServer([]) as server:
        options = [
            "--verify",
            "printf 'Ponder%s\\n' ing; tail -f /dev/null",
            "--model",
            f"vllm/m@{server.url}",
        ]
        with Terminal("run", "Fix it.", *options, cwd=prices) as terminal:
            terminal.wait_for("Pondering")
            terminal.process.kill()
            done = tether("wait", "last", "--json")

    assert done.returncode == 2
    assert "died" in done.stderr and '"status": "interrupted"' in done.stdout


def test_an_input_methods_phrase_and_the_editors_text_reach_the_model(prices, tmp_path, monkeypatch):
    phrase = "税率算错了请改正"
    editor = tmp_path / "an editor"
    editor.write_text('#!/bin/sh\necho Editing; read -r words; printf \'\\t%s\\n\' "$words" >> "$1"\n')
    editor.chmod(0o755)
    monkeypatch.setenv("VISUAL", f"'{editor}'")
    written = threading.Event()

    def late_fix(_):
        written.wait(60)
        return FIX

    with ScriptedServer([late_fix, DONE]) as server:
        options = ["--verify", UNITTEST, "--model", f"vllm/m@{server.url}", "--strategy", "agent"]
        with Terminal("run", "Fix it.", *options, cwd=prices) as terminal:
            terminal.wait_for("ell the model something")
            terminal.send(f"\x1b[32;;{':'.join(str(ord(letter)) for letter in phrase)}u")
            terminal.wait_for(phrase[-1])
            terminal.send("\x07")
            terminal.wait_for("Editing")
            terminal.send("Mind the rate\n")
            terminal.wait_for("Mind the rate", terminal.output.rindex(b"Editing"))
            terminal.wait_for(phrase[-1], terminal.output.rindex(b"Editing"))
            terminal.send("\r")
            terminal.wait_for("»", terminal.output.rindex(b"Editing"))
            written.set()
            terminal.wait_for("Follow up")

    assert b"\x1b[>1u" in terminal.output
    heard = "".join(message["content"] or "" for message in server.requests[-1]["messages"])
    assert f"{phrase}\n\tMind the rate" in heard
