"""From the value of `--agent` to the program that it names."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import msgspec

from tether_tui.config.files import plain_keys, read_toml
from tether_tui.config.user import config_path, load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Settings

HOSTED_VARIABLE = "TETHER_HOSTED"
"""Set for a hosted agent, so that `tether hook` in its settings does nothing."""
_PRESETS = Path(__file__).with_name("agents.toml")
_PROTOCOLS = ("acp", "cli")


class ModelSetup(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to point an agent at a model. The values may hold {url}, {key}, {model}, {window} and {reply}."""

    env: dict[str, str] = {}
    files: dict[str, str] = {}


class Cloud(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What an agent also needs when it reaches its model through a cloud account."""

    login: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A preset, or an `[agents.NAME]` table. Paths are relative to the home folder."""

    command: str | tuple[str, ...]
    protocol: Literal["acp", "cli"] = "acp"
    also_runs: tuple[str, ...] = ()
    """Programs that the command starts, such as the agent behind an adapter."""
    install: str = ""
    node: int = 0
    """The oldest major version of Node that its current release runs on."""
    log_in: str = ""
    log_in_on_mac: str = ""
    login: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    parts: dict[str, tuple[str, ...]] = {}
    """JSON files of which only these keys are copied. Of `projects`, only this project's entry is."""
    project_settings: tuple[str, ...] = ()
    """Personal settings in the project. Git ignores them, so the private copy lacks them."""
    temporary: tuple[str, ...] = ()
    """Other places in which it keeps copies of its settings or variables. They are removed with those."""
    pass_env: tuple[str, ...] = ()
    overrides_login: tuple[str, ...] = ()
    """Variables, and fields of its settings, whose key the agent may prefer to a subscription."""
    clouds: dict[str, Cloud] = {}
    """Each under the variable that switches it on."""
    env: dict[str, str] = {}
    asks: bool = True
    """It sends permission requests."""
    mode: str = ""
    """The ACP session mode in which it does so."""
    isolated_mode: str = ""
    """The mode to use instead when Tether's sandbox isolates it."""
    usage: Literal["turn", "session", "none"] = "turn"
    """What the token counts in its answer to a prompt cover."""
    model: ModelSetup | None = None


@dataclass(frozen=True)
class AgentSpec:
    text: str
    """As the user typed it."""
    name: str
    argv: tuple[str, ...]
    recipe: Recipe
    model: str = ""
    """The Tether model of `NAME=MODEL`."""

    @property
    def missing_programs(self) -> list[str]:
        return [name for name in (self.argv[0], *self.recipe.also_runs) if not shutil.which(name)]

    @property
    def how_to_install(self) -> str:
        if not self.recipe.install:
            return "Install it, or correct the agent's command."
        node = f", on Node {self.recipe.node} or newer" if self.recipe.node else ""
        return f"Install it with `{self.recipe.install}`{node}."

    @property
    def cannot_ask(self) -> str:
        """Why approvals do not work with this agent, if they do not."""
        if self.recipe.protocol == "cli":
            return "A cli: agent does not report its calls, so there is nothing to approve."
        return "" if self.recipe.asks else f"{self.name} never asks for permission."


def find_agent(spec: str) -> AgentSpec:
    """`spec` is NAME, NAME=MODEL, acp:COMMAND or cli:COMMAND. The program need not be installed."""
    spec = spec.strip()
    if _split_protocol(spec)[0]:
        recipe = _recipe({"command": spec}, "--agent")
        argv = _argv(recipe, "--agent")
        return AgentSpec(spec, os.path.basename(argv[0]), argv, recipe)
    name, equals, model = (part.strip() for part in spec.partition("="))
    tables, name = _tables(), name.lower()
    if name not in tables:
        raise TetherError(
            f"There is no agent called {name!r}.",
            f"Choose from {', '.join(sorted(tables))}; or give its command, as in --agent 'acp:COMMAND'.",
        )
    source = f"[agents.{name}] in {config_path()}"
    recipe = _recipe(tables[name], source)
    if equals and not model:
        raise TetherError(f"{spec!r} names no model.", f"Write it as {name}=ollama/qwen3.5:9b.")
    if model and recipe.model is None:
        raise TetherError(
            f"Tether does not know how to point {name} at another model.",
            f"Use --agent {name} with its own model, or add [agents.{name}.model] to {config_path()}.",
        )
    return AgentSpec(spec, name, _argv(recipe, source), recipe, model)


def check_agent(settings: Settings) -> AgentSpec:
    """The agent of `settings`, if it can work with them."""
    spec = find_agent(settings.agent or "")
    if settings.approve and spec.cannot_ask:
        raise TetherError(f"--approve cannot work. {spec.cannot_ask}", "Pass --no-approve.")
    return spec


def installed_agents() -> list[str]:
    """The presets and the user's own agents whose programs are on this machine."""
    return [name for name in sorted(_tables()) if not find_agent(name).missing_programs]


def _tables() -> dict[str, dict[str, Any]]:
    """A user's table with the name of a preset replaces only the keys that it has."""
    tables = read_toml(_PRESETS)
    for name, table in load_config().agents.items():
        own = plain_keys(table) if isinstance(table, dict) else {"command": table}
        tables[name.lower()] = tables.get(name.lower(), {}) | own
    return tables


def _split_protocol(command: str) -> tuple[str, str]:
    prefix, colon, rest = command.strip().partition(":")
    return (prefix.lower(), rest) if colon and prefix.lower() in _PROTOCOLS else ("", command)


def _recipe(table: dict[str, Any], source: str) -> Recipe:
    if isinstance(table.get("command"), str):
        protocol, command = _split_protocol(table["command"])
        table = table | {"command": command} | ({"protocol": protocol} if protocol else {})
    try:
        recipe = msgspec.convert(table, Recipe)
    except msgspec.ValidationError as error:
        keys = ", ".join(Recipe.__struct_fields__)
        raise TetherError(f"{source} is not valid: {error}.", f"Its keys are {keys}.") from error

    clouds = {name: Cloud(_all_in_home(c.login, source), c.pass_env) for name, c in recipe.clouds.items()}
    return msgspec.structs.replace(
        recipe,
        login=_all_in_home(recipe.login, source),
        settings=_all_in_home(recipe.settings, source),
        temporary=_all_in_home(recipe.temporary, source),
        parts={_in_home(path, source): keys for path, keys in recipe.parts.items()},
        clouds=clouds,
    )


def _all_in_home(paths: tuple[str, ...], source: str) -> tuple[str, ...]:
    return tuple(_in_home(path, source) for path in paths)


def _in_home(path: str, source: str) -> str:
    relative = PurePosixPath(path.removeprefix("~/").removeprefix(f"{Path.home()}/"))
    if relative.is_absolute() or not relative.parts or ".." in relative.parts:
        raise TetherError(
            f"{source} names {path!r}, which is not inside the home folder.",
            "Write it as .myagent/auth.json, or show it to the agent with --allow-path.",
        )
    return str(relative)


def _argv(recipe: Recipe, source: str) -> tuple[str, ...]:
    try:
        words = shlex.split(recipe.command) if isinstance(recipe.command, str) else recipe.command
    except ValueError as error:
        raise TetherError(f"The command of {source} cannot be read: {error}.", "Check its quotes.") from error
    if not words or not words[0]:
        raise TetherError(f"{source} names no command.", "Write it as in 'acp:opencode acp'.")
    program, *arguments = map(os.path.expanduser, words)
    return (os.path.abspath(program) if "/" in program else program, *arguments)
