"""`read`: a file, or a folder."""

import os

from tether_tui.core.chat import Json
from tether_tui.core.files import File
from tether_tui.core.text import clip, estimate_tokens, plural
from tether_tui.workers.tools import scratch
from tether_tui.workers.tools.base import PATH_ALIASES, BadCall, Tool, ToolResult, schema
from tether_tui.workers.tools.paths import no_such_file, resolve
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.source import decode, is_binary

LINE_LIMIT = 500


async def _read(area: WorkArea, arguments: Json) -> ToolResult:
    if (name := scratch.name_of(area, arguments["path"])) and (file := scratch.read(area, name)):
        return _show(arguments["path"], file, arguments, area.result_tokens)

    path = resolve(area, arguments["path"] or ".")
    folder = area.workspace.tree.root / path
    if folder.is_dir():
        names = sorted(entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in os.scandir(folder))
        return _page(names, arguments, area.result_tokens, "name")
    file = area.workspace.read(path)
    if file is None:
        raise BadCall(no_such_file(area, path))
    return _show(path, file, arguments, area.result_tokens)


def _show(path: str, file: File, arguments: Json, tokens: int) -> ToolResult:
    if is_binary(file.data):
        return ToolResult(f"{path} is a binary file of {len(file.data):,} bytes.", "binary")
    lines = decode(file.data).removesuffix("\n").split("\n") if file.data else []
    return _page(lines, arguments, tokens, "line")


def _page(lines: list[str], arguments: Json, tokens: int, noun: str) -> ToolResult:
    """Lines carry no numbers: they cost tokens, and models copy them into their edits."""
    if not lines:
        return ToolResult("(empty)", "empty")
    start = max(1, arguments.get("start", 1))
    end = arguments["end"] if arguments.get("end", 0) > 0 else len(lines)
    if start > min(end, len(lines)):
        raise BadCall(f"There is nothing from {start} to {end}: it has {plural(len(lines), noun)}.")
    wanted, shown = lines[start - 1 : end], list[str]()
    width = max(LINE_LIMIT, tokens // 4)
    for line in wanted:
        shown.append(clip(line, width))
        tokens -= estimate_tokens(shown[-1]) + 1
        if tokens < 0:
            break
    text, last = "\n".join(shown), start + len(shown) - 1
    if len(shown) < len(wanted):
        text += f"\n[{noun}s {start} to {last} of {len(lines)}; for more, read with start={last + 1}]"
    whole = len(shown) == len(lines)
    return ToolResult(text, plural(len(lines), noun) if whole else f"{start}–{last} of {len(lines)}")


READ = Tool(
    schema("read", "Show a file or a folder.", {"path": "string"}, {"start": "integer", "end": "integer"}),
    _read,
    example={"path": "src/app.py"},
    aliases=PATH_ALIASES | {"start_line": "start", "end_line": "end", "offset": "start"},
)
