"""The OAuth tokens in an agent's JSON login file."""

import base64
import re
from collections.abc import Iterator, Set
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from tether_tui.models.payload import dig, parse_json

Place = tuple[str, ...]
"""The keys that lead to a value."""

_TOKEN_KEY = re.compile(r"(access|refresh|id)_?token|access|refresh", re.IGNORECASE)
_TIME_KEY = re.compile(r"(refresh_?token_?)?expir\w+|last_refresh", re.IGNORECASE)
# Agents run some values of a login file as commands, so nothing else is taken from a copy.
_PLAIN = re.compile(r"\w[\w.~+/=:;,-]*")
_LATEST_SECONDS = 1e11
"""A Unix time in the year 5138. Anything larger is in milliseconds."""


@dataclass(frozen=True)
class Grant:
    """The fields that one refresh renews together. A file has one grant for each account in it."""

    tokens: tuple[Place, ...]
    times: tuple[Place, ...]

    def digests(self, login: Any) -> set[str]:
        """Of the usable tokens that `login` has. A failed refresh leaves none, or the ones that it found."""
        values = (dig(login, *place) for place in self.tokens)
        usable = (value for value in values if isinstance(value, str) and _PLAIN.fullmatch(value))
        return {sha256(value.encode()).hexdigest() for value in usable}

    def is_renewed(self, login: Any, known: Set[str]) -> bool:
        return not self.digests(login) <= known

    def copy(self, source: Any, target: Any) -> None:
        for *outer, key in (*self.tokens, *self.times):
            value = dig(source, *outer, key)
            if type(value) in (str, int, float) and _PLAIN.fullmatch(str(value)):
                dig(target, *outer)[key] = value

    def expires_before(self, moment: float, login: Any) -> bool:
        ends = [dig(login, *place) for place in self.times]
        ends += [_claimed_expiry(dig(login, *place)) for place in self.tokens if "access" in place[-1]]
        numbers = (end for end in ends if type(end) in (int, float))
        return any((end / 1000 if end > _LATEST_SECONDS else end) < moment for end in numbers)


def grants_in(login: Any, outer: Place = ()) -> Iterator[Grant]:
    if not isinstance(login, dict):
        return

    if not any(_TOKEN_KEY.fullmatch(key) or _TIME_KEY.fullmatch(key) for key in login):
        for key, value in login.items():
            yield from grants_in(value, (*outer, key))
        return

    places = list(_places(login, outer))
    tokens = tuple(place for place in places if _TOKEN_KEY.fullmatch(place[-1]))
    times = tuple(place for place in places if _TIME_KEY.fullmatch(place[-1]))
    if tokens:
        yield Grant(tokens, times)


def digests_in(login: Any) -> set[str]:
    return {digest for grant in grants_in(login) for digest in grant.digests(login)}


def _places(value: Any, outer: Place) -> Iterator[Place]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _places(inner, (*outer, key))
    else:
        yield outer


def _claimed_expiry(token: Any) -> Any:
    """Codex stores no expiry time, but its access token is a JWT."""
    try:
        claims = str(token).split(".")[1]
        return dig(parse_json(base64.urlsafe_b64decode(claims + "==")), "exp")
    except (IndexError, ValueError):
        return None
