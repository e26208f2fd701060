import asyncio

import pytest

from tests.support.runs import DONE, FIX, READ, Never, begin, doing, events_of, last_told, until
from tests.support.server import ScriptedServer
from tether_tui.core import events as ev
from tether_tui.core import steering as st
from tether_tui.models.scripted import calls
from tether_tui.session.control import send

GIVE_UP = calls("done", give_up=True)
FOREVER = calls("bash", command="tail -f /dev/null")


async def test_nudges_can_be_reworded_or_taken_back_until_the_next_step(prices):
    def steer_meanwhile(request):
        for request in (st.Nudge("look at tax"), st.Nudge("never mind"), st.EditNudge(1, "look at rate")):
            run.steer(request)
        run.steer(st.WithdrawNudge(2))
        return READ

    run = begin(prices, [steer_meanwhile, GIVE_UP])
    await run.play()

    told = last_told(run.model.requests[1])
    assert told.endswith("The user says: look at rate") and "never mind" not in told


async def test_a_queued_nudge_is_heard_before_the_session_may_end(prices):
    run = begin(prices, [FIX, lambda _: run.steer(st.Nudge("add a comment")) or DONE, DONE])
    await run.play()

    assert "add a comment" in last_told(run.model.requests[2])


@pytest.mark.parametrize("in_a_command", [False, True])
async def test_a_nudge_sent_now_interrupts_the_turn(prices, in_a_command):
    never = Never()
    run = begin(prices, [FOREVER if in_a_command else never, GIVE_UP], tools=("bash",))
    playing = asyncio.create_task(run.play())
    await (until(run, doing("command")) if in_a_command else never.asked.wait())
    run.steer(st.Nudge("stop that", now=True))
    await playing

    assert "stop that" in last_told(run.model.requests[1])
    assert len(events_of(run, ev.Interrupted)) == 1


async def test_an_interrupt_pauses_and_a_single_step_takes_one_step(prices):
    run = begin(prices, [never := Never(), READ, GIVE_UP], attended=True)
    playing = asyncio.create_task(run.play())
    await never.asked.wait()
    run.steer(st.Interrupt())
    await until(run, doing("waiting"))
    run.steer(st.Unpause(single_step=True))
    await until(run, lambda state: state.step == 2 and doing("waiting")(state))

    assert run.state.paused and len(run.model.requests) == 2
    run.steer(st.Unpause())
    assert (await playing).reason == "gave_up"


async def test_approval_shows_the_diff_first_and_a_refusal_reaches_the_model(prices):
    run = begin(prices, [FIX, FIX, DONE], attended=True, approve=True)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.approval)

    assert "+    return sum(prices) * (1 + rate)" in run.state.approval.diffs[0].hunks and not run.state.patch
    run.steer(st.Answer(False, "read it first"))
    await until(run, lambda state: state.approval)
    run.steer(st.Answer(True))
    assert (await playing).reason == "verified"
    assert "read it first" in last_told(run.model.requests[1])


async def test_a_second_answer_to_one_call_does_not_allow_the_next(prices):
    run = begin(prices, [FIX, FOREVER], attended=True, approve=True, tools=("edit", "bash"))
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.approval)
    answer = st.Answer(True, call_id=run.state.approval.call.id)
    run.steer(answer)
    await until(run, lambda state: state.approval)
    run.steer(answer)

    assert run.state.approval.call.name == "bash"
    run.steer(st.Abort())
    await playing


async def test_without_isolation_bash_needs_approval_on_the_live_screen(prices):
    run = begin(prices, [FOREVER], attended=True, sandbox="subprocess", tools=("bash",))
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.approval)
    run.steer(st.Abort())

    assert (await playing).reason == "aborted"


@pytest.mark.parametrize(
    ("choice", "reason"),
    [(st.Nudge("add the tax"), "verified"), (st.AddSteps(5), "verified"), (st.Abort(), "stalled")],
)
async def test_an_attended_stall_waits_for_a_choice(prices, choice, reason):
    run = begin(prices, [*[READ] * 5, FIX, DONE], attended=True, max_steps=5)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.stall)
    run.steer(choice)

    assert (await playing).reason == reason


async def test_another_model_takes_over_the_history(prices):
    with ScriptedServer([FIX, DONE]) as server:
        run = begin(prices, [READ] * 5, attended=True)
        playing = asyncio.create_task(run.play())
        await until(run, lambda state: state.stall)
        run.steer(st.SwitchModel(f"llamacpp/other@{server.url}"))

        assert (await playing).reason == "verified"
    assert len(server.requests[0]["messages"]) == 12


@pytest.mark.parametrize("activity", ["copying", "gate", "reading", "command"])
async def test_abort_acts_in_any_phase_and_leaves_the_project_alone(prices, activity):
    run = begin(prices, [FIX, FOREVER], tools=("edit", "bash"))
    playing = asyncio.create_task(run.play())
    await until(run, doing(activity))
    run.steer(st.Abort())

    assert ((await playing).status, run.result.exit_code) == ("aborted", 130)
    assert "* rate" in (prices / "prices.py").read_text()


async def test_steering_arrives_from_outside_the_process(prices):
    run = begin(prices, [Never()])
    playing = asyncio.create_task(run.play())
    await until(run, doing("reading"))
    send(run.id, st.Abort())

    assert (await playing).reason == "aborted"
