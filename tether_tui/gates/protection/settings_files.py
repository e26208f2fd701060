"""Files in which only some settings bear on the gate. Each function puts those back and keeps the rest."""

import json
import re
import tomllib
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from tether_tui.gates.protection.invoked import Invoked

Key = tuple[str, ...]

_PYPROJECT: tuple[Key, ...] = (
    *(("tool", name) for name in ("pytest", "coverage", "tox", "tether", "poe", "taskipy")),
    ("tool", "hatch", "envs"),
    ("tool", "pdm", "scripts"),
    ("project", "entry-points", "pytest11"),
)
_CARGO: tuple[Key, ...] = (
    ("test",),
    ("package", "autotests"),
    ("profile", "test"),
    *(("lib", name) for name in ("test", "doctest", "harness")),
)
_PACKAGE: tuple[Key, ...] = tuple((name,) for name in ("jest", "mocha", "ava", "tap", "vitest", "c8", "nyc"))
_CHECKERS = frozenset({"ruff", "mypy", "pyright", "pylint", "flake8", "black", "isort"})
_INI_SECTION = re.compile(r"^(?=\[)", re.MULTILINE)


def restore_pyproject(before: str, after: str, invoked: Invoked) -> str:
    return _restore_toml(
        before, after, (*_PYPROJECT, *(("tool", name) for name in _CHECKERS & invoked.words))
    )


def restore_cargo(before: str, after: str, invoked: Invoked) -> str:
    return _restore_toml(before, after, _CARGO)


def restore_package(before: str, after: str, invoked: Invoked) -> str:
    keys = (*_PACKAGE, *(("scripts", name) for name in sorted(invoked.scripts)))
    old, new = _load(json.loads, before or "{}"), _load(json.loads, after or "{}")
    if old is None or new is None:
        return _when_unreadable(before, after, old, keys)
    if not _put_back(old, new, keys):
        return after
    if new == old:
        return before
    indent = re.search(r"\n([ \t]+)", after)
    return json.dumps(new, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"


def restore_setup_cfg(before: str, after: str, invoked: Invoked) -> str:
    def bears_on_gate(section: str) -> bool:
        name = re.match(r"\[ *(?:tool:)?([a-z0-9]*)", section)
        return name is not None and name[1] in {"pytest", "coverage", "tox", "testenv"} | (
            _CHECKERS & invoked.words
        )

    old, new = _INI_SECTION.split(before), _INI_SECTION.split(after)
    kept = [section for section in old if bears_on_gate(section)]
    if [section.strip() for section in kept] == [
        section.strip() for section in new if bears_on_gate(section)
    ]:
        return after
    sections = [
        (kept.pop(0) if kept else "") if bears_on_gate(section) else section for section in new
    ] + kept
    text = "".join(section if section.endswith("\n") else section + "\n" for section in sections if section)
    return before if text.split() == before.split() else text


def _restore_toml(before: str, after: str, keys: Sequence[Key]) -> str:
    old, new = _load(tomllib.loads, before), _load(tomllib.loads, after)
    if old is None or new is None:
        return _when_unreadable(before, after, old, keys)
    if not _put_back(old, new, keys):
        return after
    if _without_empty(new) == _without_empty(old):
        return before
    import tomlkit.exceptions

    try:
        document = tomlkit.parse(after)
        _put_back(tomlkit.parse(before), document, keys)
        text = tomlkit.dumps(document)
    except (ValueError, tomlkit.exceptions.TOMLKitError):
        return before
    return text if _without_empty(_load(tomllib.loads, text)) == _without_empty(new) else before


def _load(loads: Callable[[str], Any], text: str) -> dict[str, Any] | None:
    try:
        value = loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _when_unreadable(before: str, after: str, old: object, keys: Sequence[Key]) -> str:
    """A file that did not parse may be the bug, and may be mended, but not given new settings for tests."""
    is_mended = old is None and not any(key[-1] in after and key[-1] not in before for key in keys)
    return after if is_mended else before


def _put_back(old: Any, new: Any, keys: Sequence[Key]) -> bool:
    """Make `new` agree with `old` at `keys`. Was there anything to do?"""
    differing = [key for key in keys if _value(old, key) != _value(new, key)]
    for key in differing:
        table = new
        for part in key[:-1]:
            if not isinstance(table.get(part), MutableMapping):
                table[part] = {}
            table = table[part]
        if _value(old, key) is None:
            del table[key[-1]]
        else:
            table[key[-1]] = _value(old, key)
    return bool(differing)


def _value(table: Any, key: Key) -> Any:
    for part in key:
        table = table.get(part) if isinstance(table, MutableMapping) else None
    return table


def _without_empty(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return {key: inner for key, member in value.items() if (inner := _without_empty(member)) != {}}
