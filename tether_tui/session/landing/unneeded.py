"""Finding the parts of a verified fix that the tests do not need, after its session has ended."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from tether_tui.core.files import ChangedLine, Changes, File
from tether_tui.core.state import State
from tether_tui.core.threads import to_the_end
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.rules import for_worker
from tether_tui.patch.shrink import shrink
from tether_tui.session.store import workspace_folder
from tether_tui.session.variables import with_values
from tether_tui.workspace.lines import edits
from tether_tui.workspace.source import split_lines, text_of
from tether_tui.workspace.workspace import Workspace


@dataclass(frozen=True)
class Unneeded:
    snapshot: str
    """The patch that this was found in."""
    smaller: Changes
    lines: dict[str, frozenset[ChangedLine]]
    """The lines of that patch that `smaller` does without, by path."""

    @property
    def count(self) -> int:
        return sum(map(len, self.lines.values()))


async def find_unneeded(state: State, on_run: Callable[[], object] = lambda: None) -> Unneeded | None:
    """It takes no lock and logs nothing, so the patch can be applied, undone or committed meanwhile."""
    assert state.gate
    settings = with_values(state.id, state.settings)
    seconds = state.gate.seconds
    stored = await to_the_end(lambda: Workspace.open(workspace_folder(state.id)))
    patch, workspace = await to_the_end(lambda: stored.load(state.snapshot)), stored.scratch()
    try:
        gate = await to_the_end(lambda: Base(workspace, settings).gate(for_worker(settings)))

        def original(path: str) -> File | None:
            """None keeps the file's change whole: a new test is never needed, and a mode has no line."""
            stays = gate.is_test_file(path) or state.patch[path].note
            return None if stays else workspace.original(path)

        async def is_green(changes: Changes) -> bool:
            on_run()
            was_red = (await gate.baseline()).status == "red"
            return was_red and (await gate.run(changes, usual_seconds=seconds)).green

        smaller = await shrink(patch, original, is_green)
        if smaller == patch:
            return None
        if not (await judge(gate.base, smaller, gate.rules)).is_sound:
            return None
        lines = {
            path: frozenset(_lines_without(old, file, smaller.get(path, old)))
            for path, file in patch.items()
            if (old := original(path)) and smaller.get(path, old) != file
        }
        return Unneeded(state.snapshot, smaller, lines)
    finally:
        await to_the_end(workspace.discard)


def _lines_without(original: File, whole: File | None, smaller: File | None) -> Iterator[ChangedLine]:
    old, new, less = (split_lines(text_of(file)) for file in (original, whole, smaller))
    still_removed = {at for edit in edits(old, less) for at in range(edit.start, edit.end)}
    not_added = {at for edit in edits(less, new) for at in range(edit.new_start, edit.new_end)}
    for edit in edits(old, new):
        yield from (("-", at + 1) for at in range(edit.start, edit.end) if at not in still_removed)
        yield from (("+", at + 1) for at in range(edit.new_start, edit.new_end) if at in not_added)
