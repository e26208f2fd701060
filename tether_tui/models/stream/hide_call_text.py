"""Keeps the text of a call apart from the prose while it streams. It does not change the reply itself."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tether_tui.models.recovery.forms import ARGUMENT_KEYS, NAME_KEYS
from tether_tui.models.recovery.wrappers import FENCES, OPENING_TAGS
from tether_tui.models.stream.prose import THINKING_TAGS

_STRAY_TAG = "</think>"
_POSSIBLE_START = re.compile(r"[<\[{`=]|\bc")
_LOOKAHEAD = 80


@lru_cache(maxsize=8)
def _openers(names: tuple[str, ...]) -> tuple[tuple[str, ...], frozenset[str]]:
    """How a call can begin, in lower case and without spaces; and every beginning of those."""
    openers = [_STRAY_TAG]
    if names:
        keys = (*NAME_KEYS, *ARGUMENT_KEYS, "tool_call", "type", "id")
        bodies = [f"{bracket}{{{quote}{key}" for bracket in ("", "[") for quote in "\"'" for key in keys]
        bodies += [f"[{name}(" for name in names]
        bodies += [*OPENING_TAGS, "<function", "<invoke", "<|", "<｜"]
        openers += [fence + body for fence in ("", *FENCES) for body in bodies]
        openers += [*THINKING_TAGS, "commentaryto=", "=functions.", *(f"call:{name}{{" for name in names)]
    openers = [opener.lower() for opener in openers]
    return tuple(openers), frozenset(opener[:end] for opener in openers for end in range(len(opener)))


class CallTextHider:
    """Holds back what may be the start of a call, and everything after what is."""

    def __init__(self, names: Sequence[str]) -> None:
        self._openers, self._beginnings = _openers(tuple(names))
        self._held = ""
        self._hiding = False
        self._hidden = ""

    def take_hidden(self) -> str:
        """The text of a call that has arrived since this was last asked."""
        hidden, self._hidden = self._hidden, ""
        return hidden

    def feed(self, text: str) -> str:
        if self._hiding:
            self._hidden += text
            return ""
        text, self._held = (self._held + text).replace(_STRAY_TAG, ""), ""
        for found in _POSSIBLE_START.finditer(text):
            start = found.start()
            ahead = "".join(text[start : start + _LOOKAHEAD].lower().split())
            if ahead.startswith(self._openers):
                self._hiding, self._hidden = True, text[start:]
                return text[:start]
            if ahead in self._beginnings and len(text) - start < _LOOKAHEAD:
                self._held = text[start:]
                return text[:start]
        return text
