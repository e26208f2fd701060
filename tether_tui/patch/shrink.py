"""Taking back the parts of a green patch that the tests do not need."""

import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from tether_tui.core.files import Changes, File
from tether_tui.judge.languages.code import parse
from tether_tui.workspace.edit import splice_lines
from tether_tui.workspace.source import text_of

MOST_RUNS = 12
MOST_SECONDS = 20.0
"""No run of the gate starts after this long."""


@dataclass(frozen=True)
class Part:
    """Lines `start + 1` to `end` of a file, and what takes their place."""

    path: str
    start: int
    end: int
    lines: tuple[str, ...]


def parts_of(path: str, before: str, after: str) -> Iterator[Part]:
    """Where as many lines are written as are removed, each line is a part of its own."""
    old, new = before.removesuffix("\n").split("\n"), after.removesuffix("\n").split("\n")
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        written = new[new_start:new_end]
        if tag == "replace" and end - start == len(written):
            yield from (Part(path, at, at + 1, (line,)) for at, line in enumerate(written, start))
        elif tag != "equal":
            yield Part(path, start, end, tuple(written))


def with_parts(file: File, parts: Sequence[Part]) -> File:
    """The other lines keep their exact bytes."""
    for part in reversed(parts):
        file = splice_lines(file, part.start + 1, part.end, "".join(f"{line}\n" for line in part.lines))
    return file


async def shrink(
    changes: Changes, original: Callable[[str], File | None], is_green: Callable[[Changes], Awaitable[bool]]
) -> Changes:
    """`changes`, without each part that the gate stays green without. New and deleted files stay."""
    edited = {
        path: old
        for path, new in changes.items()
        if text_of(new) and (old := original(path)) and text_of(old)
    }
    parts = [
        part for path, old in edited.items() for part in parts_of(path, text_of(old), text_of(changes[path]))
    ]
    deadline, tried = time.monotonic() + MOST_SECONDS, set[tuple[Part, ...]]()

    async def try_only(kept: Sequence[Part]) -> Changes | None:
        if not kept or tuple(kept) in tried or len(tried) >= MOST_RUNS or time.monotonic() > deadline:
            return None
        smaller = {path: file for path, file in changes.items() if path not in edited}
        for path in {part.path for part in kept}:
            smaller[path] = with_parts(edited[path], [part for part in kept if part.path == path])
            if _is_broken(path, smaller[path]) and not _is_broken(path, changes[path]):
                return None
        tried.add(tuple(kept))
        return smaller if await is_green(smaller) else None

    # Most fixes are one part, and finding it takes back even parts that depend on each other.
    for part in parts[: MOST_RUNS // 2] if len(parts) > 1 else ():
        if alone := await try_only([part]):
            return alone
    best = changes
    for part in reversed(
        parts
    ):  # From the end, so that a use goes before the import or helper that it needs.
        others = [other for other in parts if other is not part]
        if smaller := await try_only(others):
            best, parts = smaller, others
    return best


def _is_broken(path: str, file: File | None) -> bool:
    code = parse(path, text_of(file))
    return bool(code and code.syntax_problem)
