"""Noticing that the user edits the project while a session runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path

from tether_tui.core.errors import TetherError
from tether_tui.core.files import Changes
from tether_tui.patch.apply import user_changes
from tether_tui.workspace.workspace import Workspace

_DEBOUNCE_MS = 200
_FIRST_LOOK_MS = 500


async def user_edits(workspace: Workspace) -> AsyncIterator[tuple[str, ...]]:
    """The source files whose content the user has changed, as it happens.

    It ends early if the system has no file watches left. Landing still finds every edit.
    """
    from watchfiles import awatch

    project = workspace.project
    # One watch for each source folder, so that `node_modules` and `.git` cost none.
    folders = [project, *(project / folder for folder in workspace.originals.manifest.folders)]
    known: Changes | None = None
    with suppress(OSError, RuntimeError, TetherError):
        async for events in awatch(
            *await asyncio.to_thread(list, filter(Path.is_dir, folders)),
            watch_filter=None,
            recursive=False,
            debounce=_DEBOUNCE_MS,
            rust_timeout=_FIRST_LOOK_MS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        ):
            # The first look catches edits that were made before the watches were in place.
            if not events and known is not None:
                continue
            earlier, known = known or {}, await asyncio.to_thread(user_changes, workspace)
            if paths := [path for path in known if path not in earlier or earlier[path] != known[path]]:
                yield tuple(sorted(paths))
