"""A task folder: a project in `repo/`, and a `task.json` that says how to test it."""

import difflib
import json
import math
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from tether_tui.config.files import plain_keys, read_text
from tether_tui.config.resolve import resolve_settings
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings

DEFAULT_PROMPT = "The tests fail. Find the bug and fix it."
DEFAULT_TEST_COMMAND = "-m pytest -q"
_SHAPES = {
    "task_id": "text in quotes",
    "test_command": "text in quotes, or a list of words",
    "expected_failures": "a list of test names",
    "prompt": "text in quotes",
    "gate_timeout": "a number of seconds above 0",
    "write_test": "true or false",
    "dependencies_from": "the path of a folder, in quotes",
    "needs_tools": 'names and commands, as in {"Go": "go version"}',
}


class _Description(msgspec.Struct):
    """`task.json`, as people write it."""

    task_id: str | int = ""
    test_command: str | list[str] = ""
    expected_failures: str | list[str] = ""
    prompt: str = ""
    gate_timeout: float | None = None
    write_test: bool = False
    dependencies_from: str = ""
    needs_tools: dict[str, str] = {}


@dataclass(frozen=True)
class Task:
    folder: Path
    id: str
    prompt: str = DEFAULT_PROMPT
    test_command: str = DEFAULT_TEST_COMMAND
    expected_failures: tuple[str, ...] = ()
    gate_timeout: float | None = None
    write_test: bool = False
    """The prompt is a bug report, and the project's own tests are green."""
    environment: Path | None = None
    """A checkout of the project, whose installed dependencies the tests use."""
    needs_tools: Mapping[str, str] = field(default_factory=dict)
    """The name of each, and a command that succeeds where it is installed."""

    @property
    def repo(self) -> Path:
        return child(self.folder, "repo")

    @property
    def fix(self) -> Path | None:
        """The reference fix, as files to lay over `repo/`."""
        return path if (path := child(self.folder, "fix")).is_dir() else None

    @property
    def hidden(self) -> Path | None:
        """The real tests of a bug report, as files to lay over `repo/`."""
        return path if (path := child(self.folder, "hidden")).is_dir() else None

    def candidates(self, kind: str) -> list[Path]:
        """The patches under `correct/` or `wrong/`, each a folder of files to lay over `repo/`."""
        return sorted(path for path in child(self.folder, kind).glob("[!.]*") if path.is_dir())

    @property
    def verify(self) -> tuple[str, ...]:
        return self._verify(sys.executable)

    def _verify(self, python: str) -> tuple[str, ...]:
        command = self.test_command
        return (f"{shlex.quote(python)} {command}" if command.startswith("-") else command,)

    def job(self, group: str | None = None) -> Job:
        environment = str(self.environment) if self.environment else None
        return Job(self.prompt, str(self.repo), self.id, self.expected_failures, group, environment)

    def settings(self, flags: Mapping[str, Any]) -> Settings:
        """`flags` laid over the task's own settings. Nothing is ever applied to a task folder."""
        defaults = {"write_test": self.write_test and "frozen_check" not in flags}
        own = {"verify": self.verify} | ({"gate_timeout": self.gate_timeout} if self.gate_timeout else {})
        settings = resolve_settings({**own, **flags, "apply": False}, self.repo, defaults)
        if settings.sandbox in ("docker", "podman") and "verify" not in flags:
            # This interpreter does not exist in a container, whose image brings its own.
            return msgspec.structs.replace(settings, verify=self._verify("python3"))
        return settings


def child(folder: Path, name: str) -> Path:
    """`folder / name`, in whatever letter case it was saved."""
    exact = folder / name
    if exact.exists():
        return exact
    return next((path for path in sorted(folder.glob("*")) if path.name.lower() == name), exact)


def is_task(folder: Path) -> bool:
    return child(folder, "task.json").is_file() or child(folder, "repo").is_dir()


def load_task(folder: Path) -> Task:
    folder = folder.expanduser().resolve()
    if folder.is_file() and folder.name.lower() == "task.json":
        folder = folder.parent
    if not folder.is_dir():
        raise TetherError(f"There is no task folder at {folder}.", "Name a folder that holds repo/.")
    if not child(folder, "repo").is_dir():
        raise TetherError(
            f"{folder} has no repo/ folder.", "Put the project there, or make a task with `tether tasks new`."
        )
    path = child(folder, "task.json")
    described = _read_description(path) if path.exists() else _Description()
    failures = described.expected_failures
    names = [failures] if isinstance(failures, str) else failures
    return Task(
        folder=folder,
        id=str(described.task_id).strip() or folder.name,
        prompt=described.prompt.strip() or DEFAULT_PROMPT,
        test_command=_command_line(described.test_command) or DEFAULT_TEST_COMMAND,
        expected_failures=tuple(name.strip() for name in names if name.strip()),
        gate_timeout=described.gate_timeout,
        write_test=described.write_test,
        environment=_environment(path, described.dependencies_from),
        needs_tools=described.needs_tools,
    )


def _environment(description: Path, written: str) -> Path | None:
    if not written.strip():
        return None
    folder = (description.parent / os.path.expanduser(written.strip())).resolve()
    if not folder.is_dir():
        raise TetherError(
            f"{description} uses the dependencies of {folder}, which is not there.",
            'Set "dependencies_from" to your checkout of the project, or remove it.',
        )
    return folder


def _command_line(command: str | list[str]) -> str:
    words = [command] if isinstance(command, str) else command
    # A list of one is a whole command: nobody's program is called "make test".
    return words[0].strip() if len(words) == 1 else shlex.join(words)


def _read_description(path: Path) -> _Description:
    text = read_text(path)
    if not text.strip():
        raise TetherError(f"{path} is empty.", "Fill it in, or delete it to take the defaults.")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise TetherError(
            f"{path} is not valid JSON: {error.msg}, at line {error.lineno}.", "Correct that line."
        ) from error
    if not isinstance(document, dict):
        raise TetherError(f"{path} is not a JSON object.", 'Write it as {"prompt": "..."}.')
    fields = {key: value for key, value in plain_keys(document).items() if value is not None}
    for key, value in fields.items():
        _check_field(path, key, value)
    return msgspec.convert(fields, _Description, strict=False)


def _check_field(path: Path, key: str, value: object) -> None:
    if key not in _SHAPES:
        # Other tools keep their own fields here, so only a near miss is taken for a mistake.
        if near := difflib.get_close_matches(key, _SHAPES, 1, cutoff=0.85):
            raise TetherError(f"{path} has an unknown field, {key!r}.", f"Did you mean {near[0]!r}?")
        return
    try:
        timeout = msgspec.convert({key: value}, _Description, strict=False).gate_timeout
        valid = timeout is None or 0 < timeout < math.inf
    except msgspec.ValidationError:
        valid = False
    if not valid:
        raise TetherError(f"{key!r} in {path} cannot be {value!r}.", f"Write it as {_SHAPES[key]}.")
