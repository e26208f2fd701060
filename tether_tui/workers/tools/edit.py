"""`edit`: replace one place in a file, or write the whole file."""

from dataclasses import replace

from tether_tui.core.chat import Json
from tether_tui.core.errors import EditError
from tether_tui.core.files import File, FileDiff
from tether_tui.core.text import name_some, one_line
from tether_tui.core.threads import to_the_end
from tether_tui.patch.diff import diff_file
from tether_tui.patch.losses import removed_definitions
from tether_tui.workers.tools import scratch
from tether_tui.workers.tools.base import PATH_ALIASES, BadCall, Tool, ToolResult, schema
from tether_tui.workers.tools.paths import no_such_file, resolve
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.edit import edited

_REMARKS = ("description", "explanation", "reason", "summary")


def _propose(area: WorkArea, arguments: Json) -> tuple[str, File, FileDiff, str]:
    path = resolve(area, arguments["path"])
    if (area.workspace.tree.root / path).is_dir():
        raise BadCall(f"{path} is a folder. Name a file.")
    before, old = area.workspace.read(path), arguments.get("old")
    if before is None and old:
        raise BadCall(no_such_file(area, path))
    after = edited(path, before, arguments["new"], old, everywhere=arguments.get("all", False))
    if (lost := _lost(area, path, before, after)) and not old:
        raise EditError(
            f"That would delete {lost} from {path}, so nothing changed. Use `old` to replace only the "
            "lines that change. To delete something, put its code in `old`."
        )
    return path, after, diff_file(path, before, after), lost


def _preview(area: WorkArea, arguments: Json) -> tuple[FileDiff, ...]:
    return () if scratch.name_of(area, arguments["path"]) else (_propose(area, arguments)[2],)


def _lost(area: WorkArea, path: str, before: File | None, after: File) -> str:
    """The user's definitions that a write removes. The model is free to drop its own."""
    if area.gate.is_protected(path):
        return ""  # The whole change will be dropped, and recorded as a finding.
    own = {found.full_name for found in removed_definitions(path, before, area.workspace.original(path))}
    return name_some(
        [f.full_name for f in removed_definitions(path, before, after) if f.full_name not in own]
    )


def _unknown_argument(arguments: Json) -> str:
    """Ignoring an argument that names a place, such as `line`, would put a fragment over the whole file."""
    unknown = [key for key in arguments if key not in ("path", "old", "new", "all", *_REMARKS)]
    if arguments.get("old") or not unknown:
        return ""
    return f"edit takes no {one_line(unknown[0], 40)}. Put the text to replace in old."


async def _edit(area: WorkArea, arguments: Json) -> ToolResult:
    if name := scratch.name_of(area, arguments["path"]):
        before = scratch.read(area, name)
        after = edited(
            name, before, arguments["new"], arguments.get("old"), everywhere=arguments.get("all", False)
        )
        scratch.write(area, name, after)
        return ToolResult(f"Wrote /tmp/{name}, which is no part of the patch.", "scratch")

    path, after, diff, lost = await to_the_end(lambda: _propose(area, arguments))
    await to_the_end(lambda: area.workspace.write(path, after))
    verb = "Created" if diff.status == "added" else "Edited"
    removed = f" It no longer defines {lost}." if lost else ""
    size = f"+{diff.added} −{diff.removed}"
    extent = f" Lines: {size}." if arguments.get("all") else ""
    return ToolResult(f"{verb} {path}.{extent}{removed}", size)


EDIT = Tool(
    schema(
        "edit",
        "Replace the one place that matches old with new. Without old, write the whole file.",
        {"path": "string", "new": "string"},
        {"old": "string"},
    ),
    _edit,
    example={"path": "src/app.py", "old": "a - b", "new": "a + b"},
    acts=True,
    preview=_preview,
    find_problem=_unknown_argument,
    aliases=PATH_ALIASES
    | dict.fromkeys(("old_string", "old_str", "old_text", "oldtext"), "old")
    | dict.fromkeys(("new_string", "new_str", "new_text", "newtext", "content"), "new")
    | {"replace_all": "all"},
)
EDIT_ALL = replace(
    EDIT,
    schema=schema(
        "edit",
        "Replace the one place that matches old with new; with all, every place. Without old, write the "
        "whole file.",
        {"path": "string", "new": "string"},
        {"old": "string", "all": "boolean"},
    ),
)
