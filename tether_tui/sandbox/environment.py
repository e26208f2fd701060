"""The environment and the shell that a command starts with."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path

from tether_tui.core.files import Layer
from tether_tui.core.settings import Settings
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.profile import Limits, bundled_text, profile
from tether_tui.sandbox.toolchains import allowed_variables, toolchain_homes, virtualenv

_FIXED = {
    # Python trusts a .pyc whose source has the same size and the same second, as a quick edit often has.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    # Every system knows this one. Under `dumb`, Node's readline ignores keys, and tests of prompts fail.
    "TERM": "xterm",
    "PAGER": "cat",
}
_OF_THE_SHELL = ("HOME", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "SHELL", "_")
_OFFLINE = {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true", "PIP_RETRIES": "0"}


def home_inside() -> Path:
    """Where an isolated command finds its home folder."""
    return Path.home() if len(Path.home().parts) > 1 else Path("/home/tether")


def _is_inherited(name: str, *, network: bool) -> bool:
    """Only what the profile names is inherited, so no key or token is."""
    patterns = profile().variables + (profile().network_variables if network else ())
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def is_withheld(name: str, settings: Settings) -> bool:
    """Whether commands lack the user's variable of this name, and could be given it with `--env`."""
    named = {variable.partition("=")[0] for variable in settings.env}
    named |= {*_FIXED, *_OF_THE_SHELL, *(toolchain.variable for toolchain in profile().toolchains)}
    return not (name in named or name.startswith("TETHER_") or _is_inherited(name, network=settings.network))


def environment(
    command: Command, settings: Settings, own: Mapping[str, str], *, network: bool
) -> dict[str, str]:
    """`own` are the backend's variables, such as HOME."""
    tree = command.tree
    env = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    env |= {name: value for name, value in os.environ.items() if _is_inherited(name, network=network)}
    env |= {toolchain.variable: str(folder) for toolchain, folder in toolchain_homes() if toolchain.variable}
    env |= _FIXED | dict(own) | ({} if network else _OFFLINE)
    if ((tree.repository or tree.project) / ".venv").is_dir() or ".venv" in tree.borrowed:
        # Otherwise `uv run` reinstalls the project into the user's environment.
        env["UV_NO_SYNC"] = "1"
    if (tree.project / "package.json").exists():
        # Otherwise vitest and react-scripts watch for changes and never exit.
        env["CI"] = "true"
    env |= allowed_variables(settings)
    if active := virtualenv(tree, settings):
        env["VIRTUAL_ENV"] = str(active)
        if str(active / "bin") not in env["PATH"].split(os.pathsep):
            env["PATH"] = f"{active / 'bin'}{os.pathsep}{env['PATH']}"
    if tree.layer:
        env |= _layer_variables(tree.layer, env)
    env |= command.env
    if python_path := [*map(str, command.python_path), *filter(None, [env.get("PYTHONPATH")])]:
        env["PYTHONPATH"] = os.pathsep.join(python_path)
    return env


def _layer_variables(layer: Layer, env: Mapping[str, str]) -> dict[str, str]:
    variables = {name: str(folder) for name, folder in layer.caches.items() if folder.is_dir()}
    if layer.python.is_dir():
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [env.get("PYTHONPATH"), str(layer.python)]))
        variables["PATH"] = os.pathsep.join([env["PATH"], str(layer.python / "bin")])
    return variables


def launcher(script: str, limits: Limits, *, tasks: int | None = None) -> list[str]:
    """The arguments that run `script` under resource limits."""
    blocks = limits.file_size // 512
    # No argument can hold a NUL, and a shell would drop it anyway.
    script = script.replace("\0", "").encode("utf-8", "replace").decode()
    return ["/bin/sh", "-c", bundled_text("launch.sh"), "sh", str(blocks), str(tasks or ""), script]
