"""The environment and the shell that a command starts with."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from tether_tui.sandbox.base import Command
from tether_tui.sandbox.profile import Limits, bundled_text, profile
from tether_tui.sandbox.toolchains import toolchain_homes

_FIXED = {
    # Python trusts a .pyc whose source has the same size and the same second, as a quick edit often has.
    "PYTHONDONTWRITEBYTECODE": "1",
    "PYTHONUNBUFFERED": "1",
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
}
_OFFLINE = {"UV_OFFLINE": "1", "CARGO_NET_OFFLINE": "true", "PIP_RETRIES": "0"}


def home_inside() -> Path:
    """Where an isolated command finds its home folder."""
    return Path.home() if len(Path.home().parts) > 1 else Path("/tmp")


def environment(command: Command, *, home: Path, tmp: Path) -> dict[str, str]:
    """Only what the profile names is inherited, so no key or token is."""
    patterns = profile().variables + (profile().network_variables if command.network else ())
    env = {"PATH": os.defpath, "LANG": "C.UTF-8"}
    env |= {name: value for name, value in os.environ.items() if any(fnmatchcase(name, p) for p in patterns)}
    env |= {toolchain.variable: str(folder) for toolchain, folder in toolchain_homes()}
    env |= _FIXED | {"HOME": str(home), "TMPDIR": str(tmp)} | ({} if command.network else _OFFLINE)
    tree = command.tree
    if ((tree.repository or tree.project) / ".venv").is_dir() or ".venv" in tree.borrowed:
        # Otherwise `uv run` reinstalls the project into the user's environment.
        env["UV_NO_SYNC"] = "1"
    env |= command.env
    if python_path := [*map(str, command.python_path), *filter(None, [env.get("PYTHONPATH")])]:
        env["PYTHONPATH"] = os.pathsep.join(python_path)
    return env


def launcher(script: str, limits: Limits, *, tasks: int | None = None) -> list[str]:
    """The arguments that run `script` under resource limits."""
    blocks = limits.file_size // 512
    # No argument can hold a NUL, and a shell would drop it anyway.
    script = script.replace("\0", "").encode("utf-8", "replace").decode()
    return ["/bin/sh", "-c", bundled_text("launch.sh"), "sh", str(blocks), str(tasks or ""), script]
