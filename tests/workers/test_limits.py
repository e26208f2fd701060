"""What a worker is given grows with its window."""

import pytest

from tests.support.files import commit_all, write
from tests.support.runs import DONE, FIX, READ, events_of, play
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.core.limits import WorkLimits, work_limits
from tether_tui.core.settings import Job, Settings
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.launch import start

LARGE = 131_072
JOB = Job("goal", "project")


@pytest.mark.parametrize(
    "model", [None, ModelInfo("m"), ModelInfo("m", window=16_384), ModelInfo("qwen:1.7b", window=LARGE)]
)
def test_a_small_window_or_a_small_model_gets_the_least(model):
    assert work_limits(JOB, Settings(), model) == WorkLimits(15, 60, 2000, 700, 30, roomy=False)


def test_what_the_user_sets_wins_over_the_window_and_over_a_hand_over():
    settings = Settings(max_steps=15, command_timeout=60, then=("agent:opencode",))
    limits = work_limits(JOB, settings, ModelInfo("m", window=LARGE))

    assert (limits.steps, limits.command_seconds) == (15, 60)
    assert work_limits(JOB, settings.handed_over(), None).steps == 15
    assert work_limits(JOB, Settings(then=("agent:opencode",)).handed_over(), None).steps == 100


async def test_a_large_window_reads_many_long_files_whole(prices):
    names = [f"rules/part_{n}.py" for n in range(35)]
    write(prices, dict.fromkeys(names, "".join(f"RULE_{n} = {n}\n" for n in range(1200))))
    write(prices, {name: f"# {name}\n" for name in names[1:]})

    run = await play(prices, [*(calls("read", path=name) for name in names), FIX, DONE], window=LARGE)

    assert (run.result.reason, run.state.stall_count) == ("verified", 0)
    assert events_of(run, ev.CallFinished)[0].result.endswith("RULE_1199 = 1199")
    assert names[-1] in run.model.requests[0].messages[1].content


@pytest.mark.parametrize(("window", "is_offered"), [(16_384, False), (LARGE, True)])
async def test_only_a_large_window_pays_for_search_and_for_more_words(prices, window, is_offered):
    write(prices, {".changeset/tax.md": "Tax.\n"})
    request = (await play(prices, [READ], window=window, max_steps=1)).model.requests[0]

    assert ("search" in [tool.name for tool in request.tools]) == is_offered
    assert ("/tmp" in request.messages[0].content) == is_offered
    assert (".changeset/tax.md" in request.messages[1].content) == is_offered


async def test_a_capable_model_may_check_its_work_and_write_comments_after_the_fix(prices):
    checks = [calls("bash", command=f"echo {n}") for n in range(3)]
    notes = [calls("edit", path="prices.py", old="def ", new=f"# Note {n}.\ndef ") for n in range(3)]

    run = await play(prices, [FIX, *checks, *notes, DONE], window=LARGE)

    assert (run.result.reason, run.result.steps) == ("verified", 8)


@pytest.mark.parametrize(("task_id", "is_shown"), [(None, True), ("a-task", False)])
async def test_the_history_is_shown_but_never_in_a_task(prices, task_id, is_shown):
    commit_all(prices)
    model = ScriptedModel([calls("bash", command="git log --format=%an")])
    settings = Settings(model="scripted", verify=("false",), max_steps=1, tools=("bash",), strategy="agent")
    run = start(Job("Fix it.", str(prices), task_id), settings, model=model)

    await run.play()

    assert events_of(run, ev.CallFinished)[0].result == ("Test" if is_shown else "Tether")


async def test_the_test_writer_sees_no_history(prices):
    commit_all(prices)
    log = calls("bash", command="git log --format=%an")

    run = await play(prices, [log], write_test=True, max_steps=1, tools=("bash",))

    assert events_of(run, ev.CallFinished)[0].result == "Tether"
