from tests.support.asking import closed_port
from tests.support.ollama import MockOllama
from tests.support.server import ScriptedServer, Stream
from tether_tui.models import discover
from tether_tui.models.discover import find_models
from tether_tui.models.spec import parse_spec


async def test_chat_models_are_found_best_first(monkeypatch):
    names = ["small", "nomic-embed-text", "small:16k"]
    with MockOllama(dict.fromkeys(names)) as ollama, MockOllama({"huge": None}, size=10**14) as other:
        monkeypatch.setenv("OLLAMA_HOST", ollama.root)
        found = await find_models(addresses=[other.url, f"127.0.0.1:{closed_port()}", ollama.url, "::bad::"])
    assert found == ["ollama/small:16k", "ollama/small", f"ollama/huge@{other.url}"]
    assert ollama.done == []


async def test_each_name_leads_back_to_its_server_and_never_to_the_openai_key():
    with ScriptedServer(routes={"/v1/models": {"data": [{"id": "m"}, {"id": "openai/gpt-oss"}]}}) as server:
        targets = [parse_spec(spec) for spec in await find_models(server.root)]
    assert [(target.name, target.address) for target in targets] == [
        ("m", server.url),
        ("openai/gpt-oss", server.url),
    ]
    assert "openai" not in [target.provider for target in targets]


async def test_a_server_that_hangs_is_passed_over(monkeypatch):
    monkeypatch.setattr(discover, "PATIENCE", 0.05)
    with ScriptedServer(routes={"/props": Stream(end="hang")}) as server:
        assert await find_models(addresses=[server.url]) == []
