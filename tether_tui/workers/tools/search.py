"""`search`: the lines of the project that match a pattern, or the files that match a glob."""

import asyncio
import re
import time
from collections.abc import Iterator, Sequence

from tether_tui.core.chat import Json
from tether_tui.core.text import estimate_tokens, plural, printable
from tether_tui.workers.tools.base import PATH_ALIASES, BadCall, Tool, ToolResult, schema
from tether_tui.workers.tools.paths import no_such_file, resolve
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.source import text_of

SECONDS = 20.0
_LINE_WIDTH = 240


async def _search(area: WorkArea, arguments: Json) -> ToolResult:
    paths = await asyncio.to_thread(_files, area, arguments)
    if not arguments.get("pattern"):
        return _listing(paths, "file", area.result_tokens)
    try:
        lines = await asyncio.to_thread(list, _matches(area, paths, arguments["pattern"]))
    except TimeoutError:
        raise BadCall(f"The search took over {SECONDS:g} s. Simplify pattern, or give a path.") from None
    return _listing(lines, "line", area.result_tokens)


def _files(area: WorkArea, arguments: Json) -> list[str]:
    """The source files as the patch leaves them, so nothing that is ignored, installed or private."""
    place = resolve(area, arguments.get("path") or ".")
    deleted = {path for path, file in area.changes.items() if file is None}
    paths = sorted({*area.workspace.files(), *area.changes} - deleted)
    paths = [path for path in paths if not place or f"{path}/".startswith(f"{place}/")]
    if place and not paths:
        if (area.workspace.tree.project / place).exists():
            raise BadCall(f"{place} holds no source file, and search leaves out what is ignored.")
        raise BadCall(no_such_file(area, place))
    if not arguments.get("glob"):
        return paths

    from pathspec import GitIgnoreSpec  # Slow to import, and most sessions never search.

    try:
        globs = GitIgnoreSpec.from_lines(_expanded(arguments["glob"].removeprefix("./")), backend="simple")
    except ValueError:
        raise BadCall("glob must be like *.py or src/**/*.{ts,tsx}.") from None
    return [p for p in paths if globs.match_file(p) or globs.match_file(p.removeprefix(f"{place}/"))]


def _expanded(glob: str) -> list[str]:
    """`*.{ts,tsx}` as two globs."""
    if braces := re.fullmatch(r"(.*?)\{([^{}]*)\}(.*)", glob):
        return [braces[1] + choice + braces[3] for choice in braces[2].split(",")]
    return [glob]


def _matches(area: WorkArea, paths: Sequence[str], expression: str) -> Iterator[str]:
    import regex  # Unlike `re`, it can stop a pattern that would backtrack for ever.

    try:
        pattern = regex.compile(expression, regex.MULTILINE)
    except regex.error as error:
        raise BadCall(f"pattern is not a regular expression: {error}. Escape what is plain text.") from None

    deadline = time.monotonic() + SECONDS
    for path in paths:
        text = text_of(area.current(path))
        number = 1
        position = 0
        while position < len(text):
            found = pattern.search(text, position, concurrent=True, timeout=_seconds_until(deadline))
            if found is None:
                break
            number += text.count("\n", position, found.start())
            start = text.rfind("\n", 0, found.start()) + 1
            position = text.find("\n", found.start()) + 1 or len(text)
            # Of a long line, as in minified code, the part around the match is shown.
            start = max(start, found.start() - _LINE_WIDTH // 2)
            yield f"{path}:{number}: {text[start : min(position, start + _LINE_WIDTH)].rstrip()}"
            number += 1


def _seconds_until(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


def _listing(lines: Sequence[str], noun: str, tokens: int) -> ToolResult:
    shown: list[str] = []
    for line in lines:
        tokens -= estimate_tokens(line) + 1
        if tokens < 0:
            shown.append(f"[{plural(len(lines) - len(shown), f'more {noun}')}; narrow it with path or glob]")
            break
        shown.append(line)
    return ToolResult(printable("\n".join(shown)) or "Nothing matches.", plural(len(lines), noun))


SEARCH = Tool(
    schema(
        "search",
        "Find the lines that match a regular expression, under path and in files that match glob. "
        "Without pattern, list those files.",
        {},
        {"pattern": "string", "path": "string", "glob": "string"},
    ),
    _search,
    example={"pattern": "def total", "glob": "*.py"},
    aliases=PATH_ALIASES | {"query": "pattern", "regex": "pattern", "include": "glob"},
)
