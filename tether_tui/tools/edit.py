"""`edit`: replace one place in a file, or write the whole file."""

from tether_tui.core.chat import Json
from tether_tui.core.files import File, FileDiff
from tether_tui.core.text import one_line
from tether_tui.core.threads import to_the_end
from tether_tui.tools.base import PATH_ALIASES, BadCall, Tool, ToolResult, schema
from tether_tui.tools.paths import no_such_file, resolve
from tether_tui.tools.work_area import WorkArea
from tether_tui.workspace.diff import diff_file
from tether_tui.workspace.edit import edited

_REMARKS = ("description", "explanation", "reason", "summary")


def _propose(area: WorkArea, arguments: Json) -> tuple[str, File, FileDiff]:
    path = resolve(area, arguments["path"])
    if (area.workspace.tree.root / path).is_dir():
        raise BadCall(f"{path} is a folder. Name a file.")
    before, old = area.workspace.read(path), arguments.get("old") or None
    if before is None and old is not None:
        raise BadCall(no_such_file(area, path))
    after = edited(path, before, arguments["new"], old)
    return path, after, diff_file(path, before, after)


def _unknown_argument(arguments: Json) -> str:
    """Ignoring an argument that names a place, such as `line`, would put a fragment over the whole file."""
    unknown = [key for key in arguments if key not in ("path", "old", "new", *_REMARKS)]
    if arguments.get("old") or not unknown:
        return ""
    return f"edit takes no {one_line(unknown[0], 40)}. Put the text to replace in old."


async def _edit(area: WorkArea, arguments: Json) -> ToolResult:
    path, after, diff = await to_the_end(lambda: _propose(area, arguments))
    await to_the_end(lambda: area.workspace.write(path, after))
    verb = "Created" if diff.status == "added" else "Edited"
    return ToolResult(f"{verb} {path}.", f"+{diff.added} −{diff.removed}")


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
    preview=lambda area, arguments: (_propose(area, arguments)[2],),
    find_problem=_unknown_argument,
    aliases=PATH_ALIASES
    | dict.fromkeys(("old_string", "old_str", "old_text", "oldtext"), "old")
    | dict.fromkeys(("new_string", "new_str", "new_text", "newtext", "content"), "new"),
)
