"""Tell a dependency that is not installed from a module that the fix has yet to write."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import filter as matching
from pathlib import Path

from tether_tui.core.access import Access
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.judge.run.environment_variables import Need, Symptom
from tether_tui.judge.sources import Sources
from tether_tui.sandbox.toolchains import toolchain_homes, virtualenv

_PYTHON = re.compile(r"""No module named ['"]?(\w+)(?![\w.])""")
_NODE = re.compile(
    r"""(?:Cannot find (?:module|package)|Failed to (?:resolve import|load url)) """
    r"""['"]?((?:@[\w.-]+/)?\w[\w.-]*)"""
)


def missing_packages(sources: Sources, symptoms: Sequence[Symptom], settings: Settings) -> Iterator[Need]:
    text, project = "\n".join(symptom.text for symptom in symptoms), sources.workspace.project
    tree = Tree(project, project, tuple(sources.workspace.originals.borrowed))
    for module in dict.fromkeys(_PYTHON.findall(text)):
        if any(module in (*Path(path).parts[:-1], Path(path).stem) for path in sources.paths):
            continue
        others = (folder for folder in _virtualenvs(tree) if folder != virtualenv(tree, settings))
        if found := next((folder for folder in others if _has_module(folder, module)), None):
            cause = f"The tests import {module}, which is in the virtualenv {found}, and that is not active."
            yield Need(cause, Access(env=(f"VIRTUAL_ENV={found}",)))
            return
        if _normal(module) in _python_dependencies(sources):
            remedy = "Install the project's dependencies, or activate the virtualenv that has them."
            yield Need(
                f"The project depends on {module}, and the gate's Python does not have it.", remedy=remedy
            )
            return
    for package in dict.fromkeys(_NODE.findall(text)):
        is_installed = any(
            (folder / "node_modules" / package).exists() for folder in (project, *project.parents)
        )
        if not is_installed and package in _node_dependencies(sources):
            remedy = "Install the project's dependencies with its package manager."
            yield Need(f"The project depends on {package}, which is not in node_modules.", remedy=remedy)
            return


def _virtualenvs(tree: Tree) -> list[Path]:
    """Those in the project, nearest first, and those that Poetry and Pipenv have named after it."""
    folders = [
        tree.project / path for path in sorted(tree.borrowed, key=lambda path: (path.count("/"), path))
    ]
    for toolchain, home in toolchain_homes():
        if toolchain.variable in ("POETRY_VIRTUALENVS_PATH", "WORKON_HOME"):
            name = _normal(tree.project.name)
            folders += sorted(
                path for path in home.iterdir() if f"{_normal(path.name)}_".startswith(f"{name}_")
            )
    return [folder for folder in folders if (folder / "pyvenv.cfg").is_file()]


def _has_module(environment: Path, module: str) -> bool:
    packages = f"lib/python*/site-packages/{module}"
    return any(environment.glob(packages)) or any(environment.glob(f"{packages}.*"))


def _python_dependencies(sources: Sources) -> set[str]:
    """Optional extras are left out: failing without one may be the very bug."""
    files = matching(sources.paths, "requirements*.txt")
    lines: list[object] = [line for path in files for line in sources.text(path).splitlines()]
    with suppress(ValueError, AttributeError, TypeError):
        document = tomllib.loads(sources.text("pyproject.toml").removeprefix("\ufeff"))
        project, poetry = document.get("project", {}), document.get("tool", {}).get("poetry", {})
        groups = project.get("optional-dependencies", {}) | document.get("dependency-groups", {})
        lines += [*project.get("dependencies", ()), *poetry.get("dependencies", ())]
        lines += [line for group in ("dev", "test", "tests", "testing") for line in groups.get(group, ())]
    names = (re.match(r"\W?([\w.-]+)", line) for line in lines if isinstance(line, str) and line[:1] != "#")
    # PyYAML is imported as `yaml`, python-dotenv as `dotenv`, and psycopg2-binary as `psycopg2`.
    found = {_normal(name[1]) for name in names if name}
    return found | {re.sub(r"^(?:python_|py)|_(?:python|binary)$", "", name) for name in found}


def _node_dependencies(sources: Sources) -> set[str]:
    with suppress(ValueError, AttributeError, TypeError):
        manifest = json.loads(sources.text("package.json").removeprefix("\ufeff"))
        return {*manifest.get("dependencies", ()), *manifest.get("devDependencies", ())}
    return set()


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
