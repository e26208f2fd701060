"""Masks a session before it is exported: keys in every format, and the home folder in those for people.

The events are masked, not the finished document: escaping and highlighting would split a key into pieces.
"""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import msgspec

from tether_tui.core import events as ev
from tether_tui.core.secrets import MASK, is_secret_entry, mask_secrets
from tether_tui.core.text import printable
from tether_tui.judge.judgement import Judgement
from tether_tui.session.store import session_ids
from tether_tui.session.variables import secret_values

_A_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?=/|$)|[A-Za-z]:\\Users\\[^\\]+")
_DELTAS = (ev.TextStreamed, ev.OutputStreamed, ev.RequestSent)
_IDS = ("id", "call_id", "tool_call_id", "tool_use_id")
"""These look random too, and tie each result to its call."""


def masked(events: Sequence[ev.Event]) -> list[ev.Event]:
    """The events that are shown to people, with every text in them printable and masked."""
    projects = [event.job.project for event in events if isinstance(event, ev.SessionStarted)]
    mask = Mask(projects, _known_secrets(events))
    return [_with_texts(event, mask.text) for event in events if not isinstance(event, _DELTAS)]


def without_secrets(events: Sequence[ev.Event]) -> list[ev.Event]:
    """The events for other programs, which are exact but for keys.

    A stream splits a key between its pieces, so one that holds a key is dropped. The reply or the result
    that ends it has the same text.
    """
    streams = defaultdict(list)
    for event in events:
        if isinstance(event, ev.TextStreamed):
            streams[event.step, "text"].append(event.text)
            streams[event.step, "call"].append(event.call)
        elif isinstance(event, ev.OutputStreamed):
            streams[event.step, event.call_id].append(event.text)

    mask = partial(mask_secrets, known=_known_secrets(events))
    texts = ((step, "".join(pieces)) for (step, _), pieces in streams.items())
    steps = {step for step, text in texts if mask(text) != text}
    kept = (
        e for e in events if e.step not in steps or not isinstance(e, ev.TextStreamed | ev.OutputStreamed)
    )
    return [_with_texts(event, mask) for event in kept]


def judgement_without_secrets(judgement: Judgement) -> Judgement:
    """For a report that goes to a pull request. A failing test may have printed a key."""
    fields = {name: _with_texts(value, mask_secrets) for name, value in vars(judgement).items()}
    return dataclasses.replace(judgement, **fields)


class Mask:
    def __init__(self, projects: Sequence[str] = (), known: Sequence[str] = ()) -> None:
        """A log may come from another machine, whose home folder is then the start of its project's path."""
        self._known = known
        homes = {os.path.expanduser("~").rstrip("/")}
        homes |= {found[0] for project in projects if (found := _A_HOME.match(project))}
        paths = "|".join(map(re.escape, sorted(filter(None, homes), key=len, reverse=True))) or "(?!)"
        # Other agents name a project's folder after its path, with dashes for the slashes.
        dashed = "".join(
            rf"|{re.escape(home.replace('/', '-'))}(?=-)" for home in homes if home.count("/") > 1
        )
        self._homes = re.compile(rf"(?:(?<![\w.])|(?<=\\n))(?:(?:{paths})(?![\w-]){dashed})")

    def text(self, text: str) -> str:
        return self._homes.sub("~", mask_secrets(printable(text), self._known))


def _known_secrets(events: Sequence[ev.Event]) -> list[str]:
    ids = {event.id for event in events if isinstance(event, ev.SessionStarted)}
    return [value for id in ids & set(session_ids()) for value in secret_values(id)]


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    """`value`, with `change` made to every text in it."""

    def entry(name: Any, item: Any) -> Any:
        if not isinstance(item, str):
            return _with_texts(item, change)
        if name in _IDS and re.fullmatch(r"[\w-]+", item):
            return item
        return MASK if is_secret_entry(str(name), item) else change(item)

    match value:
        case str():
            return change(value)
        case msgspec.Struct():
            fields = msgspec.structs.asdict(value)
            return type(value)(**{name: entry(name, item) for name, item in fields.items()})
        case dict():
            return {_with_texts(key, change): entry(key, item) for key, item in value.items()}
        case list() | tuple():
            return type(value)(_with_texts(item, change) for item in value)
    return value
