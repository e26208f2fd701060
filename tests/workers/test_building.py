import asyncio

import pytest

from tests.support.runs import DONE, READ, begin, last_told, play, until
from tether_tui.core.steering import Nudge
from tether_tui.models.scripted import calls, says

FEATURE = calls("edit", path="discount.py", new="def halve(price):\n    return price / 2\n")
QUESTION = says("Should it round up, or down?")


@pytest.fixture
def green(prices):
    source = prices / "prices.py"
    source.write_text(source.read_text().replace("* rate", "* (1 + rate)"))
    return prices


async def test_a_feature_lands_with_the_whole_summary(green):
    summary = "Added halve().\nNote: a customer's price of None is not handled."

    run = await play(green, [FEATURE, calls("done", summary=summary)], allow_green=True)

    assert (run.result.reason, run.result.changed) == ("verified", ("discount.py",))
    assert run.result.summary == summary
    assert "fix bugs" not in run.model.requests[0].messages[0].content


async def test_a_model_that_only_says_it_will_start_is_told_to(green):
    run = await play(green, [says("Sure, let me look."), FEATURE, DONE], allow_green=True)

    assert "Nothing has changed yet" in last_told(run.model.requests[1])
    assert run.result.reason == "verified"


@pytest.mark.parametrize(
    "replies", [[says("Sure, let me look.")] * 2, [DONE], [says("Use `a?.b`.")] * 2, [READ, READ]]
)
async def test_no_patch_is_no_success(green, replies):
    result = (await play(green, replies, allow_green=True, max_steps=2)).result

    assert (result.reason, result.exit_code, result.changed) == ("no_change", 1, ())


async def test_with_nobody_at_the_screen_a_question_ends_the_session(green):
    result = (await play(green, [QUESTION], allow_green=True)).result

    assert result.reason == "no_change"
    assert "Should it round up, or down?" in result.message and "--nudge" in result.remedy


async def test_on_the_screen_a_question_waits_for_the_answer(green):
    run = begin(green, [QUESTION, FEATURE, DONE], allow_green=True, attended=True)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.question == "Should it round up, or down?")

    run.steer(Nudge("Down."))

    assert (await playing).reason == "verified"
    assert "The user says: Down." in last_told(run.model.requests[1])
