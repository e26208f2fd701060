"""Bindings have ids, by which users remap them under `[keys]` in their config file."""

import difflib
import importlib
import pkgutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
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


bind_hidden = partial(bind, show=False)
"""A binding that the footer leaves out."""


def hidden(binding: Binding) -> Binding:
    return replace(binding, show=False)


def label_of(id: str) -> str:
    return _DEFAULTS[id].description


# The bindings that several screens share.
HELP = bind("help", "f1,question_mark", "Help", "List the keys", action="app.help")
QUIT = bind(
    "quit", "ctrl+q", "Quit", "Quit; asks whether to leave the work running", action="app.quit", priority=True
)
LEAVE = bind("leave", "q,ctrl+l", "Leave", "Leave this screen")
ABORT = bind("abort", "ctrl+x", "Abort", "End the session at once", priority=True)
ABORT_BENEATH = replace(ABORT, action="app.abort", show=False, priority=False)
CLOSE = bind("close", "escape", "Close", "Close the overlay", priority=True)
CONFIRM = bind("confirm", "enter", "Confirm", "Go ahead with what is filled in")
NUDGE = bind("nudge", "enter", "Nudge", "Queue what you typed, for the next step", action="screen.nudge")
NUDGE_NOW = bind("nudge_now", "ctrl+n", "Now", "Interrupt the turn and deliver the nudge now")
# What changes the project is on keys that no text box has a use for.
APPLY = bind("apply", "f5", "Apply", "Put the patch on the project, even a suspect one")
UNDO = bind("undo", "f9", "Undo", "Take the patch off the project")
COMMIT = bind("commit", "f7", "Commit", "Commit exactly the patch, and nothing else of yours")
EXPORT = bind("export", "ctrl+e", "Export", "Write the session as Markdown, HTML or ATIF")
REPLAY = bind("replay", "f4", "Replay", "Play the session back, once it is over")
REPLAY_SESSION = bind("replay_session", "f4", "Replay", "Play the session back")
TRACE = bind("trace", "t,ctrl+t", "Trace", "Open the selected or the latest step in the trace viewer")
FORK = bind("fork", "f,ctrl+f", "Fork", "Branch from this step, with another nudge or model")
NEXT_JOB = bind("next_job", "shift+tab", "Job", "Choose whether what you type asks for a change or an answer")
NEXT_PANE = bind_hidden("next_pane", "f2", "Next pane", "Go to the next pane or tab")
SPLIT_DIFF = bind_hidden("split_diff", "f3", "Diff layout", "Unified or side-by-side diffs")
STEP_KEYS = [
    bind("step_back", "left", "Back", "Go to the step before", action="step(-1)"),
    bind("step_on", "right", "Next", "Go to the next step", action="step(1)"),
]
PAGE_KEYS = [Binding("pageup", "page(-1)", show=False), Binding("pagedown", "page(1)", show=False)]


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
