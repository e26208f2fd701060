"""What a hosted agent gets of the user's own login and settings, and what it has to do without."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tether_tui.config.agents import AgentSpec, Recipe
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.text import name_some
from tether_tui.models.payload import dig, parse_json
from tether_tui.sandbox.environment import is_withheld
from tether_tui.sandbox.profile import profile
from tether_tui.sandbox.toolchains import allowed_variables, program_files
from tether_tui.sandbox.visible import within
from tether_tui.workers.hosted.credentials import Credentials
from tether_tui.workers.hosted.home import Contents, users_files
from tether_tui.workers.hosted.references import references_in, spell_out

_SETTINGS_ENDINGS = (".json", ".jsonc", ".toml")


class UserSetup:
    """`folder` is where the agent sees the project."""

    def __init__(self, spec: AgentSpec, settings: Settings, tree: Tree, folder: Path) -> None:
        self._name = spec.name
        self._session_settings = settings
        self._tree = tree
        self._folder = folder
        # With Tether's model the agent needs no login, and the user's settings could choose another.
        self._recipe = recipe = Recipe(spec.recipe.command) if spec.model else spec.recipe

        self._settings = users_files(recipe.settings)
        self._parts = dict(self._parts_of_files())
        self._named = references_in(_settings_files(self._settings.values()), self._parts.values())
        self.credentials = Credentials(recipe, self._named, list(allowed_variables(settings)))
        self.login = self.credentials.describe()

    @property
    def contents(self) -> Contents:
        # Without mounts the agent's home is not where the user's is, and `~/bin/hook` has to lead somewhere.
        scripts = () if self._has_mounts else self._scripts()
        at_home = [script for script in scripts if script.is_relative_to(Path.home())]
        links = {str(script.relative_to(Path.home())): script for script in at_home}

        logins = {path: file for path, file in self.credentials.files.items() if file.is_file()}
        folders = {path: file for path, file in self.credentials.files.items() if file.is_dir()}
        temporary = [*self._recipe.login, *self._recipe.parts, *self._recipe.temporary]
        written = self._parts | dict(self._with_folders_spelled_out())
        return Contents(logins, self._settings | folders, links, written, temporary)

    @property
    def readable(self) -> tuple[Path, ...]:
        """What has to be visible where the user keeps it, since settings or variables give its path."""
        paths = [path for script in self._scripts() for path in program_files([str(script)])]
        variables = self.credentials.variables
        paths += [Path(value) for name, value in variables.items() if _names_a_file(name, value)]
        certificates = (os.environ.get(name, "") for name in profile().network_variables)
        paths += [Path(path) for path in certificates if path.startswith(f"{Path.home()}/")]
        if not self._has_mounts:
            paths += self._settings.values()
        return tuple(paths)

    @property
    def reach(self) -> list[str]:
        copied = [f"~/{path}" for path in (*self.credentials.files, *self._settings)]
        reach = [f"a copy of {', '.join(copied)}"] if copied else []
        reach += [f"part of ~/{path}" for path in self._parts]
        if scripts := self._scripts():
            reach.append(f"the scripts that its settings run ({name_some(list(map(_shown, scripts)), 6)})")
        return reach + [f"${name}" for name in self.credentials.variables]

    @property
    def warnings(self) -> list[str]:
        warnings = [self.credentials.billing_warning]
        if names := self._missing_variables():
            warnings.append(self._lacks([f"${name}" for name in names], f"--env {names[0]}"))
        if paths := self._missing_paths():
            warnings.append(self._lacks(paths, f"--allow-path {paths[0]}"))
        return list(filter(None, warnings))

    def _lacks(self, names: list[str], option: str) -> str:
        return f"{self._name} is set up to use {name_some(names, 6)}, which it does not get. Pass {option}."

    def _missing_variables(self) -> list[str]:
        accounted_for = {*self.credentials.variables, *self.credentials.held_back, *self._named.folders}
        names = sorted(self._named.variables - accounted_for)
        return [name for name in names if is_withheld(name, self._session_settings)]

    def _missing_paths(self) -> list[str]:
        project = self._tree.project
        allowed = [Path(path) for path in self._session_settings.allow_path]
        data = sorted(path for path in self._named.data if path.is_relative_to(Path.home()))
        missing = [_shown(path) for path in data if not within(path, [*self._copies(), project, *allowed])]

        for name in self._recipe.project_settings:
            is_private = (project / name).exists() and not (self._tree.root / name).exists()
            if is_private and not within(project / name, allowed):
                missing.append(name)
        return missing

    @property
    def _has_mounts(self) -> bool:
        return self._folder != self._tree.root

    def _copies(self) -> list[Path]:
        return [Path.home() / path for path in (*self._settings, *self.credentials.files)]

    def _scripts(self) -> list[Path]:
        """Those that are neither copied with the settings, nor the project's, nor the system's."""
        shown = [*self._copies(), self._tree.project]
        others = (script for script in self._named.scripts if not within(script, shown))
        return sorted(script for script in others if program_files([str(script)]))

    def _with_folders_spelled_out(self) -> Iterator[tuple[str, str]]:
        """A hook such as `$DOTFILES/guard.sh` has to be found by an agent that lacks the variable."""
        for path, file in self._settings.items():
            if self._named.folders and file.suffix in _SETTINGS_ENDINGS and file.is_file():
                text = file.read_text(encoding="utf-8", errors="replace")
                yield path, spell_out(text, self._named.folders)

    def _parts_of_files(self) -> Iterator[tuple[str, str]]:
        for pattern, keys in self._recipe.parts.items():
            for path, file in users_files([pattern]).items():
                whole = parse_json(file.read_bytes()) if os.access(file, os.R_OK) else None
                part = {key: dig(whole, key) for key in keys if dig(whole, key)}
                if "projects" in part:
                    own = dig(part.pop("projects"), str(self._tree.project))
                    part |= {"projects": {str(self._folder): own}} if own else {}
                if part:
                    yield path, json.dumps(part)


def _settings_files(places: Iterable[Path]) -> Iterator[Path]:
    for place in places:
        files = place.glob("*") if place.is_dir() else [place]
        yield from (file for file in files if file.suffix in _SETTINGS_ENDINGS and file.is_file())


def _names_a_file(name: str, value: str) -> bool:
    return name.endswith(("_FILE", "_CREDENTIALS")) and os.path.isabs(value) and os.path.isfile(value)


def _shown(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)
