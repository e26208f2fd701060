"""Pick the project's own frames out of a printed stack, in any language."""

import os
import posixpath
import re
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from tether_tui.core.gate import Frame
from tether_tui.judge.languages.table import is_python

Locate = Callable[[str], str]
"""From a file's name as a runner printed it to its path in the project, or "" if it is not the project's."""

_PYTHON = re.compile(r'File "([^"]+)", line (\d+)(?:,? in (\S+))?')
_PLACE = re.compile(r":(\d{1,7})(?::\d+)?[):']*(?: in (\S+)| \w*)?$")
_LONGEST_LINE = 500


def locator(paths: Collection[str], *roots: Path) -> Locate:
    prefixes = [f"{root}/" for each in roots for root in (each, os.path.realpath(each))]

    @cache
    def locate(name: str) -> str:
        path = posixpath.normpath(next((name[len(p) :] for p in prefixes if name.startswith(p)), name))
        if path in paths or path.startswith("/") or "." not in path:
            return path if path in paths else ""
        # The command may have run in a subfolder.
        matches = [each for each in paths if each.endswith(f"/{path}")]
        return matches[0] if len(matches) == 1 else ""

    return locate


def python_frames(text: str, locate: Locate) -> tuple[Frame, ...]:
    """In the order printed."""
    found = (_PYTHON.match(line.strip()[:_LONGEST_LINE]) for line in text.splitlines())
    frames = (Frame(locate(match[1]), int(match[2][:9]), match[3] or "") for match in found if match)
    return tuple(frame for frame in frames if frame.path)


def printed_frames(text: str, locate: Locate) -> tuple[Frame, ...]:
    """Outermost first. Python prints them that way; JavaScript, Java and Rust print the innermost first."""
    if frames := python_frames(text, locate):
        return frames
    frames = tuple(filter(None, (_frame(line.strip()[:_LONGEST_LINE], locate) for line in text.splitlines())))
    return frames if frames and is_python(frames[0].path) else frames[::-1]


def _frame(line: str, locate: Locate) -> Frame | None:
    place = _PLACE.search(line)
    if place is None:
        return None
    function, _, name = line[: place.start()].removeprefix("at ").rpartition("(")
    path = locate(unquote(name.removeprefix("file://")) if name.startswith("file://") else name)
    return Frame(path, int(place[1]), place[2] or function.strip()) if path else None
