"""What every backend promises of a command."""

import asyncio
import json
import os
import subprocess
import sys
from secrets import token_hex

import msgspec
import psutil
import pytest

from tests.support.gates import PYTHON
from tests.support.sandboxes import open_sandbox, processes_with, settings_for, until
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.missing import explain_missing
from tether_tui.sandbox.output import KEPT_BYTES, Output
from tether_tui.sandbox.profile import MB, Limits

# Three ways for a child to outlast its shell. Each ends by itself, should the test fail.
LINGER = """
sh -c 'sleep 90; :' {word} &
setsid sh -c 'trap "" TERM; sleep 90; :' {word} &
(env -i /bin/sh -c '/bin/sleep 90; :' {word} &)
"""


def containers_with(word):
    listed = subprocess.run(["podman", "ps", "--all", "--format=json"], capture_output=True, text=True)
    return [container for container in json.loads(listed.stdout) if word in json.dumps(container)]


def nothing_is_left(backend, word):
    return not processes_with(word) and not (backend == "podman" and containers_with(word))


async def test_a_command_runs_in_the_copy_with_no_stdin_and_streams_its_output(
    run, sandbox, make_tree, project
):
    tree, streamed = make_tree(), []
    script = "cat; pwd; echo é >&2; echo changed > app.py; [[ bash ]] && exit 3"
    completed = await run(script, tree, on_output=streamed.append)
    assert (completed.exit_code, completed.limit) == (3, "")
    assert completed.output == f"{sandbox.inside(tree)}\né\n" == "".join(streamed)
    assert (tree.root / "app.py").read_text() == "changed\n"
    assert (project / "app.py").read_text() == "VALUE = 1\n"


async def test_the_environment_is_scrubbed_and_then_added_to(run, monkeypatch, tmp_path):
    for name in ("OPENAI_API_KEY", "TETHER_API_KEY", "AWS_SECRET_ACCESS_KEY", "https_proxy"):
        monkeypatch.setenv(name, "hunter2")
    plugins, reports = tmp_path / "plugins", tmp_path / "reports"
    plugins.mkdir()
    reports.mkdir()
    (plugins / "plugin.py").write_text("print('plugged in')")
    script = f"env; {PYTHON} -m plugin > $REPORT"
    completed = await run(script, env={"REPORT": f"{reports}/out"}, python_path=(plugins,), shared=(reports,))
    assert "hunter2" not in completed.output
    assert (reports / "out").read_text() == "plugged in\n"


async def test_home_and_tmp_are_writable_and_forgotten(run):
    first = await run("touch ~/left-behind $TMPDIR/left-behind")
    second = await run("ls ~ $TMPDIR")
    assert first.exit_code == second.exit_code == 0
    assert "left-behind" not in second.output


async def test_no_process_outlives_a_command_that_ends(run, backend):
    word = token_hex()
    completed = await run(LINGER.format(word=word) + "echo done")
    assert (completed.exit_code, completed.output) == (0, "done\n")
    await until(lambda: nothing_is_left(backend, word))


@pytest.mark.slow
async def test_a_timeout_sends_term_and_then_kill(backend, monkeypatch, make_tree):
    sandbox, word = open_sandbox(backend, monkeypatch, Limits(grace=1)), token_hex()
    stubborn = "sh -c 'trap \"echo ignored\" TERM; echo ready; for i in 1 2 3; do sleep 30; done'"
    # A busy machine may need longer to start a container.
    for timeout in (1 if backend == "podman" else 0.3, 5, 20):
        completed = await sandbox.run(Command(LINGER.format(word=word) + stubborn, make_tree(), timeout))
        assert (completed.exit_code, completed.limit) == (None, "time")
        if "ignored" in completed.output:
            break
    assert "ignored" in completed.output
    await until(lambda: nothing_is_left(backend, word))


async def test_cancelling_kills_everything(run, backend):
    word, started = token_hex(), asyncio.Event()
    script = LINGER.format(word=word) + "echo started; sleep 90"
    task = asyncio.create_task(run(script, on_output=lambda _: started.set()))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    await until(lambda: nothing_is_left(backend, word))


HOST = """
import asyncio, msgspec, os, sys
from pathlib import Path
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.choose import choose_sandbox
sandbox = choose_sandbox(msgspec.json.decode(sys.argv[1], type=Settings))
command = Command(os.environ["SCRIPT"], Tree(Path(sys.argv[2]), Path(sys.argv[3])), 90)
asyncio.run(sandbox.run(command, lambda text: print(text, flush=True)))
"""


