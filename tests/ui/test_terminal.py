"""The real command on a real pseudo-terminal."""

import signal

import pytest

from tests.support.server import ScriptedServer
from tests.support.terminal import Terminal
from tether_tui.session.index import list_sessions


@pytest.mark.parametrize("how", ["ctrl-c", "sigterm", "closed window"])
def test_a_run_ends_cleanly_as_aborted(prices, how):
    gate = "printf 'Ponder%s\\n' ing; tail -f /dev/null"
    with ScriptedServer([]) as server:
        options = ["--verify", gate, "--model", "vllm/m", "--base-url", server.url, "--sandbox", "subprocess"]
        with Terminal("run", "Fix it.", *options, cwd=prices) as terminal:
            terminal.wait_for("Pondering")
            if how == "ctrl-c":
                terminal.send("\x03")
            elif how == "sigterm":
                terminal.process.send_signal(signal.SIGTERM)
            else:
                terminal.close()
            code = terminal.wait()
    assert [result.status for result in list_sessions()] == ["aborted"]
    assert code == 130
    if how != "closed window":
        after_the_screen = terminal.output.rpartition(b"\x1b[?1049l")[2]
        assert b"was aborted" in after_the_screen and b"Traceback" not in after_the_screen
