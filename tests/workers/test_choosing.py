import pytest

from tests.support.runs import DONE, FIX, READ, UNITTEST, WRONG, code, events_of, last_told, play
from tests.support.server import ScriptedServer
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings
from tether_tui.models.scripted import calls
from tether_tui.session.launch import start
from tether_tui.workers import strategy
from tether_tui.workers.track_record import remember_fix, why_direct_first

RIGHT = code("def total_with_tax(prices, rate):\n    return sum(prices) * (1 + rate)")
GIVE_UP = calls("done", give_up=True)


def wrong(factor):
    return code(f"def total_with_tax(prices, rate):\n    return sum(prices) * rate * {factor}")


def strategies(run):
    return [event.strategy for event in events_of(run, ev.StrategyChosen)]


@pytest.fixture
def direct_has_won():
    for _ in range(2):
        remember_fix("scripted", "direct")


@pytest.mark.parametrize(
    ("name", "billions", "small"),
    [
        ("llamacpp/smollm3", 3.1, True),
        ("ollama/qwen3:1.7b", None, True),
        ("hf/Qwen3-30B-A3B", None, False),
        ("ollama/qwen3.5:9b", None, False),
        ("openai/gpt-5", None, False),
    ],
)
def test_only_a_model_known_to_be_small_starts_with_direct_attempts(name, billions, small):
    assert bool(why_direct_first(ModelInfo(name, billions=billions), use_results=True)) == small


def test_a_clear_lead_in_fixes_outweighs_the_size_except_in_an_eval():
    small = ModelInfo("m", billions=3)
    remember_fix("other", "agent")
    remember_fix("m", "agent")
    assert why_direct_first(small, use_results=True)

    remember_fix("m", "agent")

    assert not why_direct_first(small, use_results=True) and why_direct_first(small, use_results=False)


async def test_auto_changes_course_and_tells_the_tool_loop_what_failed(prices, direct_has_won, monkeypatch):
    monkeypatch.setattr(strategy, "DIRECT_PATIENCE", 2)
    monkeypatch.setattr(strategy, "TOOLS_PATIENCE", 1)

    run = await play(prices, [wrong(2), wrong(3), READ, RIGHT])

    assert (strategies(run), run.result.reason) == (["direct", "agent", "direct"], "verified")
    told = last_told(run.model.requests[2])
    assert "+    return sum(prices) * rate * 3" in told and "18.0" in told and "Already changed" not in told


@pytest.mark.parametrize(
    ("size", "think", "sent"), [(3_000_000_000, None, False), (3_000_000_000, "on", True), (0, None, None)]
)
async def test_direct_attempts_ask_a_local_model_not_to_think_unless_told_otherwise(
    prices, size, think, sent
):
    listed = {"/v1/models": {"data": [{"id": "m", "meta": {"n_params": size}}]}}
    with ScriptedServer([RIGHT], window=4096, routes=listed) as server:
        settings = Settings(
            model=f"llamacpp/m@{server.url}", verify=(UNITTEST,), strategy="direct", think=think
        )
        await start(Job("Fix it.", str(prices)), settings).play()

    assert server.requests[0].get("chat_template_kwargs", {}).get("enable_thinking") is sent
    assert ("Think first" in server.requests[0]["messages"][0]["content"]) == (think == "on")


async def test_naming_tools_starts_the_tool_loop_with_the_suspect_code(prices, direct_has_won):
    run = await play(prices, [FIX, DONE], tools=("edit",))

    assert strategies(run) == ["agent"]
    assert last_told(run.model.requests[0]).count("return sum(prices) * rate") == 1


async def test_the_next_worker_starts_from_clean_files_and_knows_what_failed(prices):
    with ScriptedServer([FIX, DONE]) as server:
        bigger = f"vllm/big@{server.url}"
        run = await play(prices, [WRONG, GIVE_UP], then=(bigger,))

    result = run.result
    assert (result.reason, result.model, result.applied) == ("verified", bigger, True)
    assert [(w.worker, w.reason, w.steps) for w in result.workers] == [
        ("scripted", "gave_up", 2),
        (bigger, "verified", 2),
    ]
    assert sum(worker.prompt_tokens for worker in result.workers) == result.prompt_tokens
    _, first = server.requests[0]["messages"]
    assert "did not make the tests pass" in first["content"] and "rate * 2" in first["content"]


async def test_a_wrong_name_in_then_is_refused_before_any_work(prices):
    with pytest.raises(TetherError, match="nosuch"):
        await play(prices, [], then=("agent:nosuch",))
