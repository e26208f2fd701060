import pytest

from tests.support.runs import DONE, FIX, last_told, play
from tests.support.templates import assert_template_accepts
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session.landing.land import undo_session
from tether_tui.session.launch import resume

ROUND = calls(
    "edit", path="prices.py", old="sum(prices) * (1 + rate)", new="round(sum(prices) * (1 + rate), 2)"
)


async def test_a_follow_up_has_the_conversation_and_its_own_patch_and_undo(prices):
    first = await play(prices, [FIX, DONE])
    (prices / "notes.txt").write_text("mine\n")
    fixed = (prices / "prices.py").read_text()

    model = ScriptedModel([ROUND, DONE])
    run = resume(first.id, nudge="Round it to cents.", model=model)
    result = await run.play()

    assert (result.reason, result.follows, result.steps, result.applied) == ("verified", first.id, 2, True)
    assert result.id != first.id and run.state.baseline.green
    request = model.requests[0]
    assert request.messages[1:4] == first.model.requests[1].messages[1:4]
    assert "The user says: Round it to cents." in last_told(request) and "notes.txt" in last_told(request)
    assert_template_accepts(request.wire()["messages"])
    await undo_session(result.id)
    assert (prices / "prices.py").read_text() == fixed


@pytest.mark.slow
async def test_a_patch_that_was_never_applied_is_carried_over_but_is_no_answer(prices):
    first = await play(prices, [FIX, DONE], apply=False)

    idle = await resume(first.id, nudge="Round it.", model=ScriptedModel([DONE])).play()
    busy = await resume(
        first.id, {"apply": True}, nudge="Round it.", model=ScriptedModel([ROUND, DONE])
    ).play()

    assert (idle.reason, busy.reason) == ("no_change", "verified")
    assert "round(sum(prices) * (1 + rate), 2)" in (prices / "prices.py").read_text()


async def test_a_patch_that_the_user_took_off_stays_off(prices):
    first = await play(prices, [FIX, DONE])
    await undo_session(first.id)

    model = ScriptedModel([FIX, DONE])
    result = await resume(first.id, nudge="Try it another way.", model=model).play()

    assert "took that change back" in last_told(model.requests[0])
    assert (result.reason, result.changed) == ("verified", ("prices.py",))
