"""Bindings have ids, by which users remap them under `[keys]` in their config file."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from typing import Any

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import Keys

from tether_tui.core.errors import TetherError

_DEFAULTS: dict[str, Binding] = {}
_MODIFIERS = {"alt", "ctrl", "meta", "shift", "super"}


def bind(id: str, keys: str, label: str, help: str, *, action: str = "", **options: Any) -> Binding:
    """A binding for the footer, the help screen and the command palette. Its action defaults to its id.

    An id means one thing everywhere, and has no dots, which TOML would take for nested tables.
    """
    binding = Binding(keys, action or id, label, tooltip=help, id=id, **options)
    _DEFAULTS[id] = binding
    return binding


def all_bindings() -> dict[str, Binding]:
    """Every binding by its id. This imports every screen, so it is not for the usual start."""
    package = importlib.import_module("tether_tui.ui")
    for module in pkgutil.walk_packages(package.__path__, "tether_tui.ui."):
        importlib.import_module(module.name)
    return dict(_DEFAULTS)


def keymap(wanted: Mapping[str, str]) -> dict[str, str]:
    """The user's `[keys]` table, as Textual spells it."""
    remapped = {}
    for name, keys in wanted.items():
        id = name.strip().lower().replace("-", "_")
        if id not in _DEFAULTS and id not in all_bindings():
            near = difflib.get_close_matches(id, _DEFAULTS, 1)
            remedy = f"Did you mean {near[0]!r}?" if near else "The help screen, F1, lists the ids."
            raise TetherError(f"[keys] in the config file names no action {name!r}.", remedy)
        remapped[id] = ",".join(_key(name, key) for key in keys.split(","))
    return remapped


def key_for(node: DOMNode, id: str) -> str:
    """The key that does `id`, as the footer writes it."""
    return keys_for(node, id)[0]


def keys_for(node: DOMNode, id: str) -> list[str]:
    keys = node.app._keymap.get(id, _DEFAULTS[id].key).split(",")
    return [node.app.get_key_display(Binding(key, id)) for key in keys]


def _key(name: str, written: str) -> str:
    key = written.strip()
    if len(key) == 1:
        return key
    *modifiers, last = key.lower().replace("-", "+").replace(" ", "").split("+")
    last = {"esc": "escape", "return": "enter", "del": "delete"}.get(last, last)
    if not _MODIFIERS.issuperset(modifiers) or not (len(last) == 1 or last in {key.value for key in Keys}):
        cause = f"[keys] in the config file gives {name!r} the unknown key {written!r}."
        raise TetherError(cause, 'Write it like "ctrl+k", "f5" or "x", with commas between several.')
    return "+".join([*sorted(modifiers), last])
