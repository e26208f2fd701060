"""What lands from a whole session, and the user's say in it."""

import asyncio
import json
import subprocess

import pytest

from tests.support.cli import TETHER, tether
from tests.support.files import commit_all, git, write
from tests.support.gates import UNITTEST
from tests.support.runs import DONE, FIX, events_of, play
from tests.support.server import ScriptedServer
from tether_tui.core import events as ev
from tether_tui.core.state import fold_all
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.patch import apply
from tether_tui.session.landing.land import NotLanded, Selection, apply_session, commit_session, undo_session
from tether_tui.session.launch import fork, resume
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path

DISCOUNT = "def discount(price):\n    return price * 0.9\n\n\n"
NOTE = calls("edit", path="NOTES", old="old", new="new")


@pytest.fixture
def project(prices):
    write(prices, {"NOTES": "Some old notes.\n", "prices.py": DISCOUNT + (prices / "prices.py").read_text()})
    commit_all(prices)
    git(prices, "config", "user.name", "Test")
    git(prices, "config", "user.email", "test@example.com")
    return prices


def bash(command):
    return calls("bash", command=command)


def play_with_bash(project, replies, **settings):
    return play(project, replies, tools=("edit", "bash"), **settings)


def state_of(run):
    return fold_all(read_log(log_path(run.id)))


def changed(project):
    return git(project, "status", "--short").split()[1::2]


@pytest.mark.slow
async def test_test_output_and_scratch_files_are_listed_and_can_be_taken(project):
    gate = f"{UNITTEST} && echo ran >> NOTES && echo $$ > tests/data/last.txt && rm -f mine.csv"
    write(project, {"tests/data/last.txt": ""})
    commit_all(project)
    write(project, {"mine.csv": "untracked work"})
    work = bash(f"sed -i.bak 's/\\* rate/* (1 + rate)/' prices.py; echo 'print(1)' > repro.py; {gate}")

    run = await play_with_bash(project, [work, DONE], verify=(gate,))

    assert (run.result.changed, run.result.applied) == (("prices.py",), True)
    reasons = {file.path: file.reason for file in run.state.left_out}
    output = dict.fromkeys(["NOTES", "mine.csv", "tests/data/last.txt"], "test_output")
    assert reasons == output | {"repro.py": "scratch", "prices.py.bak": "ignored"} and not run.result.findings
    assert "+print(1)" in tether("diff", run.id, "--left-out").stdout
    assert await apply_session(run.id, selection=Selection(take=["repro.py"])) == ("prices.py", "repro.py")
    assert changed(project) == ["prices.py", "mine.csv", "repro.py"]


@pytest.mark.slow
async def test_a_file_that_git_does_not_have_is_deleted_only_after_a_yes(project):
    write(project, {"draft.py": "untracked work"})
    run = await play_with_bash(project, [bash("rm draft.py"), FIX, DONE])

    assert (run.result.exit_code, run.state.unconfirmed) == (6, ("draft.py",))
    assert changed(project) == ["draft.py"]
    assert tether("apply", run.id).returncode == 0 and changed(project) == ["prices.py"]


async def test_no_write_drops_a_function_unnoticed(project):
    fixed = "def total_with_tax(prices, rate):\n    return sum(prices) * (1 + rate)\n"
    writes = [calls("edit", path="prices.py", new=fixed, **old) for old in ({"old": ""}, {})]

    run = await play_with_bash(project, [*writes, bash(f"printf '{fixed}' > prices.py"), DONE])

    empty, whole = (call.result for call in events_of(run, ev.CallFinished)[:2])
    assert "`old` is empty" in empty and "would delete discount" in whole
    assert run.result.reason == "needs_confirmation" and "discount from prices.py" in run.result.message
    assert changed(project) == []


