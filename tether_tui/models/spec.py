"""From the name that a person gives a model to the server that has it."""

import ipaddress
import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from tether_tui.core.errors import TetherError

OLLAMA_PORT = 11434
HOSTED = {
    "openai": "https://api.openai.com/v1",
    "openrouter": "https://openrouter.ai/api/v1",
    "anthropic": "https://api.anthropic.com/v1",
    "gemini": "https://generativelanguage.googleapis.com/v1beta/openai",
    "deepseek": "https://api.deepseek.com/v1",
    "groq": "https://api.groq.com/openai/v1",
}
USUAL_ADDRESSES = {
    "llamacpp": "http://127.0.0.1:8080/v1",
    "lmstudio": "http://127.0.0.1:1234/v1",
    "vllm": "http://127.0.0.1:8000/v1",
    **HOSTED,
}
EMBEDDED = ("gguf", "hf")
PROVIDERS = ("ollama", *USUAL_ADDRESSES, *EMBEDDED)


@dataclass(frozen=True)
class Target:
    provider: str
    """Empty for a bare name at --base-url: whatever answers there."""
    name: str
    """As the server knows it."""
    address: str
    """What an API's path, such as `/chat/completions`, is added to. Empty for the embedded server."""

    @property
    def root(self) -> str:
        """Where the server's own API is, beside the OpenAI-compatible one."""
        return self.address.removesuffix("/v1")

    @property
    def at_provider(self) -> bool:
        """Whether the address is on the hosted provider's own host."""
        return self.provider in HOSTED and _origin(self.address) == _origin(HOSTED[self.provider])

    @property
    def is_openrouter(self) -> bool:
        return self.provider == "openrouter" or _origin(self.address) == _origin(HOSTED["openrouter"])

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY" if self.provider in HOSTED else "TETHER_API_KEY"


def parse_spec(spec: str, base_url: str | None = None) -> Target:
    provider, slash, name = spec.strip().partition("/")
    provider = provider.lower()
    if not slash or provider not in PROVIDERS:
        provider, name = "", spec.strip()
    if provider not in EMBEDDED:
        name, base_url = _split_address(name, base_url)
    if not name or not name.isprintable():
        raise TetherError(
            f"{spec!r} names no model.", "Write it as provider/name, such as ollama/qwen3.5:9b."
        )
    if provider in EMBEDDED:
        return Target(provider, name, "")
    if base_url:
        return _at_address(Target(provider, name, api_address(base_url)))
    provider = provider or "ollama"
    return Target(provider, name, ollama_address() if provider == "ollama" else USUAL_ADDRESSES[provider])


def _at_address(target: Target) -> Target:
    """At another company's server, such as OpenRouter, `anthropic/` is part of the model's name."""
    is_prefix = target.provider in HOSTED and target.provider != "openai"
    if is_prefix and not target.at_provider and not is_local(target.address):
        return Target("", f"{target.provider}/{target.name}", target.address)
    return target


def _origin(address: str) -> tuple[str, str]:
    return urlsplit(address)[:2]


def _split_address(name: str, base_url: str | None) -> tuple[str, str | None]:
    """LM Studio writes a quantisation as `name@q4_k_m`, so only what looks like an address is one."""
    for index, character in enumerate(name):
        rest = name[index + 1 :]
        if character == "@" and any(mark in rest.partition("@")[0] for mark in ":/"):
            return name[:index], rest
    return name, base_url


def api_address(url: str) -> str:
    """The address as it was meant: people leave out the scheme or `/v1`, or paste the whole endpoint."""
    text = url.strip()
    if "@" in text:
        raise TetherError("The server's address holds a login.", "Put the key in TETHER_API_KEY.")
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        valid = parts.scheme in ("http", "https") and parts.port != 0 and _is_host(parts.hostname or "")
    except ValueError:
        valid = False
    if not valid or not text.isprintable():
        raise TetherError(f"{url!r} is not a server's address.", "Write it as http://127.0.0.1:8080/v1.")
    path = re.sub(r"/(chat/completions|responses|messages)$", "", parts.path.rstrip("/"))
    return f"{parts.scheme}://{parts.netloc.lower()}{path or '/v1'}"


def _is_host(host: str) -> bool:
    if ":" in host or host.replace(".", "").isdigit():
        return _as_ip(host) is not None
    labels = host.removesuffix(".").split(".")
    return all(label.replace("-", "a").replace("_", "a").isalnum() and len(label) < 64 for label in labels)


def ollama_address() -> str:
    """`OLLAMA_HOST` as Ollama reads it: any part may be left out, and a scheme brings its own port."""
    value = os.environ.get("OLLAMA_HOST", "").strip().strip("\"'").strip()
    scheme, separator, rest = value.partition("://")
    if not separator:
        scheme, rest = "http", value
    default_port = {"http": 80, "https": 443}.get(scheme.lower(), OLLAMA_PORT) if separator else OLLAMA_PORT
    place, _, path = rest.partition("/")
    host, port = _split_port(place)
    if not (port.isascii() and port.isdigit() and len(port) <= 5 and int(port) < 65536):
        port = str(default_port)
    # A server is told to listen on every address; a client has to pick one.
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    root = f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}/{path}".rstrip("/")
    try:
        return api_address(f"{root.removesuffix('/v1')}/v1")
    except TetherError as error:
        raise TetherError("OLLAMA_HOST is not an address.", "Write it as HOST:PORT, or unset it.") from error


def _split_port(place: str) -> tuple[str, str]:
    if _as_ip(place.strip("[]")) or ":" not in place:
        return place.strip("[]"), ""
    host, _, port = place.rpartition(":")
    return host.strip("[]"), port


def _as_ip(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_local(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    if ip := _as_ip(host):
        return ip.is_loopback or ip.is_unspecified
    return host == "localhost" or host.endswith(".localhost")


def key_for(target: Target, api_key: str | None) -> str | None:
    """A provider's own variable is read only for that provider's models. `api_key` is Tether's own."""
    own = os.environ.get(target.key_variable) if target.provider in HOSTED else None
    own_first = target.at_provider and target.provider != "openai"
    key = ((own or api_key if own_first else api_key or own) or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise TetherError("The API key holds characters that no key has.", "Copy it again.")
    return key or None
