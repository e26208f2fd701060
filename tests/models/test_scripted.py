import pytest

from tests.support.asking import called, request, streamed
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.models.base import ModelError, ToolsUnsupported
from tether_tui.models.scripted import RecordedModel, ScriptedModel, calls, says


async def test_a_script_gives_replies_functions_and_errors_in_order():
    async def echo(asked):
        return says(asked.messages[0].content, thinking="Hmm so.")

    model, events = ScriptedModel([*[calls("bash", command="ls")] * 2, echo, ToolsUnsupported("No.")]), []
    first, second, _ = [await model.reply(request("Two  words"), events.append) for _ in range(3)]
    assert called(first) == [("bash", {"command": "ls"})] and first.calls[0].id != second.calls[0].id
    assert (streamed(events), streamed(events, thinking=True)) == ("Two  words", "Hmm so.")
    for error in (ToolsUnsupported, ModelError):
        with pytest.raises(error):
            await model.reply(request(), events.append)


async def test_a_recording_is_streamed_again_without_its_void_text():
    log = [
        ev.ModelPrepared(ModelInfo("real", "http://127.0.0.1:1/v1", 8192)),
        ev.ConversationStarted("", "Fix it."),
        ev.StepStarted(),
        ev.TextStreamed("void"),
        ev.RetryScheduled("It broke.", 1, 4, 0.5),
        ev.TextStreamed("Hi", at=900.0, step=1),
        ev.ReplyFinished(says("Hi"), at=901.0, step=1),
    ]
    model, events = RecordedModel(log, pace=0), []
    assert await model.prepare(events.append) == ModelInfo("real", window=8192, playback="recorded")
    with pytest.raises(ToolsUnsupported):
        await model.reply(request(), events.append)
    assert await model.reply(request(tools=()), events.append) == says("Hi")
    assert events == [ev.TextStreamed("Hi")]
    with pytest.raises(ModelError, match="no more replies"):
        await model.reply(request(tools=()), events.append)
