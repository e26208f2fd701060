"""Settings from flags, then the environment, then the project, then the user's config file."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import msgspec
from msgspec.structs import asdict, replace

from tether_tui.config.files import plain_keys, read_toml
from tether_tui.config.user import config_path, load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import OPTIONAL_TOOLS, JobKind, SandboxName, Settings, Strategy, Think

_ENVIRONMENT = {"TETHER_MODEL": "model", "TETHER_BASE_URL": "base_url", "TETHER_SANDBOX": "sandbox"}
_PROJECT_KEYS = ("verify", "protect")
_CHOICES = {
    "job": get_args(JobKind),
    "sandbox": get_args(SandboxName),
    "strategy": get_args(Strategy),
    "think": get_args(Think),
}
_LISTS = ("verify", "target", "then", "after", "protect", "env", "allow_port", "allow_path")
_ADDING_UP = _LISTS[4:]
"""Naming one more of these must not take away those that are already in force."""
_OWN_ADDRESS = ("openrouter", "anthropic", "gemini", "deepseek", "groq")
_NAMING_A_SERVER = ("model", "test_model", "critic", "base_url", "agent", "then")
_POSITIVE = (
    "context",
    "max_steps",
    "attempts",
    "round_steps",
    "timeout",
    "gate_timeout",
    "command_timeout",
    "silence_timeout",
)
_RANGES = {"temperature": (0, 2), "min_patch_coverage": (0, 100), "rounds": (0, 5)}
_VARIABLE = re.compile(r"[A-Za-z_]\w*(=|$)", re.ASCII)
_LOGIN_IN_ADDRESS = re.compile(r"://[^/]*@")


def resolve_settings(
    flags: Mapping[str, Any], project: Path | None = None, defaults: Mapping[str, Any] | None = None
) -> Settings:
    """`flags` holds only the options that were given; `defaults` are the command's own, and rank last."""
    settings = override(Settings(), defaults or {})
    from_config = load_config().settings
    settings = override(settings, from_config, str(config_path()))
    if project is not None:
        settings = override(settings, project_settings(project), str(project / "pyproject.toml"))
    for variable, key in _ENVIRONMENT.items():
        if key not in flags and os.environ.get(variable):
            settings = override(settings, {key: os.environ[variable]}, variable)
    settings = override(settings, flags)
    provider = _provider(settings.model)
    if provider in _OWN_ADDRESS and provider != _provider(from_config.get("model", provider)):
        # The saved address is that of another server, which must get neither this model nor its key.
        address = flags.get("base_url") or os.environ.get("TETHER_BASE_URL")
        settings = replace(settings, base_url=settings.base_url if address else None)
    return settings


def is_on_workers_server(critic: str, settings: Settings) -> bool:
    """`--base-url` and `--context` describe the worker's server, which is not another company's."""
    return _provider(critic) not in _OWN_ADDRESS or _provider(critic) == _provider(settings.model)


def _provider(model: str) -> str:
    return model.partition("/")[0].strip().lower()


def project_settings(project: Path) -> dict[str, Any]:
    """`[tool.tether]`. A cloned repository must not choose the server, the key or the sandbox."""
    path = project / "pyproject.toml"
    try:
        tools = read_toml(path).get("tool") if path.is_file() else None
    except TetherError:
        if b"tool.tether" in path.read_bytes().lower():
            raise
        return {}  # The broken file may be the very bug that is to be fixed.
    table = plain_keys(tools).get("tether") if isinstance(tools, dict) else None
    values = plain_keys(table) if isinstance(table, dict) else {}
    if extra := sorted(set(values) - set(_PROJECT_KEYS)):
        raise TetherError(
            f"[tool.tether] in {path} sets {', '.join(extra)}, but may set only verify and protect.",
            f"Remove it there, and use a flag or {config_path()}.",
        )
    return values


