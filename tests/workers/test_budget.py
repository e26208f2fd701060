import json
from itertools import pairwise

from tests.support.files import write
from tests.support.runs import DONE, FIX, GOAL, WRONG, begin, events_of, play
from tests.support.templates import assert_template_accepts
from tether_tui.core import events as ev
from tether_tui.core.history import request_at
from tether_tui.core.steering import Nudge
from tether_tui.core.text import estimate_tokens
from tether_tui.models.base import ContextOverflow
from tether_tui.models.scripted import calls


def long_reads(project, count):
    write(project, {f"notes{n}.txt": f"line of notes number {n}\n" * 200 for n in range(count)})
    return [calls("read", path=f"notes{n}.txt") for n in range(count)]


async def test_a_long_session_folds_rarely_and_keeps_what_matters(prices):
    nudge = lambda _: run.steer(Nudge("mind the rate")) or WRONG  # noqa: E731
    run = begin(prices, [nudge, *long_reads(prices, 14)], window=8192, max_steps=15)
    await run.play()

    requests, folds = run.model.requests, {fold.step for fold in events_of(run, ev.HistoryFolded)}
    assert 1 <= len(folds) <= 5
    for step, (before, after) in enumerate(pairwise(requests), 1):
        assert (after.messages[: len(before.messages)] == before.messages) == (step not in folds)
    for step, request in enumerate(requests, 1):
        assert request == request_at(run.events, step)
        assert_template_accepts(request.wire()["messages"])
        sent = sum(estimate_tokens(message.content) for message in request.messages)
        assert sent + request.sampling.max_tokens <= 8192
    last = json.dumps(requests[-1].wire())
    for kept in (GOAL, "mind the rate", "12.0", "* rate * 2", "read notes0.txt"):
        assert kept in last


async def test_an_overflow_is_answered_by_shrinking_and_one_retry(prices):
    run = await play(prices, [*long_reads(prices, 3), ContextOverflow("Too long."), FIX, DONE])

    refused, retried = run.model.requests[3:5]
    assert len(json.dumps(retried.wire())) < len(json.dumps(refused.wire())) * 0.75
    assert (run.result.reason, run.result.steps) == ("verified", 5)


async def test_a_second_overflow_is_the_servers_trouble(prices):
    run = await play(prices, [*long_reads(prices, 3), *[ContextOverflow("Too long.")] * 2])

    assert (run.result.reason, run.result.exit_code) == ("model_error", 5)


async def test_a_window_too_small_for_the_job_is_said_before_any_request(prices):
    run = await play(prices, [], window=300)

    assert (run.result.reason, run.model.requests) == ("model_error", [])
    assert "too small" in run.result.message and "larger window" in run.result.remedy
