"""What a hosted agent gets of the user's own login and settings, and what it has to do without."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from tether_tui.config.agents import AgentSpec, Cloud, Recipe
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.models.payload import dig, parse_json
from tether_tui.sandbox.environment import is_withheld
from tether_tui.sandbox.profile import profile
from tether_tui.sandbox.toolchains import allowed_variables, program_files
from tether_tui.sandbox.visible import within
from tether_tui.workers.hosted.home import Contents, users_files
from tether_tui.workers.hosted.references import references_in
from tether_tui.workers.hosted.tokens import digests_in

_SETTINGS_ENDINGS = (".json", ".jsonc", ".toml")
_KEY_ENDINGS = ("_KEY", "_TOKEN")
_KEY_FIELDS = ("apiKey", "primaryApiKey")
_HOW_TO_LOG_IN = "Log in with the agent itself, and name its `login` files in an [agents.NAME] table."


class UserSetup:
    """`folder` is where the agent sees the project."""

    def __init__(self, spec: AgentSpec, settings: Settings, tree: Tree, folder: Path) -> None:
        self._name = spec.name
        self._session_settings = settings
        self._tree = tree
        self._folder = folder
        # With Tether's model the agent needs no login, and the user's settings could choose another.
        self._recipe = recipe = Recipe(spec.recipe.command) if spec.model else spec.recipe

        self._settings = _found(recipe.settings)
        self._parts = dict(self._parts_of_files())
        self._named = references_in(_settings_files(self._settings.values()), self._parts.values())

        switches = {name for name in recipe.clouds if os.environ.get(name) in ("1", "true")}
        self._clouds = [name for name in recipe.clouds if name in switches | self._named.switches]
        ways: list[Recipe | Cloud] = [recipe, *(recipe.clouds[name] for name in self._clouds)]
        logins = _found(path for way in ways for path in way.login)
        self._logins = {path: file for path, file in logins.items() if file.is_file()}

        patterns = [*self._clouds, *self._named.keys, *(name for way in ways for name in way.pass_env)]
        exported = [name for name in sorted(os.environ) if any(fnmatchcase(name, p) for p in patterns)]
        self.variables = {name: os.environ[name] for name in exported if os.environ[name]}
        self._subscription = self._find_subscription()
        self._held_back = self._keys_to_hold_back()
        for name in self._held_back:
            del self.variables[name]

    @property
    def contents(self) -> Contents:
        # Without mounts the agent's home is not where the user's is, and `~/bin/hook` has to lead somewhere.
        scripts = () if self._has_mounts else self._scripts()
        at_home = [script for script in scripts if script.is_relative_to(Path.home())]
        links = {str(script.relative_to(Path.home())): script for script in at_home}
        temporary = [*self._recipe.login, *self._recipe.parts, *self._recipe.temporary]
        return Contents(self._logins, self._settings, links, self._parts, temporary)

    @property
    def readable(self) -> tuple[Path, ...]:
        """What has to be visible where the user keeps it, since settings or variables give its path."""
        paths = [path for script in self._scripts() for path in program_files([str(script)])]
        paths += [Path(value) for name, value in self.variables.items() if _names_a_file(name, value)]
        certificates = (os.environ.get(name, "") for name in profile().network_variables)
        paths += [Path(path) for path in certificates if path.startswith(f"{Path.home()}/")]
        if not self._has_mounts:
            paths += self._settings.values()
        return tuple(paths)

    @property
    def reach(self) -> list[str]:
        copied = [f"~/{path}" for path in (*self._logins, *self._settings)]
        reach = [f"a copy of {', '.join(copied)}"] if copied else []
        reach += [f"part of ~/{path}" for path in self._parts]
        if scripts := self._scripts():
            reach.append(f"the scripts that its settings run ({name_some(list(map(_shown, scripts)), 6)})")
        return reach + [f"${name}" for name in self.variables]

    @property
    def may_use_key(self) -> bool:
        """A key is no stand-in for a subscription that has stopped working: it is paid for separately."""
        return bool(self._keys) and not self._subscription

    @property
    def lacks_login(self) -> bool:
        return bool(self._recipe.login) and not self.login

    @property
    def how_to_log_in(self) -> str:
        return self._keychain_remedy or self._recipe.log_in or _HOW_TO_LOG_IN

    @property
    def login(self) -> str:
        """Which login the agent will use. Empty if it has none that Tether knows of."""
        if self._clouds:
            return f"your cloud account, as {self._clouds[0]} asks."

        for name in self._recipe.overrides_login:
            if name in self._named.fields:
                return f"the {name} of its settings, which is billed by use."
            if name in self._keys:
                return f"${name}, which is billed by use, and not a subscription."

        found = [f"~/{path}" for path in self._logins if f"~/{path}" != self._subscription]
        found += [f"the key in ${name}" for name in self._keys]
        if not self._named.keys:
            found += [f"the {name} of its settings" for name in _KEY_FIELDS if name in self._named.fields]
        if self._subscription:
            found.insert(0, f"your subscription in {self._subscription}")
        if not found:
            return ""

        text = " or ".join(found) + (", as its settings choose." if len(found) > 1 else ".")
        for name in self._held_back:
            text += f" It does not get ${name}; to be billed by that key, pass --env {name}."
        return text

    @property
    def warnings(self) -> list[str]:
        return [*self._billing_warnings(), *self._missing()]

    def _billing_warnings(self) -> Iterator[str]:
        """On a Mac there may be a subscription in the Keychain, which Tether cannot see."""
        keys = self._replaces_subscription
        if keys and self._keychain_remedy and not self._subscription:
            yield f"${keys[0]} is billed even if you have a subscription. {self._keychain_remedy}"

    def _missing(self) -> Iterator[str]:
        settings = self._session_settings
        given = {*self.variables, *self._held_back}
        names = sorted(name for name in self._named.variables - given if is_withheld(name, settings))
        if names:
            listed = name_some([f"${name}" for name in names], 6)
            yield f"{self._name}'s settings name {listed}, which it does not get. Pass --env {names[0]}."

        shown = [*self._copies(), self._tree.project, *map(Path, settings.allow_path)]
        data = sorted(path for path in self._named.data if path.is_relative_to(Path.home()))
        hidden = [_shown(path) for path in data if not within(path, shown)]
        for name in self._recipe.project_settings:
            path = self._tree.project / name
            if (
                path.exists()
                and not (self._tree.root / name).exists()
                and str(path) not in settings.allow_path
            ):
                hidden.append(name)
        if hidden:
            remedy = f"To let it in, pass --allow-path {hidden[0]}."
            yield f"{self._name} is set up to use {name_some(hidden, 6)}, which it does not get. {remedy}"

    @property
    def _keychain_remedy(self) -> str:
        return self._recipe.log_in_on_mac if sys.platform == "darwin" else ""

    @property
    def _has_mounts(self) -> bool:
        return self._folder != self._tree.root

    @property
    def _keys(self) -> list[str]:
        """The variables that the agent gets which hold a key."""
        let_in = [name for name in allowed_variables(self._session_settings) if name in self._recipe.pass_env]
        names = dict.fromkeys([*self.variables, *let_in])
        return [name for name in names if name.endswith(_KEY_ENDINGS) and not _is_subscription_token(name)]

    @property
    def _replaces_subscription(self) -> list[str]:
        return [name for name in self._keys if name in self._recipe.overrides_login]

    def _find_subscription(self) -> str:
        tokens = [f"${name}" for name in self.variables if _is_subscription_token(name)]
        for path, file in self._logins.items():
            if os.access(file, os.R_OK) and _has_subscription(file.read_bytes()):
                tokens.append(f"~/{path}")
        return tokens[0] if tokens else ""

    def _keys_to_hold_back(self) -> list[str]:
        """A key is meant for the agent if its settings name it, or if it goes with another server."""
        if not self._subscription or any(name.endswith("_BASE_URL") for name in self.variables):
            return []
        asked_for = {*self._named.keys, *allowed_variables(self._session_settings)}
        return [name for name in self._replaces_subscription if name not in asked_for]

    def _copies(self) -> list[Path]:
        return [Path.home() / path for path in (*self._settings, *self._logins)]

    def _scripts(self) -> list[Path]:
        """Those that are neither copied with the settings, nor the project's, nor the system's."""
        shown = [*self._copies(), self._tree.project]
        others = (script for script in self._named.scripts if not within(script, shown))
        return sorted(script for script in others if program_files([str(script)]))

    def _parts_of_files(self) -> Iterator[tuple[str, str]]:
        for pattern, keys in self._recipe.parts.items():
            for path, file in users_files(pattern).items():
                whole = parse_json(file.read_bytes()) if os.access(file, os.R_OK) else None
                part = {key: dig(whole, key) for key in keys if dig(whole, key)}
                if "projects" in part:
                    own = dig(part.pop("projects"), str(self._tree.project))
                    part |= {"projects": {str(self._folder): own}} if own else {}
                if part:
                    yield path, json.dumps(part)


def _found(patterns: Iterable[str]) -> dict[str, Path]:
    return {path: file for pattern in patterns for path, file in users_files(pattern).items()}


def _settings_files(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        files = place.glob("*") if place.is_dir() else [place]
        yield from (file for file in files if file.suffix in _SETTINGS_ENDINGS and file.is_file())


def _is_subscription_token(name: str) -> bool:
    return name.endswith("_OAUTH_TOKEN")


def _has_subscription(data: bytes) -> bool:
    """Claude keeps the tokens of MCP servers in the same file."""
    login = parse_json(data)
    accounts = {key: value for key, value in login.items() if "mcp" not in key} if type(login) is dict else {}
    return bool(digests_in(accounts))


def _names_a_file(name: str, value: str) -> bool:
    return name.endswith(("_FILE", "_CREDENTIALS")) and os.path.isabs(value) and os.path.isfile(value)


def _shown(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
