"""The values of `hook install --env NAME=VALUE`. The project's shared settings get only the names."""

import json
import os
from hashlib import sha256
from pathlib import Path
from typing import Any

from tether_tui.config.files import write_atomically
from tether_tui.config.folders import private_folder

Flags = dict[str, Any]


def without_values(project: Path, agent: str, flags: Flags) -> Flags:
    """Keep the values in the state folder, and give the flags that may be written to the project."""
    variables = flags.get("env", ())
    kept = {variable.partition("=")[0]: variable for variable in variables if variable.partition("=")[2]}
    if not kept:
        forget(project, agent)
        return flags

    write_atomically(_file(project, agent), json.dumps(kept).encode())
    names = {variable: variable.partition("=")[0] for variable in variables if variable.partition("=")[2]}
    return flags | {"env": tuple(names.get(variable, variable) for variable in variables)}


def with_values(folder: Path, agent: str, flags: Flags) -> Flags:
    """`folder` is where the agent is, which may be inside the project."""
    for project in (folder, *folder.parents) if flags.get("env") else ():
        if (file := _file(project, agent)).exists():
            kept = json.loads(file.read_bytes())
            return flags | {"env": tuple(kept.get(name, name) for name in flags["env"])}

    return flags


def forget(project: Path, agent: str) -> None:
    _file(project, agent).unlink(missing_ok=True)


def _file(project: Path, agent: str) -> Path:
    name = sha256(os.fsencode(f"{agent} {project.resolve()}")).hexdigest()[:24]
    return private_folder("hook-variables") / f"{name}.json"
