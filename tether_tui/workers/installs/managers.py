"""Which package manager a requirement belongs to. A lock file says so, in its folder or one above."""

import posixpath
import shlex
import shutil
from collections.abc import Iterable
from dataclasses import dataclass

from tether_tui.workspace.nofollow import parents
from tether_tui.workspace.requirements import Ecosystem, Requirement
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class Manager:
    name: str
    ecosystem: Ecosystem
    lock_file: str
    command: str
    """What the user runs to bring their own environment up to date."""


PIP = Manager("pip", "python", "", "pip install")
NPM = Manager("npm", "node", "package-lock.json", "npm install")
GO = Manager("go", "go", "go.sum", "go mod download")
CARGO = Manager("cargo", "cargo", "Cargo.lock", "cargo fetch")
MANAGERS = (
    Manager("uv", "python", "uv.lock", "uv sync"),
    Manager("poetry", "python", "poetry.lock", "poetry install"),
    Manager("pdm", "python", "pdm.lock", "pdm install"),
    Manager("pnpm", "node", "pnpm-lock.yaml", "pnpm install"),
    Manager("yarn", "node", "yarn.lock", "yarn install"),
    Manager("bun", "node", "bun.lock", "bun install"),
    NPM,
    GO,
    CARGO,
)
_WITHOUT_LOCK_FILE = {"python": PIP, "node": NPM, "go": GO, "cargo": CARGO}


@dataclass(frozen=True)
class Group:
    """What one run of one package manager installs."""

    manager: Manager
    folder: str
    """Where it runs. It starts with `..` if the lock file is outside the project."""
    requirements: tuple[Requirement, ...]

    @property
    def lock_file(self) -> str:
        return posixpath.join(self.folder, self.manager.lock_file) if self.manager.lock_file else ""

    @property
    def command(self) -> str:
        if self.manager is PIP:
            return f"pip install {shlex.join(each.wanted or each.text for each in self.requirements)}"
        return (
            f"cd {shlex.quote(self.folder)} && {self.manager.command}"
            if self.folder
            else self.manager.command
        )


def grouped(workspace: Workspace, requirements: Iterable[Requirement]) -> list[Group]:
    groups: dict[tuple[Manager, str], list[Requirement]] = {}
    for requirement in sorted(requirements):
        manager, folder = _manager_of(workspace, requirement)
        if _is_missing(workspace, manager):
            manager, folder = PIP, posixpath.dirname(requirement.manifest)
        groups.setdefault((manager, folder), []).append(requirement)
    return [Group(manager, folder, tuple(members)) for (manager, folder), members in groups.items()]


def unlocked(workspace: Workspace, requirements: Iterable[Requirement]) -> list[Manager]:
    """The managers whose lock files cannot be updated, because pip has to stand in for them."""
    managers = {_manager_of(workspace, requirement)[0] for requirement in requirements}
    return [manager for manager in MANAGERS if manager in managers and _is_missing(workspace, manager)]


def _is_missing(workspace: Workspace, manager: Manager) -> bool:
    """Many people use pip on a project whose maintainers lock it with another tool."""
    if manager.ecosystem != "python" or manager is PIP:
        return False
    return not (shutil.which(manager.name) or any(workspace.project.glob(f"*venv/bin/{manager.name}")))


def _manager_of(workspace: Workspace, requirement: Requirement) -> tuple[Manager, str]:
    usual = _WITHOUT_LOCK_FILE[requirement.ecosystem]
    own_folder = posixpath.dirname(requirement.manifest)
    if usual is GO or requirement.manifest.endswith((".txt", ".in")):
        return usual, own_folder

    folders = [*parents(requirement.manifest), ""]
    if repository := workspace.originals.manifest.repository:
        depth = len(workspace.project.relative_to(repository).parts)
        folders += ["/".join([".."] * count) for count in range(1, depth + 1)]
    for folder in folders:
        for manager in MANAGERS:
            is_locked = (workspace.project / folder / manager.lock_file).is_file()
            if manager.ecosystem == requirement.ecosystem and is_locked:
                return manager, folder
    return usual, own_folder
