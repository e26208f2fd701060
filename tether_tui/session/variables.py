"""The values given with `--env NAME=VALUE`. They can be secrets, so they are kept out of the log."""

import json

from msgspec.structs import replace

from tether_tui.config.files import write_atomically
from tether_tui.core.secrets import is_secret_entry
from tether_tui.core.settings import Settings
from tether_tui.session.store import session_folder

FILE = "variables.json"


def without_values(id: str, settings: Settings) -> Settings:
    """Keep the values in the session's folder, and give the settings that may be logged."""
    if any("=" in variable for variable in settings.env):
        write_atomically(session_folder(id) / FILE, json.dumps(settings.env).encode())
    return replace(
        settings, env=tuple(dict.fromkeys(variable.partition("=")[0] for variable in settings.env))
    )


def with_values(id: str, settings: Settings) -> Settings:
    """The logged settings of a session, with its values again."""
    values = {variable.partition("=")[0]: variable for variable in _kept(id)}
    return replace(settings, env=tuple(values.get(name, name) for name in settings.env))


def secret_values(id: str) -> list[str]:
    """A command may have printed one where no name stands beside it."""
    entries = (variable.partition("=") for variable in _kept(id))
    return [value for name, _, value in entries if is_secret_entry(name, value)]


def _kept(id: str) -> list[str]:
    path = session_folder(id) / FILE
    return json.loads(path.read_bytes()) if path.exists() else []
