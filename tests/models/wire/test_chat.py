import pytest

from tests.support.server import ScriptedServer, says


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("openrouter/anthropic/claude-x", {"type": "ephemeral"}),
        ("openai/anthropic/claude-x", {"type": "ephemeral"}),
        ("openrouter/qwen/m", None),
    ],
)
async def test_openrouter_is_asked_to_cache_for_claude(talk, hosting, name, expected):
    with hosting("openrouter", ScriptedServer([says("a")])) as server:
        await talk.steps(name, 1, server.url)
    assert server.requests[0].get("cache_control") == expected
