"""What every backend promises of a long-lived process."""

import asyncio
import math
import socket
from secrets import token_hex

import pytest

from tests.sandbox.test_commands import LINGER, nothing_is_left
from tests.support.files import write
from tests.support.sandboxes import until
from tether_tui.sandbox.base import Command


async def test_a_process_has_three_streams_its_own_home_and_extra_paths(sandbox, make_tree, tmp_path):
    home, extra = write(tmp_path / "own", {"login": "me\n"}), write(tmp_path / "extra", {"file": "seen\n"})
    script = f'cat ~/login {extra}/file >&2; touch ~/kept; while read -r line; do echo "$line!"; done; exit 4'
    async with sandbox.start(Command(script, make_tree(), math.inf, home=home, readable=(extra,))) as process:
        for line in (b"hello", b"x" * 70_000):
            process.stdin.write(line + b"\n")
            assert await process.stdout.readline() == line + b"!\n"
        process.stdin.close()
        assert await process.wait() == (4, "")
        assert await process.stderr.read() == b"me\nseen\n"
    assert (home / "kept").exists()


async def test_a_process_outlives_a_cancelled_wait_but_not_its_block(sandbox, backend, make_tree):
    word = token_hex()
    async with sandbox.start(Command(LINGER.format(word=word) + "cat", make_tree(), math.inf)) as process:
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(process.wait(), 0.01)
        process.stdin.write(b"alive\n")
        assert await process.stdout.readline() == b"alive\n"
    await until(lambda: nothing_is_left(backend, word))


async def test_stopping_a_process_lets_it_clean_up(sandbox, make_tree):
    # The signal may reach `sleep` first, and that must not end the shell.
    script = "exec sh -c 'trap \"echo bye; exit 0\" TERM; echo ready; while :; do sleep 90 & wait; done'"
    async with sandbox.start(Command(script, make_tree(), math.inf)) as process:
        await process.stdout.readline()
        assert await process.stop() == (0, "")
        assert await process.stdout.read() == b"bye\n"


@pytest.mark.parametrize("backend", ["bwrap"])
async def test_one_command_can_have_the_network_without_the_others(run):
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"echo hello > /dev/tcp/127.0.0.1/{server.getsockname()[1]}"
        assert [(await run(script, network=network)).exit_code for network in (True, None)] == [0, 1]
