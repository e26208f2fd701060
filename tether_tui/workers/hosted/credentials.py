"""Which of the user's login files and variables a hosted agent gets, and so who pays for its work."""

import os
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from tether_tui.config.agents import Cloud, Recipe
from tether_tui.models.payload import parse_json
from tether_tui.workers.hosted.home import users_files
from tether_tui.workers.hosted.references import References
from tether_tui.workers.hosted.tokens import digests_in

_KEY_ENDINGS = ("_KEY", "_TOKEN")
_KEY_FIELDS = ("apiKey", "primaryApiKey")
_SUBSCRIPTION_ENDING = "_OAUTH_TOKEN"
_HOW_TO_LOG_IN = "Log in with the agent itself, and name its `login` files in an [agents.NAME] table."


class Credentials:
    """`named` is what the agent's settings refer to, and `let_in` are the variables of `--env`."""

    def __init__(self, recipe: Recipe, named: References, let_in: list[str]) -> None:
        self._recipe = recipe
        self._named = named
        self._let_in = let_in

        switches = named.switches | {name for name in recipe.clouds if os.environ.get(name) in ("1", "true")}
        self._clouds = [name for name in recipe.clouds if name in switches]
        sources: list[Recipe | Cloud] = [recipe, *(recipe.clouds[name] for name in self._clouds)]
        self.files = users_files(path for source in sources for path in source.login)

        patterns = [*self._clouds, *named.keys, *(name for source in sources for name in source.pass_env)]
        self.variables = {
            name: value
            for name, value in sorted(os.environ.items())
            if value and any(fnmatchcase(name, pattern) for pattern in patterns)
        }

        self._subscription = self._find_subscription()
        self.held_back = self._keys_to_hold_back()
        for name in self.held_back:
            del self.variables[name]

    @property
    def may_use_key(self) -> bool:
        """A key is no stand-in for a subscription that has stopped working: it is paid for separately."""
        return bool(self._keys) and not self._subscription

    @property
    def are_missing(self) -> bool:
        return bool(self._recipe.login) and not self.describe()

    @property
    def how_to_log_in(self) -> str:
        return self._keychain_remedy or self._recipe.log_in or _HOW_TO_LOG_IN

    @property
    def billing_warning(self) -> str:
        """On a Mac there may be a subscription in the Keychain, which Tether cannot see."""
        keys = self._overriding_keys
        if keys and self._keychain_remedy and not self._subscription:
            return f"${keys[0]} is billed even if you have a subscription. {self._keychain_remedy}"
        return ""

    def describe(self) -> str:
        """Which login the agent will use. Empty if it has none that Tether knows of."""
        if self._clouds:
            return f"your cloud account, as {self._clouds[0]} asks."

        for name in self._recipe.overrides_login:
            if name in self._named.fields:
                return f"the {name} of its settings, which is billed by use."
            if name in self._keys:
                return f"${name}, which is billed by use, and not a subscription."

        found = [f"your subscription in {self._subscription}"] if self._subscription else []
        found += [f"~/{path}" for path in self.files if f"~/{path}" != self._subscription]
        found += [f"the key in ${name}" for name in self._keys]
        if not self._named.keys:
            found += [f"the {name} of its settings" for name in _KEY_FIELDS if name in self._named.fields]
        if not found:
            return ""

        text = " or ".join(found) + (", as its settings choose." if len(found) > 1 else ".")
        for name in self.held_back:
            text += f" It does not get ${name}; to be billed by that key, pass --env {name}."
        return text

    @property
    def _keychain_remedy(self) -> str:
        return self._recipe.log_in_on_mac if sys.platform == "darwin" else ""

    @property
    def _keys(self) -> list[str]:
        """The variables that the agent gets which hold a key."""
        let_in = [name for name in self._let_in if name in self._recipe.pass_env]
        secrets = (name for name in dict.fromkeys([*self.variables, *let_in]) if name.endswith(_KEY_ENDINGS))
        return [name for name in secrets if not name.endswith(_SUBSCRIPTION_ENDING)]

    @property
    def _overriding_keys(self) -> list[str]:
        return [name for name in self._keys if name in self._recipe.overrides_login]

    def _find_subscription(self) -> str:
        places = [f"${name}" for name in self.variables if name.endswith(_SUBSCRIPTION_ENDING)]
        places += [f"~/{path}" for path, file in self.files.items() if _holds_subscription(file)]
        return places[0] if places else ""

    def _keys_to_hold_back(self) -> list[str]:
        """A key is meant for the agent if its settings name it, or if it goes with another server."""
        addresses = (name for name in self._recipe.pass_env if name.endswith("_BASE_URL"))
        uses_gateway = any(name in self.variables or name in self._named.fields for name in addresses)
        if uses_gateway or not self._subscription:
            return []
        return [name for name in self._overriding_keys if name not in (*self._named.keys, *self._let_in)]


def _holds_subscription(file: Path) -> bool:
    login = parse_json(file.read_bytes()) if file.is_file() and os.access(file, os.R_OK) else None
    if not isinstance(login, dict):
        return False
    # Claude keeps the tokens of MCP servers in the same file.
    return bool(digests_in({key: value for key, value in login.items() if "mcp" not in key}))
