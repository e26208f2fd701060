"""The runners' settings: whole files, and sections of shared files, which are put back one by one."""

import json
import posixpath
import re
import tomllib
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from typing import Any

from tether_tui.judge.protection.invoked import Invoked
from tether_tui.judge.runners.runner import Runner
from tether_tui.judge.runners.table import RUNNERS

Key = tuple[str, ...]
Restore = Callable[[str, str, Invoked], str]

_INI_SECTION = re.compile(r"^(?=\[)", re.MULTILINE)


def is_settings_file(path: str, invoked: Invoked) -> bool:
    return any(runner.reads_settings(path, invoked.words) for runner in RUNNERS)


def restorer(path: str) -> Restore | None:
    """For a shared file: from its text before and after a change, the text with the gate's parts put back."""
    name = posixpath.basename(path)
    if not any(name in runner.sections for runner in RUNNERS):
        return None
    restore = {"toml": _restore_toml, "json": _restore_package, "cfg": _restore_ini}[name.rpartition(".")[2]]
    return lambda before, after, invoked: restore(before, after, list(_keys(name, invoked)))


def _in_use(invoked: Invoked) -> Iterator[Runner]:
    return (runner for runner in RUNNERS if not runner.is_linter or invoked.words & {*runner.programs})


def _keys(name: str, invoked: Invoked) -> Iterator[Key]:
    yield from (tuple(key.split(".")) for runner in _in_use(invoked) for key in runner.sections.get(name, ()))
    if name == "package.json":
        yield from (("scripts", script) for script in sorted(invoked.scripts))


def _restore_package(before: str, after: str, keys: Sequence[Key]) -> str:
    old, new = _load(json.loads, before or "{}"), _load(json.loads, after or "{}")
    if old is None or new is None:
        return _when_unreadable(before, after, old, keys)
    if not _put_back(old, new, keys):
        return after
    if new == old:
        return before
    indent = re.search(r"\n([ \t]+)", after)
    return json.dumps(new, indent=indent[1] if indent else None, ensure_ascii=False) + "\n"


def _restore_ini(before: str, after: str, keys: Sequence[Key]) -> str:
    def bears_on_gate(section: str) -> bool:
        name = re.match(r"\[ *(?:tool:)?([a-z0-9]*)", section)
        return name is not None and (name[1],) in keys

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
    """A file that did not parse may be the bug. It may be fixed, but not given new test settings."""
    is_fixed = old is None and not any(key[-1] in after and key[-1] not in before for key in keys)
    return after if is_fixed else before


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
