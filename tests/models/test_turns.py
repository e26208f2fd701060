import asyncio

from tests.support.asking import closed_port, request
from tests.support.ollama import MockOllama
from tests.support.server import ScriptedServer, says
from tether_tui.core.events import ActivityChanged
from tether_tui.models import turns
from tether_tui.models.connect import connect
from tether_tui.models.scripted import ScriptedModel
from tether_tui.models.turns import TakingTurns, share_servers


async def session(model, events):
    try:
        await model.prepare(events.append)
        return [await model.reply(request(), events.append) for _ in range(2)]
    finally:
        await model.close()


async def test_models_that_do_not_fit_together_take_turns_without_swapping():
    waiter = []
    with MockOllama({"a": None, "b": None}, [says("Hi")] * 4, size=10**14) as server:
        a, b = await share_servers([connect(name, base_url=server.url) for name in "ab"])
        _, replies = await asyncio.gather(session(a, []), session(b, waiter))
    assert [body["model"] for body in server.requests] == ["a", "a", "b", "b"]
    assert waiter[0] == ActivityChanged("queued")
    assert replies[0].timing.queued > 0 == replies[1].timing.queued


async def test_models_that_can_run_at_once_are_left_alone(monkeypatch):
    monkeypatch.setattr("tether_tui.models.servers.ollama.free_memory", lambda: 10**11)
    with MockOllama({"a": None, "b": None}) as roomy, ScriptedServer() as plain:
        addresses = (roomy.url, plain.url, f"127.0.0.1:{closed_port()}")
        models = [connect(name, base_url=address) for address in addresses for name in "ab"] + [
            ScriptedModel([])
        ]
        assert await share_servers(models) == models
        for model in models:
            await model.close()


async def test_a_model_that_asks_for_nothing_gives_up_its_turn(monkeypatch):
    monkeypatch.setattr(turns, "IDLE_SECONDS", 0)
    turn = asyncio.Lock()
    paused, other = (TakingTurns(ScriptedModel([says("Hi")] * 2), turn) for _ in range(2))
    await paused.prepare(lambda event: None)
    assert len(await session(other, [])) == len(await session(paused, [])) == 2


async def test_a_session_aborted_in_the_queue_does_not_take_anothers_turn():
    turn, queued = asyncio.Lock(), asyncio.Event()
    holder, waiter = (TakingTurns(ScriptedModel([]), turn) for _ in range(2))
    await holder.prepare(lambda event: None)
    task = asyncio.create_task(waiter.prepare(lambda event: queued.set()))
    await queued.wait()
    task.cancel()
    await waiter.close()
    assert turn.locked()
    await holder.close()
    assert not turn.locked()
