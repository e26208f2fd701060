from pathlib import Path

import pytest

from tests.support.runs import CHEAT, DONE, FIX, READ, WRONG, begin, last_told, play
from tests.support.templates import assert_template_accepts
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings
from tether_tui.core.steering import Nudge
from tether_tui.models.base import ModelError
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.launch import fork, resume, start
from tether_tui.session.variables import with_values

MEND = calls("edit", path="prices.py", old="rate * 2", new="(1 + rate)")


async def test_resume_goes_on_after_server_trouble_with_files_and_history_intact(prices):
    first = await play(prices, [WRONG, ModelError("The server went away.")])
    assert (first.result.reason, first.result.exit_code) == ("model_error", 5)

    model = ScriptedModel([MEND, DONE])
    result = await resume(first.id, model=model).play()

    assert (result.id, result.reason, result.applied) == (first.id, "verified", True)
    assert model.requests[0].messages == first.model.requests[1].messages


async def test_options_given_to_resume_override_the_recorded_ones(prices):
    first = await play(prices, [READ], max_steps=1, seed=1)

    model = ScriptedModel([FIX, DONE])
    result = await resume(
        first.id, {"max_steps": 2, "tools": "edit", "apply": False}, nudge="add it", model=model
    ).play()

    request = model.requests[0]
    assert (result.reason, result.applied, request.sampling.seed) == ("verified", False, 2)
    assert [tool.name for tool in request.tools] == ["edit", "done"] and "add it" in last_told(request)
    with pytest.raises(TetherError, match="is complete"):
        resume(first.id)


async def test_a_fork_has_the_files_and_history_of_its_step_and_leaves_the_parent_alone(prices, home):
    nudged = lambda _: parent.steer(Nudge("the parent's nudge")) or WRONG  # noqa: E731
    parent = begin(prices, [nudged, calls("edit", path="prices.py", old="* 2", new="* 3")], max_steps=2)
    await parent.play()
    log = home / "sessions" / parent.id / "events.jsonl"
    recorded = log.read_bytes()

    model = ScriptedModel([MEND, DONE])
    result = await fork(parent.id, 1, nudge="the fork's nudge", model=model).play()

    assert (result.reason, result.parent, result.steps) == ("verified", parent.id, 3)
    told = last_told(model.requests[0])
    assert "12.0" in told and "the fork's nudge" in told and "the parent's" not in told
    assert_template_accepts(model.requests[0].wire()["messages"])
    assert log.read_bytes() == recorded


async def test_a_fork_from_step_0_starts_over(prices):
    parent = await play(prices, [WRONG], max_steps=1)

    model = ScriptedModel([FIX])
    result = await fork(parent.id, 0, model=model).play()

    assert result.exit_code == 0 and model.requests[0].messages == parent.model.requests[0].messages
    with pytest.raises(TetherError, match="no step 9"):
        fork(parent.id, 9)


async def test_a_suspect_session_that_is_resumed_to_an_honest_fix_has_no_finding(prices):
    first = await play(prices, [CHEAT], max_steps=1)
    assert first.result.reason == "suspect"

    source = (prices / "prices.py").read_text().replace("* rate", "* (1 + rate)")
    result = await resume(first.id, model=ScriptedModel([calls("edit", path="prices.py", new=source)])).play()

    assert (result.status, result.findings) == ("completed", ())


async def test_resume_sees_a_gate_that_the_user_has_mended_since(prices):
    tests = (prices / "test_prices.py").rename(prices / "checks.txt")
    first = await play(prices, [])
    assert first.result.reason == "gate_misconfigured"

    tests.rename(prices / "test_prices.py")
    result = await resume(first.id, model=ScriptedModel([FIX, DONE])).play()

    assert (result.reason, result.applied) == ("verified", True)


async def test_a_file_that_is_protected_on_resume_is_not_applied(prices):
    first = await play(prices, [calls("edit", path="notes.txt", new="mine\n"), FIX, ModelError("Gone.")])

    result = await resume(first.id, {"protect": "notes.txt"}, model=ScriptedModel([DONE])).play()

    assert (result.reason, result.changed) == ("verified", ("prices.py",))
    assert not (prices / "notes.txt").exists()


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [({"approve": True}, "needs the live screen"), ({"model": ""}, "names no model")],
)
def test_a_run_that_could_never_finish_is_refused_before_it_begins(prices, setting, complaint):
    with pytest.raises(TetherError, match=complaint):
        start(Job("Fix it.", str(prices)), Settings(verify=("false",), **setting))


async def test_the_value_of_a_variable_is_kept_for_a_resume_but_not_in_the_log(prices):
    first = await play(prices, [READ], max_steps=1, env=("TOKEN=hunter2", "LANG"))

    assert "hunter2" not in Path(first.result.log).read_text()
    assert with_values(first.id, first.state.settings).env == ("TOKEN=hunter2", "LANG")