def override(settings: Settings, values: Mapping[str, Any], source: str = "") -> Settings:
    """`settings` with `values` checked and laid over it. `source` names where they came from."""
    if "model" in values and "agent" not in values:
        settings = replace(settings, agent=None)
    elif "model" in values and values["agent"] and not source:
        raise TetherError(
            "--agent and --model both say who does the work.",
            "To point an agent at a model, use --agent NAME=MODEL.",
        )
    for key, value in values.items():
        name = f"{key} in {source}" if source else f"--{key.replace('_', '-')}"
        if key not in Settings.__struct_fields__:
            raise TetherError(f"There is no option called {key!r}.", "See `tether run --help`.")
        before, merged = getattr(settings, key), asdict(settings) | {key: _tidy(key, value, name)}
        try:
            settings = msgspec.convert(merged, Settings, strict=False)
        except msgspec.ValidationError as error:
            expected = str(error).split(" - at ")[0]
            raise TetherError(f"{name} cannot be {value!r}.", f"{expected}.") from error
        _check(key, after := getattr(settings, key), name)
        if key == "allow_path":
            after = [_existing_path(path, name) for path in after]
        if key in _ADDING_UP:
            settings = replace(settings, **{key: tuple(dict.fromkeys((*before, *after)))})
    return settings


def _tidy(key: str, value: Any, name: str) -> Any:
    if key in _LISTS and isinstance(value, str | int):
        return (value,)
    if not isinstance(value, str):
        return value
    if key in _CHOICES:
        if (choice := value.strip().lower()) not in _CHOICES[key]:
            raise TetherError(f"{name} cannot be {value!r}.", f"Choose from {', '.join(_CHOICES[key])}.")
        return choice
    if key == "critic" and value.strip().lower() in ("auto", "off"):
        return value.strip().lower()
    if key == "tools":
        return tuple(dict.fromkeys(value.lower().replace(",", " ").split()))
    return value.strip()


def _existing_path(path: str, name: str) -> str:
    """An absolute path, so that it means the same when the session is resumed from another folder."""
    absolute = os.path.abspath(os.path.expanduser(path))
    if not (path and os.path.exists(absolute)):
        raise TetherError(f"{name} names {path!r}, which does not exist.", "Check the path.")
    return absolute


def _check(key: str, value: Any, name: str) -> None:
    if value is None:
        return
    if key in _POSITIVE and not 0 < value < math.inf:
        raise TetherError(f"{name} cannot be {value:g}.", "Give a number above 0.")
    if key in _RANGES and not _RANGES[key][0] <= value <= _RANGES[key][1]:
        raise TetherError(
            f"{name} cannot be {value:g}.", "Give a number from {} to {}.".format(*_RANGES[key])
        )
    if key == "tools" and (unknown := [tool for tool in value if tool not in (*OPTIONAL_TOOLS, "done")]):
        raise TetherError(
            f"{name} names no such tool: {unknown[0]!r}.", f"Choose from {', '.join(OPTIONAL_TOOLS)}."
        )
    if key == "verify" and not all(command.strip() for command in value):
        raise TetherError(f"{name} is empty.", "Give the command that runs the tests.")
    if key == "target" and not all(text.strip() for text in value):
        raise TetherError(f"{name} is empty.", "Give a part of the name of a red test.")
    if key == "allow_port" and not all(0 < port < 65536 for port in value):
        raise TetherError(f"{name} is not a port.", "Give a number from 1 to 65535.")
    if key == "env" and not all(_VARIABLE.match(variable) for variable in value):
        raise TetherError(f"{name} does not begin with a variable's name.", "Write NAME or NAME=VALUE.")
    if key == "agent" and not value:
        raise TetherError(f"{name} is empty.", "Name an agent, such as opencode.")
    if key == "critic" and not value.removeprefix("agent:"):
        raise TetherError(f"{name} is empty.", "Give a model, agent:NAME, auto or off.")
    if key in _NAMING_A_SERVER and _LOGIN_IN_ADDRESS.search(str(value)):
        raise TetherError(
            f"{name} holds a login, which would end up in the session log.", "Put the key in TETHER_API_KEY."
        )