@pytest.mark.parametrize("gate", [UNITTEST, "sh check.sh"], ids=["named tests", "unknown runner"])
async def test_a_patch_does_not_land_where_the_red_test_is_missing(project, gate):
    tests = "import unittest\nclass T(unittest.TestCase):\n    def test_other(self): pass\n"

    def switch_branch(request):
        write(project, {"test_prices.py": tests, "check.sh": "true"})
        return DONE

    write(project, {"check.sh": "grep -q '1 + rate' prices.py"})
    run = await play(project, [FIX, switch_branch], verify=(gate,))

    assert (run.result.exit_code, run.result.applied) == (1, False)
    assert "no longer has the tests that were red" in run.result.message


@pytest.mark.slow
async def test_a_part_lands_only_if_it_is_green_and_is_then_the_sessions_patch(project):
    run = await play(project, [FIX, NOTE, DONE])

    with pytest.raises(NotLanded, match=r"red on the result .*test_"):
        await apply_session(run.id, selection=Selection(only=["NOTES"]))
    assert changed(project) == ["NOTES", "prices.py"] and state_of(run).green

    done = tether("apply", run.id, "--drop", "NOTES:1", "-m", "Fix the tax")
    state = state_of(run)
    assert (done.returncode, list(state.patch), state.left_out[0].reason) == (0, ["prices.py"], "dropped")
    assert git(project, "show", "--name-only", "--format=%h %s").split() == [
        *(state.commit, "Fix", "the", "tax", "prices.py")
    ]
    assert changed(project) == [] and "NOTES" not in tether("diff", run.id).stdout


@pytest.mark.slow
async def test_a_fork_replaces_the_applied_patch_and_a_follow_up_is_committed_with_it(project):
    parent = await play(project, [FIX, DONE])
    other_fix = calls("edit", path="prices.py", old="* rate", new="* (rate + 1)")
    run = fork(parent.id, 0, model=ScriptedModel([other_fix, DONE]))

    assert (await run.play()).applied and not run.state.edited_meanwhile
    with pytest.raises(NotLanded, match=f"undo {run.id}"):
        await undo_session(parent.id)
    follow_up = resume(run.id, nudge="Update the notes.", model=ScriptedModel([NOTE, DONE]))
    await follow_up.play()
    commit = await commit_session(follow_up.id)
    assert changed(project) == [] and "(rate + 1)" in git(project, "show")
    assert state_of(run).commit == state_of(parent).commit == commit


async def test_an_abort_while_files_are_written_comes_too_late(project, monkeypatch):
    run, loop = await play(project, [FIX, DONE], apply=False), asyncio.get_running_loop()

    def abort_first(write):
        return lambda *arguments: (loop.call_soon_threadsafe(task.cancel), write(*arguments))[1]

    monkeypatch.setattr(apply, "land", abort_first(apply.land))
    monkeypatch.setattr(apply, "undo", abort_first(apply.undo))
    for change, applied in ((apply_session, True), (undo_session, False)):
        task = asyncio.create_task(change(run.id))
        assert await task == ("prices.py",)
        assert state_of(run).applied == bool(changed(project)) == applied


async def test_the_diff_of_a_subfolder_applies_from_there(prices):
    commit_all(prices.parent)
    run = await play(prices, [FIX, DONE], apply=False)

    subprocess.run(["git", "apply"], input=tether("diff", run.id).stdout, text=True, cwd=prices, check=True)

    assert "1 + rate" in (prices / "prices.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("full", ["the state folder", "standard output"])
def test_a_full_disk_is_never_exit_0(project, full):
    """A limit on the size of files stands in for the full disk."""
    limit = "ulimit -f 8" if full == "the state folder" else "exec > /dev/full"
    with ScriptedServer(
        [FIX, calls("done", summary="Long. " * 2000 * (full == "the state folder"))]
    ) as server:
        options = ["--model", "vllm/scripted", "--base-url", server.url, "--verify", UNITTEST, "--json"]
        argv = ["sh", "-c", f'{limit}; exec "$@"', "sh", *TETHER, "run", "Fix it.", *options]
        done = subprocess.run(argv, cwd=project, capture_output=True, text=True)

    assert done.returncode == 2 and "Traceback" not in done.stderr
    if full == "the state folder":
        assert json.loads(done.stdout)["status"] == "interrupted"
    else:
        assert "Cannot write the result" in done.stderr and "The patch is applied" in done.stderr
