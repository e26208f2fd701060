"""Finding the lines that a model meant, when it copied them loosely. Everything here takes linear time."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from tether_tui.workspace.lines import edits

# What viewers put before a line: `12\t`, `12: `, `12| `, `12→`, `L12:` or a bare `12 `.
_NUMBER = re.compile(r"[ \t]{0,8}L?\d{1,7}(?:\t|→| {0,2}[|│] ?|: ?| |$)")
_WORD = re.compile(r"\w+|[^\w\s]")
_ZERO_WIDTH = re.compile(
    "[\x01-\x08\x0e-\x1f\x7f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff]"
)
_MAX_SHOWN = 12
_MAX_PLACES = 4
_TAB = 4


@dataclass(frozen=True)
class LooseMatch:
    """An `old` and `new` as lines, and the places at which `old` starts when blanks are ignored."""

    old: list[str]
    new: list[str]
    places: list[int]


def match_loosely(lines: Sequence[str], old: str, new: str) -> LooseMatch:
    keys = [_key(line) for line in lines]
    old_lines, new_lines = _trimmed(old.split("\n"), new.split("\n"))
    places = _find(keys, [_key(line) for line in old_lines])
    if not places and all(_NUMBER.match(line) for line in old_lines if line.strip()):
        old_lines, new_lines = _trimmed(_unnumbered(old_lines, old_lines), _unnumbered(new_lines, old_lines))
        places = _find(keys, [_key(line) for line in old_lines])
    return LooseMatch(old_lines, new_lines, places)


def match_as_seen(text: str, old: str, new: str) -> tuple[int, int, str] | None:
    """The one place where `text` looks like `old`: the start and end of what changes, and its replacement.

    What `old` and `new` share at both ends is not replaced, so the unseen characters there stay.
    """
    places: list[int] = []
    for line in re.finditer(r".*\n?", text):
        end = line.start() + len(line[0].rstrip())
        places += (index for index in range(line.start(), end) if not _ZERO_WIDTH.match(text, index))
        places += [line.end() - 1] * line[0].endswith("\n")
    seen = re.sub(r"[^\S\n\t]", " ", "".join(text[index] for index in places))
    start = seen.find(old)
    if start < 0 or seen.find(old, start + 1) >= 0:
        return None
    head = _shared(old, new)
    tail = _shared(old[head:][::-1], new[head:][::-1])
    first = places[start + head - 1] + 1 if head else places[start]
    last = places[start + len(old) - tail - 1] + 1 if head + tail < len(old) else first
    return first, last, new[head : len(new) - tail]


def _shared(one: str, other: str) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, one, other)))


def name_hidden(lines: Sequence[str], span: range, sent: str) -> str:
    """Names the characters that only the file or only `sent` has, of those that may look like others."""
    real = {character: f"Line {index + 1}" for index in reversed(span) for character in lines[index]}
    holders = {character: real.get(character, "Your text") for character in sorted(real.keys() ^ set(sent))}
    odd = [c for c in holders if c not in "\r\n" and not (c.isascii() and c.isprintable())]
    odd.sort(key=lambda character: character.isprintable())
    return "".join(
        f" {holders[c]} has U+{ord(c):04X} {unicodedata.name(c, ascii(c))}." for c in odd[:_MAX_PLACES]
    )


def _unnumbered(lines: Sequence[str], old: Sequence[str]) -> list[str]:
    """Removes only line numbers in the style that `old` uses, since `1: "one",` may be code."""
    styles = {_style(line) for line in old} - {"none"}
    return [_NUMBER.sub("", line, count=1) if _style(line) in styles else line for line in lines]


def _style(line: str) -> str:
    match = _NUMBER.match(line)
    return match[0].lstrip(" \tL").lstrip("0123456789").rstrip(" ") if match else "none"


def _key(line: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _ZERO_WIDTH.sub("", line)).split())


def _trimmed(old: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Without the blank lines around `old`, and as many around `new`."""
    for _ in range(2):
        while old and not old[-1].strip():
            old.pop()
            if new and not new[-1].strip():
                new.pop()
        old.reverse()
        new.reverse()
    return old, ([] if new == [""] else new)


def _find(keys: Sequence[str], wanted: Sequence[str]) -> list[int]:
    """The first few places only: finding all that overlap would take quadratic time."""
    text, needle = ("\n".join(["", *lines, ""]) for lines in (keys, wanted))
    found = [-1]
    while wanted and len(found) <= _MAX_PLACES and (place := text.find(needle, found[-1] + 1)) >= 0:
        found.append(place)
    return [text.count("\n", 0, place) for place in found[1:]]


def reindented(loose: LooseMatch, real: Sequence[str]) -> list[str]:
    """`new` in the file's own indentation. `real` are the lines that `old` matched, without their ends."""
    pairs = [(_indent(old), _indent(line)) for old, line in zip(loose.old, real, strict=True) if old.strip()]
    # The first line is the one most often copied without its indentation, so later ones overrule it.
    known = {_width(theirs): ours for theirs, ours in pairs}
    result = [_shifted(line, known, pairs) for line in loose.new]
    if loose.new and loose.new[0].strip() and _indent(loose.new[0]) == pairs[0][0]:
        result[0] = pairs[0][1] + loose.new[0].lstrip(" \t")
    position = new_position = 0
    for edit in (*edits(loose.old, loose.new), None):
        kept = real[position : edit.start if edit else len(real)]
        result[new_position : new_position + len(kept)] = kept
        if edit:
            position, new_position = edit.end, edit.new_end
    return result


def _shifted(line: str, known: dict[int, str], pairs: Sequence[tuple[str, str]]) -> str:
    code, width = line.lstrip(" \t"), _width(_indent(line))
    if not code or width in known:
        return code and known[width] + code
    theirs, ours = pairs[-1]
    width = max(0, width + _width(ours) - _width(theirs))
    tabs = "\t" in (ours or _indent(line))
    return ("\t" * (width // _TAB) + " " * (width % _TAB) if tabs else " " * width) + code


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _width(indent: str) -> int:
    return len(indent.expandtabs(_TAB))


def nearest(lines: Sequence[str], old: Sequence[str]) -> range:
    """The run of lines that shares the most words with `old`. Rare words count for more."""
    wanted = {word for line in old for word in _WORD.findall(line)}
    words = [set(_WORD.findall(line)) for line in lines]
    spread = Counter(word for line in words for word in line & wanted)
    scores = [sum(spread[word] ** -0.5 for word in sorted(line & wanted)) for line in words]
    size = max(1, min(len(old), _MAX_SHOWN))
    best = max(range(max(1, len(lines) - size + 1)), key=lambda start: sum(scores[start : start + size]))
    return range(max(0, best - 1), min(len(lines), best + size + 1))
