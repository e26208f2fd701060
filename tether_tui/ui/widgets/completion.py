"""A prompt box that completes `@path` from the files of a project."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from heapq import nsmallest
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line, printable
from tether_tui.core.threads import abandonable
from tether_tui.report.text.lines import Line, annotate, keep_end, span
from tether_tui.ui.keys import bind_hidden, key_for
from tether_tui.ui.widgets.paint import Lines
from tether_tui.ui.widgets.prompt import History, PromptBox

_MENTION = re.compile(r"(?<![^\s(])@([^\s@]*)$")
_SHOWN = 5


def best_paths(paths: Sequence[str], typed: str) -> list[str]:
    """Paths that begin with `typed`, then file names that do, then any that hold it. Short ones first."""
    typed = typed.lower()

    def rank(path: str) -> tuple[bool, bool, int, str]:
        lower = path.lower()
        return not lower.startswith(typed), not lower.rpartition("/")[2].startswith(typed), len(path), path

    return nsmallest(_SHOWN, (path for path in paths if typed in path.lower()), key=rank)


class PathBox(PromptBox):
    """Whoever mounts the box mounts `menu` beside it."""

    BINDINGS = [
        bind_hidden("complete", "tab", "Complete", "Complete the @path that you are typing"),
    ]

    def __init__(
        self, project: Path, hint: str = "", *, history: History = tuple, id: str | None = None
    ) -> None:
        self.menu = Lines(id="paths")
        self.project = project
        self._listed: Path | None = None
        self._search: Callable[[str], list[str]] = lambda _: []
        self._chosen = 0
        super().__init__(hint, history=history, id=id)

    @property
    def _mention(self) -> re.Match[str] | None:
        row, column = self.cursor_location
        return _MENTION.search(self.document.get_line(row), 0, column)

    @property
    def _matches(self) -> list[str]:
        mention = self._mention
        return self._search(mention[1]) if mention and self.has_focus else []

    @property
    def completing(self) -> bool:
        return bool(self._matches)

    def on_mount(self) -> None:
        for name in ("selection", "has_focus"):
            self.watch(self, name, lambda: self._offer(), init=False)

    def _offer(self, chosen: int = 0) -> None:
        if not self._mention:
            self._listed = None  # The files may have changed by the next mention.
        elif self._listed != self.project:
            self._listed = self.project
            self.run_worker(self._list_files(), group="paths", exclusive=True)
        self._chosen = chosen
        self.menu.show(partial(self._menu_lines, self._matches))

    async def _list_files(self) -> None:
        from tether_tui.workspace.listing import list_project

        try:
            paths = list((await abandonable(partial(list_project, self.project))).sources)
        except (TetherError, OSError):
            paths = []  # Starting the run says what is wrong with the project.
        self._search = lru_cache(1)(partial(best_paths, paths))
        self._offer()

    def _menu_lines(self, matches: Sequence[str], width: int) -> list[Line]:
        hint = ((key_for(self, "complete"), "accent"), (" attach", "muted"))
        paths = [keep_end(one_line(path, 400), width - 2) for path in matches]
        return [
            annotate((span(f"▸ {path}", "accent bold"),), [hint], width)
            if index == self._chosen
            else (span(f"  {path}", "muted"),)
            for index, path in enumerate(paths)
        ]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "complete":
            return self.completing
        return super().check_action(action, parameters)

    def action_up(self) -> None:
        if self.completing:
            self._offer(chosen=(self._chosen - 1) % len(self._matches))
        else:
            super().action_up()

    def action_down(self) -> None:
        if self.completing:
            self._offer(chosen=(self._chosen + 1) % len(self._matches))
        else:
            super().action_down()

    def action_complete(self) -> None:
        if mention := self._mention:
            path = printable(self._matches[self._chosen])
            row, _ = self.cursor_location
            text = f'@"{path}" ' if " " in path else f"@{path} "
            self.replace(text, (row, mention.start()), (row, mention.end()), maintain_selection_offset=False)
