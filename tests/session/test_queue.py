"""`--after`, and the limit on the sessions that work at once."""

import asyncio

import pytest

from tests.support.gates import PRICES, gate_for
from tests.support.runs import DONE, FIX, Never, begin, play, until
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import Abort, Answer
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session import after, launch
from tether_tui.session.index import list_sessions
from tether_tui.session.landing.land import apply_session

EXPLAIN = calls("edit", path="prices.py", old="(1 + rate)", new="(1 + rate)  # with tax")


def queued(state):
    return state.status == "queued"


async def test_a_session_starts_from_the_patch_that_it_waited_for(prices):
    first = begin(prices, [FIX, DONE])
    second = begin(prices, [EXPLAIN, DONE], after=(first.id[:5].upper(),), allow_green=True)
    playing = asyncio.create_task(second.play())
    await until(second, queued)
    listed = next(result for result in list_sessions() if result.id == second.id)
    assert (listed.status, listed.message) == ("queued", f"Queued until session {first.id} has landed.")

    await first.play()

    assert (await playing).applied
    assert "(1 + rate)  # with tax" in (prices / "prices.py").read_text()


@pytest.mark.parametrize(("how", "why"), [("abort", "was aborted"), ("kill", "was interrupted")])
async def test_a_session_says_why_the_one_before_it_will_never_land(prices, how, why):
    first = begin(prices, [Never()])
    second = begin(prices, [], after=(first.id,))
    playing = asyncio.create_task(second.play())
    await until(second, queued)

    if how == "abort":
        first.steer(Abort())
        await first.play()
    else:
        first.journal.close()
    result = await playing

    assert (result.reason, result.exit_code, result.steps) == ("never_started", 1, 0)
    assert f"{first.id}, which {why}" in result.message


async def test_a_patch_that_waits_for_the_user_is_waited_for_only_if_someone_can_come(prices):
    first = await play(prices, [FIX, DONE], apply=False)
    unattended = await play(prices, [], after=(first.id,))
    assert "you have not applied" in unattended.result.message

    second = begin(prices, [EXPLAIN, DONE], after=(first.id,), allow_green=True, attended=True)
    playing = asyncio.create_task(second.play())
    await until(second, lambda state: "you apply" in state.queued)
    await apply_session(first.id)

    assert (await playing).applied


@pytest.mark.slow
async def test_a_follow_up_that_lands_the_patch_later_ends_the_wait(prices, monkeypatch):
    monkeypatch.setattr(after, "LOOK_AGAIN_SECONDS", 0.1)
    first = await play(prices, [FIX, DONE], apply=False)
    reword = calls("edit", path="prices.py", old="# with tax", new="# gross")
    second = begin(prices, [reword, DONE], after=(first.id,), allow_green=True, attended=True)
    playing = asyncio.create_task(second.play())
    await until(second, lambda state: "you apply" in state.queued)

    model = ScriptedModel([EXPLAIN, DONE])
    await launch.resume(first.id, {"apply": True}, nudge="Explain it.", model=model).play()

    assert (await playing).applied
    assert "(1 + rate)  # gross" in (prices / "prices.py").read_text()


def test_an_unknown_id_and_a_cycle_are_refused_at_once(prices):
    with pytest.raises(TetherError, match="no session 'zzzzzz'"):
        begin(prices, [], after=("zzzzzz",))

    first = begin(prices, [])
    second = begin(prices, [], after=(first.id,))
    first.journal.close()
    with pytest.raises(TetherError, match=f"{first.id} after {second.id} after {first.id}"):
        launch.resume(first.id, {"after": second.id})
    second.journal.close()


async def test_a_session_gives_up_its_slot_while_it_waits_for_a_person_and_queues_again(prices, home):
    (home / "config.toml").write_text("max_sessions = 1")
    never = Never()
    asking = begin(prices, [FIX, DONE], approve=True, attended=True)
    busy = begin(prices, [never])
    plays = [asyncio.create_task(asking.play())]
    await until(asking, lambda state: state.sandbox)
    plays.append(asyncio.create_task(busy.play()))

    await until(busy, queued)
    await never.asked.wait()
    assert asking.state.waiting.kind == "approval"

    asking.steer(Answer(allowed=True))
    await until(asking, queued)
    assert not asking.state.patch

    busy.steer(Abort())
    assert [result.status for result in await asyncio.gather(*plays)] == ["completed", "aborted"]


@pytest.mark.parametrize("limit", [1, 2])
async def test_no_more_suites_run_at_once_than_the_limit(tmp_path, home, limit):
    (home / "config.toml").write_text(f"max_suites = {limit}")
    seen = tmp_path / "seen"
    # With a limit of 2 each run waits for the other to begin, and with 1 that would be in vain.
    meet = f"until [ $(wc -l < {seen}) -ge {limit} ]; do sleep 0.02; done"
    command = f"echo in >> {seen}; {meet}; sleep 0.3; echo out >> {seen}"
    gates = [gate_for(tmp_path / name, PRICES, command) for name in ("one", "two")]

    await asyncio.gather(*(gate.trials.on_base() for gate in gates))

    assert seen.read_text().split() == (["in", "out"] * 2 if limit == 1 else ["in", "in", "out", "out"])
