"""The protocol as agents really speak it."""

import json

import pytest

from tests.support.acp import ECHO, END, FIX, HEAR, WAIT, run, say, scripted, update
from tests.support.runs import events_of
from tests.workers.hosted.test_worker import begin, play, said
from tether_tui.core import events as ev
from tether_tui.core import steering as st

pytestmark = pytest.mark.slow


def starts_reading(number, path):
    fields = {"kind": "read", "status": "in_progress", "rawInput": {"path": path}}
    return update("tool_call", toolCallId=str(number), **fields)


def nudge_at_first_step(session, text):
    def nudge(event):
        if isinstance(event, ev.StepStarted) and event.step == 1:
            session.steer(st.Nudge(text))

    session.subscribe(nudge)


async def test_calls_that_are_never_marked_complete_are_no_stall(prices, tmp_path):
    reads = [action for n in range(6) for action in (say(f"Now {n}."), starts_reading(n, f"{n}.py"))]
    closing = [say("Fixing."), FIX, say("All"), say(" "), say("done.")]
    session = await play(prices, scripted(tmp_path, [*reads, *closing]))

    assert (session.result.reason, session.result.summary) == ("verified", "All done.")
    assert not events_of(session, ev.StallWarned)
    assert [event.friction for event in events_of(session, ev.CallFinished)] == [""] * 7


async def test_one_such_call_over_and_over_is_still_a_stall(prices, tmp_path):
    reads = [action for n in range(4) for action in (say("Again."), starts_reading(n, "prices.py"))]
    session = await play(prices, scripted(tmp_path, [*reads, WAIT], [FIX]))

    assert events_of(session, ev.StallWarned)[0].stall.kind == "repeat"


async def test_work_that_comes_after_the_end_of_a_turn_is_part_of_it(prices, tmp_path):
    late = [END, FIX, run("echo 'RATE = 0.2' >> prices.py"), say("Added the tax.")]
    result = (await play(prices, scripted(tmp_path, late))).result

    assert (result.reason, result.summary) == ("verified", "Added the tax.")
    assert (prices / "prices.py").read_text().endswith("RATE = 0.2\n")


async def test_a_nudge_goes_into_the_running_turn_of_an_agent_that_can_be_steered(prices, tmp_path):
    agent = scripted(tmp_path, [run("ls"), HEAR, run("ls -a")], [ECHO, FIX], steers="injected")
    session = begin(prices, agent)
    nudge_at_first_step(session, "mind the rate")
    await session.play()

    assert said(session)[0] == "The user says: mind the rate" and "mind the rate" not in said(session)[1]
    assert all(event.reply.finish == "stop" for event in events_of(session, ev.ReplyFinished))
    assert len(events_of(session, ev.NudgeDelivered)) == 1 and session.result.reason == "verified"


async def test_a_nudge_that_the_agent_does_not_take_is_its_next_prompt(prices, tmp_path):
    session = begin(prices, scripted(tmp_path, [run("ls"), HEAR], [ECHO, FIX], steers="promptRequired"))
    nudge_at_first_step(session, "mind the rate")
    await session.play()

    assert said(session)[1] == "The user says: mind the rate" and session.result.reason == "verified"


@pytest.mark.parametrize(
    ("covers", "total", "expected"),
    [("turn", 105, (200, 10)), ("turn", 75, (140, 10)), ("session", 105, (100, 5))],
)
async def test_the_agents_own_token_counts_are_added_up(prices, tmp_path, home, covers, total, expected):
    usage = {"inputTokens": 70, "cachedReadTokens": 30, "outputTokens": 5, "totalTokens": total}
    command = json.dumps(scripted(tmp_path, [run("ls")], [FIX], usage=usage))
    (home / "config.toml").write_text(f'[agents.mine]\ncommand = {command}\nusage = "{covers}"')
    state = (await play(prices, "mine")).state

    assert (state.prompt_tokens, state.completion_tokens) == expected
