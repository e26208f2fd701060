"""The user's config file."""

import difflib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tether_tui.config.files import plain_keys, read_text, read_toml, write_atomically
from tether_tui.config.folders import config_folder
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings

_FLAGS_ONLY = ("after", "branch")
_COUNTS = ("max_sessions", "max_suites")
_OWN_KEYS = {
    **dict.fromkeys(_COUNTS, int),
    "notify": str,
    "api_key": str,
    "theme": str,
    "keys": dict,
    "agents": dict,
}


@dataclass(frozen=True)
class UserConfig:
    settings: dict[str, Any] = field(default_factory=dict)
    """Defaults for the options of a run, by their names in `Settings`."""
    api_key: str | None = field(default=None, repr=False)
    notify: str = ""
    """A shell command, run when a session needs the user or ends."""
    max_sessions: int = 8
    """How many sessions may work at once. They mostly wait for a model, so it can exceed the cores."""
    max_suites: int = max(2, (os.cpu_count() or 1) // 4)
    """How many runs of a gate there may be at once. Many runners take several cores."""
    theme: str | None = None
    keys: dict[str, str] = field(default_factory=dict)
    """Binding ids, and the keys that the user wants for them."""
    agents: dict[str, Any] = field(default_factory=dict)
    """The `[agents.NAME]` tables, which `config.agents` checks."""


def config_path() -> Path:
    return config_folder() / "config.toml"


def load_config() -> UserConfig:
    path = config_path()
    table = plain_keys(read_toml(path)) if path.exists() else {}
    known = [key for key in (*Settings.__struct_fields__, *_OWN_KEYS) if key not in _FLAGS_ONLY]
    for key, value in table.items():
        if key not in known:
            near = difflib.get_close_matches(key, known, 1)
            raise TetherError(
                f"{path} has an unknown setting, {key!r}.",
                f"Did you mean {near[0]!r}?" if near else "Remove it.",
            )
        if key in _COUNTS and (type(value) is not int or value < 1):
            raise TetherError(f"{key!r} in {path} cannot be {value!r}.", "Give a whole number above 0.")
        if not isinstance(value, _OWN_KEYS.get(key, object)):
            shape = f"a table, under a [{key}] line" if _OWN_KEYS[key] is dict else "text in quotes"
            raise TetherError(f"{key!r} in {path} has the wrong type.", f"Write it as {shape}.")
    return UserConfig(
        settings={key: value for key, value in table.items() if key not in _OWN_KEYS},
        api_key=os.environ.get("TETHER_API_KEY") or table.get("api_key"),
        notify=table.get("notify", ""),
        max_sessions=table.get("max_sessions", UserConfig.max_sessions),
        max_suites=table.get("max_suites", UserConfig.max_suites),
        theme=table.get("theme"),
        keys={name: str(key) for name, key in table.get("keys", {}).items()},
        agents=table.get("agents", {}),
    )


def save_setting(key: str, value: str) -> None:
    """Set one top-level key, keeping the user's comments and layout."""
    import tomlkit

    load_config()  # A broken file is reported, not overwritten.
    path = config_path()
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    spelling = next((name for name in document if key in plain_keys({name: None})), key)
    document[spelling] = value
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path.resolve(), tomlkit.dumps(document).encode())
