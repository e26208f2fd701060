"""Derive inputs that are like a tested one: the same types and shapes, with something changed."""

from __future__ import annotations

import copy
from collections import deque

from .values import SEQUENCES, SETS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from random import Random
    from typing import Any

    from .values import Arguments, Values

_ALPHABETS = ("0123456789", "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ")
_STEPS = (-3, -2, -1, -1, 1, 1, 2, 3)
SEVERAL = -1


class Neighbours:
    def __init__(self, values: Values, random: Random, known: list[Any]) -> None:
        """`known` holds values from other tested calls and from the patch, to be tried as inputs."""
        self._values = values
        self._random = random
        self._known: dict[type, list[Any]] = {}
        for value in known:
            self._known.setdefault(type(value), []).append(value)

    def near(self, arguments: Arguments) -> tuple[Arguments, int]:
        """Varied arguments, and the place of the one that was varied, or SEVERAL. Uses up `arguments`."""
        args, kwargs = arguments
        flat = [*args, *kwargs.values()]
        place = self._random.randrange(len(flat))
        if self._random.random() < 0.2:
            flat = self._transform(flat)
            place = SEVERAL if len(flat) > 1 else place
        elif len(flat) > 1 and self._random.random() < 0.2:
            flat, place = [self.vary(value) for value in flat], SEVERAL
        else:
            for _ in range(self._random.choice((1, 1, 1, 2, 3))):
                flat[place] = self.vary(flat[place])
        keywords = {name: flat[at] for at, name in enumerate(kwargs, len(args))}
        return (flat[: len(args)], keywords), place

    def vary(self, value: Any) -> Any:
        kind = type(value)
        if kind in self._known and self._random.random() < 0.1:
            return copy.deepcopy(self._random.choice(self._known[kind]))
        if kind is bool:
            return not value
        if hasattr(kind, "__members__"):
            return self._random.choice(list(value.__class__.__members__.values()))
        if kind is str:
            return self._text(value)
        if kind in (bytes, bytearray):
            return kind(self._text(value.decode("latin-1")).encode("latin-1", "replace"))
        if isinstance(value, (dict, *SEQUENCES, *SETS)):
            return self._collection(value)
        fields = self._values.fields(value)
        if fields:
            name = self._random.choice(sorted(fields))
            object.__setattr__(value, name, self.vary(fields[name]))
            return value
        return self._quantity(value)

    def _quantity(self, value: Any) -> Any:
        kind, step = type(value).__name__, self._random.choice(_STEPS)
        if kind == "int":
            spread = abs(value) + 10
            far = (value + self._random.randint(-spread, spread), self._random.randint(0, spread))
            return self._random.choice((value + step, value + step, *far, value * abs(step), value // 2))
        if kind == "float":
            nudge = round(self._random.uniform(-1, 1), 2)
            return self._random.choice((value + step, value + nudge, value * (1 + nudge), -value))
        if kind in ("Decimal", "Fraction", "complex", "ndarray"):
            return value + step * self._random.randint(1, 9)
        if kind in ("date", "datetime", "timedelta"):
            from datetime import timedelta

            return value + timedelta(days=step * self._random.choice((1, 7, 30, 365)))
        return value

    def _text(self, text: str) -> str:
        if " " in text.strip() and self._random.random() < 0.3:
            return " ".join(self._rearrange(text.split(" ")) or [text])
        characters = list(text or self._random.choice(_ALPHABETS[1]))
        if self._random.random() < 0.5:
            return "".join(self._rearrange(characters))
        at = self._random.randrange(len(characters))
        characters[at] = self._character(characters[at], text)
        return "".join(characters)

    def _character(self, character: str, text: str) -> str:
        alphabet = next((letters for letters in _ALPHABETS if character in letters), None)
        return self._random.choice(alphabet if alphabet and self._random.random() < 0.7 else text or "a")

    def _collection(self, value: Any) -> Any:
        if isinstance(value, dict):
            return self._mapping(value)
        items = sorted(value, key=self._values.show) if isinstance(value, SETS) else list(value)
        is_record = hasattr(value, "_fields")
        if not items:
            items = [self._random.choice(self._known.get(int) or [1])]
        elif is_record or self._random.random() < 0.55:
            at = self._random.randrange(len(items))
            items[at] = self.vary(items[at])
        else:
            items = self._rearrange(items)
        if isinstance(value, deque):
            return deque(items, value.maxlen)
        return type(value)(*items) if is_record else type(value)(items)

    def _mapping(self, mapping: dict[Any, Any]) -> dict[Any, Any]:
        if mapping:
            key, roll = self._random.choice(list(mapping)), self._random.random()
            if roll < 0.6:
                mapping[key] = self.vary(mapping[key])
            elif roll < 0.9:
                mapping[self.vary(copy.deepcopy(key))] = mapping.pop(key) if roll < 0.75 else mapping[key]
            else:
                del mapping[key]
        return mapping

    def _rearrange(self, items: list[Any]) -> list[Any]:
        at, other = self._random.randrange(len(items)), self._random.randrange(len(items))
        twin = copy.deepcopy(items[other])
        choices = (
            [*items[:at], *items[at + 1 :]],
            [*items[:at], twin, *items[at:]],
            [*items[:at], twin, *items[at + 1 :]],
            [*items, self.vary(copy.deepcopy(twin))],
            [twin, *items, twin],
            [*items[at:], *items[:at]],
            items[::-1],
            items[at:] if other % 2 else items[: at + 1],
        )
        return self._random.choice(choices)

    def _transform(self, flat: list[Any]) -> list[Any]:
        """Change every number and letter in one way. That keeps order, equal pairs and palindromes."""
        step = self._random.randint(1, 9)
        scale, shift = self._random.choice(((1, step), (step + 1, 0)))
        letters = {
            ord(letter): alphabet[(at + step) % len(alphabet)]
            for alphabet in _ALPHABETS
            for at, letter in enumerate(alphabet)
        }

        def transform(value: Any) -> Any:
            kind = type(value)
            if kind in (int, float):
                return value * scale + shift
            if kind is str:
                return value.translate(letters)
            if kind is dict:
                return {key: transform(item) for key, item in value.items()}
            return kind(map(transform, value)) if kind in (list, tuple, set) else value

        return [transform(value) for value in flat]
