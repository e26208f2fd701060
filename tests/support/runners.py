"""Projects for the real test runners that `.ci/run` installs."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.gates import gate_for

INSTALLED = Path(__file__).parents[2] / ".ci/node"


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def node_gate(folder, files, command, packages="newer", **options):
    """A gate on a project whose node_modules has one of the sets of packages in `.ci/node`."""
    installed = INSTALLED / packages / "node_modules"
    if not installed.is_dir():
        pytest.skip("Run .ci/install first")
    modules = folder / "project/node_modules"
    modules.mkdir(parents=True)
    for package in installed.iterdir():
        (modules / package.name).symlink_to(package)
    return gate_for(
        folder, {".gitignore": "node_modules\n", "package.json": "{}", **files}, command, **options
    )


def go_gate(folder, files, command, **options):
    """With the user's build cache, or each small project would compile the standard library again."""
    cache = subprocess.run(
        ["go", "env", "GOCACHE"], capture_output=True, text=True, check=True
    ).stdout.strip()
    return gate_for(folder, files, f"export GOCACHE={shlex.quote(cache)}; {command}", **options)