async def test_nothing_is_left_when_tether_is_killed(sandbox, backend, monkeypatch, make_tree, tmp_path):
    word, tree, temporary = token_hex(), make_tree(), tmp_path / "tmp"
    temporary.mkdir()
    settings = msgspec.json.encode(settings_for(backend, monkeypatch))
    env = os.environ | {"SCRIPT": LINGER.format(word=word) + "echo up; sleep 90", "TMPDIR": str(temporary)}
    argv = [sys.executable, "-c", HOST, settings, tree.root, tree.project]
    with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE) as host:
        assert host.stdout.readline() == b"up\n"
        family = psutil.Process(host.pid).children(recursive=True)
        assert processes_with(word)
        host.kill()
    await until(lambda: nothing_is_left(backend, word) and not any(temporary.glob("tether-*")))
    await until(lambda: not any(map(is_alive, family)))


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


# Each is bounded, so that it does no harm if the limit fails.
RUNAWAYS = {
    "memory": ("memory", f"{PYTHON} -c 'import time; data = b\"x\" * 200_000_000; time.sleep(50)'"),
    "output": ("output", "yes | head -c 50000000; sleep 50"),
    "processes": ("processes", "sh -c 'for i in $(yes | head -n 60); do sleep 50 & done; wait'"),
    "many files": ("files", "for i in {1..400}; do : > $i; done; sleep 50"),
    "many bytes": ("files", "for i in {1..9}; do head -c 900000 /dev/zero > $i; done; sleep 50"),
    "one file": ("files", "head -c 9000000 /dev/zero > big"),
}


@pytest.mark.parametrize("runaway", RUNAWAYS)
@pytest.mark.slow
async def test_a_runaway_ends_its_command_and_is_named(backend, monkeypatch, make_tree, runaway):
    limit, script = RUNAWAYS[runaway]
    limits = Limits(memory=96 * MB, processes=32, output=2 * MB, file_size=2 * MB, written=4 * MB, files=200)
    completed = await open_sandbox(backend, monkeypatch, limits).run(Command(script, make_tree(), 45))
    assert (completed.exit_code, completed.limit) == (None, limit)
    assert len(completed.output) < 2 * KEPT_BYTES + 100


@pytest.mark.parametrize("backend", ["bwrap"])
async def test_writes_into_a_borrowed_folder_count_too(backend, monkeypatch, project, make_tree):
    (project / "node_modules").mkdir()
    sandbox, tree = open_sandbox(backend, monkeypatch, Limits(written=4 * MB)), make_tree()
    assert (await sandbox.run(Command("sleep 0.3", tree, 45))).exit_code == 0
    completed = await sandbox.run(Command("head -c 9000000 /dev/zero > node_modules/a && sleep 50", tree, 45))
    assert completed.limit == "files"
    assert not any((project / "node_modules").iterdir())


def test_long_output_keeps_its_head_and_tail_and_split_characters():
    streamed = []
    output = Output(streamed.append)
    for chunk in (b"head \xc3", b"\xa9", *[b"x" * 65536] * 40, b"\xff tail"):
        output.add(chunk)
    assert streamed[:2] == ["head ", "é"]
    assert output.text().startswith("head éx")
    assert output.text().endswith("x\ufffd tail")
    assert f"{output.size - 2 * KEPT_BYTES:,} bytes left out" in output.text()


async def test_a_script_that_no_shell_could_take_is_an_ordinary_failure(run):
    assert (await run("echo a\0b \udc80")).output == "ab ?\n"
    completed = await run("#" * 3_000_000)
    assert completed.exit_code == 126
    assert "too long" in completed.output


@pytest.mark.parametrize("backend", ["subprocess"])
@pytest.mark.parametrize(
    ("script", "answer"),
    [
        ("python x.py", "`python` does not exist here. Try: python3"),
        ("python x.py | /bin/cat", "`python` does not exist here. Try: python3"),
        ("/bin/sh -c python3.4", "`python3.4` does not exist here. Try: python3"),
        ("pytest -q", "`pytest` does not exist here. Try: python3 -m pytest"),
        ("ruff", "`ruff` does not exist here. Try: .venv/bin/ruff"),
        ("crago test", "`crago` does not exist here. Try: cargo"),
        ("npx jest", "`npx` does not exist here."),
        ("pnpm test", "`pnpm` does not exist here. To install it, run `npm install -g pnpm` outside Tether."),
        ("zzz", "`zzz` does not exist here."),
        ("echo 'key: not found'; exit 1", ""),
    ],
)
async def test_a_missing_command_is_answered_with_near_ones(
    run, sandbox, project, make_tree, tmp_path, monkeypatch, script, answer
):
    for program in (
        *(tmp_path / "bin" / name for name in ("python3", "cargo", "npm")),
        project / ".venv/bin/ruff",
    ):
        program.parent.mkdir(parents=True, exist_ok=True)
        program.touch(0o755)
    (tmp_path / "bin/sh").symlink_to("/bin/sh")
    tree = make_tree()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert await explain_missing(sandbox, tree, await run(script, tree)) == answer


async def test_the_terminal_is_not_dumb_since_tests_of_prompts_need_its_keys(run, make_tree, monkeypatch):
    monkeypatch.setenv("TERM", "dumb")
    assert (await run("echo $TERM", make_tree())).output == "xterm\n"
