"""The libraries that a project's files declare."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, Literal

from tether_tui.core.files import Changes, File
from tether_tui.core.record import Record
from tether_tui.workspace.originals import Originals
from tether_tui.workspace.source import text_of

Ecosystem = Literal["python", "node", "go", "cargo"]

_SAMPLES = re.compile(r"(?:^|/)_*(?:fixtures?|testdata|templates?|examples?|node_modules)_*/")
_REQUIREMENTS_FILE = re.compile(r"(?:^|/)(?:[\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(?:txt|in)$")
_PYTHON = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[\w\s,.-]*\])?\s*(?:[<>=!~(][^@/;\n]*)?(?:;.*)?")
_NODE_TABLES = ("dependencies", "devDependencies", "optionalDependencies")
_NODE_ELSEWHERE = re.compile(r"(?!npm:|workspace:|catalog:).*[/:]|\.")
_CARGO_TABLES = ("dependencies", "dev-dependencies", "build-dependencies")


class Requirement(Record, frozen=True, order=True):
    ecosystem: Ecosystem
    manifest: str
    text: str
    """The name and the version, as a person would write them."""
    wanted: str
    """What to ask the installer for. Empty for a library that is in no registry, such as one at a URL."""


def declared(path: str, file: File | None) -> frozenset[Requirement]:
    """Nothing for a file that is no manifest, or that is half written."""
    return _declared(path, text_of(file)) if is_manifest(path) else frozenset()


def added(originals: Originals, changes: Changes) -> set[Requirement]:
    found: set[Requirement] = set()
    for path in filter(is_manifest, changes):
        found |= declared(path, changes[path]) - declared(path, originals.read(path))
    return found


def is_manifest(path: str) -> bool:
    is_named = posixpath.basename(path) in _READERS or _REQUIREMENTS_FILE.search(path)
    return bool(is_named) and not _SAMPLES.search(path)


def normal_name(name: str) -> str:
    """One spelling for all that mean the same Python package."""
    return re.sub(r"[-_.]+", "-", name).lower()


@lru_cache(maxsize=64)
def _declared(path: str, text: str) -> frozenset[Requirement]:
    ecosystem, read = _READERS.get(posixpath.basename(path), ("python", _requirements_file))
    try:
        return frozenset(Requirement(ecosystem, path, *pair) for pair in read(text.removeprefix("\ufeff")))
    except (ValueError, AttributeError, TypeError, RecursionError):
        return frozenset()


def _requirements_file(text: str) -> Iterator[tuple[str, str]]:
    for line in text.splitlines():
        line = re.split(r"(?:^|\s)(?:#|--hash|\\$)", line)[0].strip()
        if line and (line.startswith("-e") or not line.startswith("-")):
            yield line, line if _PYTHON.fullmatch(line) else ""


def _pyproject(text: str) -> Iterator[tuple[str, str]]:
    document = tomllib.loads(text)
    project = document.get("project", {})
    tools = document.get("tool", {})
    uv = tools.get("uv", {})
    elsewhere = set(map(normal_name, uv.get("sources", ())))

    lists = [project.get("dependencies", ()), uv.get("dev-dependencies", ())]
    lists += project.get("optional-dependencies", {}).values()
    lists += document.get("dependency-groups", {}).values()
    for line in (line.strip() for lines in lists for line in lines if isinstance(line, str)):
        found = _PYTHON.fullmatch(line)
        name = normal_name(found[1]) if found else ""
        # An extra may name the project's own other extras, and the registry may have a stranger of that name.
        if not name or name != normal_name(project.get("name", "")):
            yield line, line if name and name not in elsewhere else ""

    yield from _poetry(tools.get("poetry", {}))


def _poetry(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Only Poetry reads its `^1.2`, so the version is left to its lock file."""
    tables = [settings.get("dependencies", {}), settings.get("dev-dependencies", {})]
    tables += (group.get("dependencies", {}) for group in settings.get("group", {}).values())
    for name, value in (item for table in tables for item in table.items() if item[0] != "python"):
        extras = ",".join(value.get("extras", ())) if isinstance(value, dict) else ""
        wanted = f"{name}[{extras}]" if extras else name
        yield f"{name} {value}", wanted if _PYTHON.fullmatch(wanted) and not _is_elsewhere(value) else ""


def _package_json(text: str) -> Iterator[tuple[str, str]]:
    document = json.loads(text)
    for name, version in (item for table in _NODE_TABLES for item in document.get(table, {}).items()):
        yield f"{name}@{version}", "" if _NODE_ELSEWHERE.match(version) else name


def _go_mod(text: str) -> Iterator[tuple[str, str]]:
    blocks = re.findall(r"^require\s*(?:\(([^)]*)\)|(.*))", text, re.MULTILINE)
    for name, version in re.findall(
        r"^\s*(\w[\w./~-]*)[ \t]+(v[\w.+-]+)", "\n".join(map("".join, blocks)), re.M
    ):
        yield f"{name}@{version}", f"{name}@{version}"


def _cargo_toml(text: str) -> Iterator[tuple[str, str]]:
    document = tomllib.loads(text)
    for owner in (document, document.get("workspace", {}), *document.get("target", {}).values()):
        for name, value in (item for table in _CARGO_TABLES for item in owner.get(table, {}).items()):
            # A crate at a path needs no download, but the lock file must still list it.
            is_remote = isinstance(value, dict) and "git" in value
            yield f"{name} {value}", "" if is_remote else name


def _is_elsewhere(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint({"git", "path", "url", "file"})


_READERS: dict[str, tuple[Ecosystem, Callable[[str], Iterator[tuple[str, str]]]]] = {
    "pyproject.toml": ("python", _pyproject),
    "package.json": ("node", _package_json),
    "go.mod": ("go", _go_mod),
    "Cargo.toml": ("cargo", _cargo_toml),
}
