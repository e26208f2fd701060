import pytest

from tether_tui.core.errors import TetherError
from tether_tui.models.connect import connect, server_of
from tether_tui.models.spec import Target, parse_spec

OLLAMA = "http://127.0.0.1:11434/v1"


@pytest.mark.parametrize(
    ("spec", "base_url", "expected"),
    [
        ("qwen3.5:9b", None, ("ollama", "qwen3.5:9b", OLLAMA)),
        (" Ollama/hf.co/a/b:Q4 ", None, ("ollama", "hf.co/a/b:Q4", OLLAMA)),
        ("user/model", None, ("ollama", "user/model", OLLAMA)),
        ("llamacpp/m", None, ("llamacpp", "m", "http://127.0.0.1:8080/v1")),
        ("lmstudio/a/b@q4_k_m", None, ("lmstudio", "a/b@q4_k_m", "http://127.0.0.1:1234/v1")),
        ("lmstudio/b@q4@localhost:9", None, ("lmstudio", "b@q4", "http://localhost:9/v1")),
        ("vllm/Qwen/m@http://[::1]:9/v1/", "http://localhost", ("vllm", "Qwen/m", "http://[::1]:9/v1")),
        ("m", "localhost:9/", ("", "m", "http://localhost:9/v1")),
        ("m", "HTTP://localhost/api/v1/chat/completions", ("", "m", "http://localhost/api/v1")),
        ("gguf//models/a@b:c.gguf", "http://localhost", ("gguf", "/models/a@b:c.gguf", "")),
    ],
)
def test_a_name_leads_to_its_server(spec, base_url, expected):
    assert parse_spec(spec, base_url) == Target(*expected)


@pytest.mark.parametrize(
    ("value", "root"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        ("box", "http://box:11434"),
        (' "box:9000" ', "http://box:9000"),
        ("box:99999", "http://box:11434"),
        ("http://box", "http://box:80"),
        ("https://box/ollama/", "https://box:443/ollama"),
        ("::1", "http://[::1]:11434"),
        ("[::]:9000", "http://[::1]:9000"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(value, root, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", value)
    assert server_of("m", None) == f"{root}/v1"


@pytest.mark.parametrize(
    "spec",
    [
        "",
        "ollama/",
        "a\nb",
        "m@ftp://x",
        "m@http://",
        "m@http://x:y",
        "m@http://[",
        "m@http://a b",
        "m@http://1.2.3.999",
        "hf/name",
    ],
)
def test_a_bad_name_is_refused_with_a_remedy(spec):
    with pytest.raises(TetherError) as raised:
        connect(spec)
    assert raised.value.remedy


def test_a_login_or_a_mangled_key_is_refused_without_being_repeated():
    for options in ({"base_url": "http://me:secret@localhost"}, {"api_key": "secret\u2026"}):
        with pytest.raises(TetherError) as raised:
            connect("m", **options)
        assert "secret" not in str(raised.value)
