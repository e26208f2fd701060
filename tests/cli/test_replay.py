from tests.support import stories
from tests.support.cli import tether
from tests.support.terminal import Terminal
from tether_tui.session.log import encode_log


def test_a_log_alone_replays_on_a_terminal_and_as_plain_lines_when_piped(tmp_path):
    log = tmp_path / "elsewhere.jsonl"
    log.write_bytes(encode_log(stories.verified().events) + b'{"type":"Text')
    piped = tether("replay", log)
    assert piped.returncode == 0 and "cat prices.py" in piped.stdout and "\x1b" not in piped.stdout
    with Terminal("replay", log) as terminal:
        terminal.wait_for("Replaying")
        terminal.send("\x1b[F")
        terminal.wait_for("Verified")
        terminal.send("q")
        assert terminal.wait() == 0
