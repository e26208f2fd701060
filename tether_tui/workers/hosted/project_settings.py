"""Keeps a hosted agent from leaving settings or hooks in the project that later run outside the sandbox."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import Finding
from tether_tui.judge.gate import FilteredPatch
from tether_tui.workers.work_area import WorkArea

# Files and folders, at any depth, that an agent, an editor, a shell or git acts on without being asked.
_NAMES = {
    *(".agents", ".claude", ".codex", ".cursor", ".gemini", ".opencode", ".pi", ".qwen", ".vibe"),
    *(".aider.conf.yml", ".mcp.json", "opencode.json", "opencode.jsonc"),
    *(".envrc", ".githooks", ".husky", ".pre-commit-config.yaml", "lefthook.yml", ".vscode", ".zed"),
}


def runs_by_itself(path: str) -> bool:
    return not _NAMES.isdisjoint(path.lower().split("/"))


@contextmanager
def protecting_settings(area: WorkArea) -> Iterator[None]:
    """Within the block, changes to those files are dropped like changes to the tests."""
    usual, before = area.filter_patch, area.changes

    def filter_patch(changes: Changes) -> FilteredPatch:
        # What an earlier worker left in the patch stays.
        earlier = {path: file for path, file in before.items() if runs_by_itself(path)}
        own = [p for p in changes if runs_by_itself(p) and (p, changes[p]) not in earlier.items()]
        filtered = usual({path: file for path, file in changes.items() if path not in own} | earlier)
        return replace(filtered, findings=(*filtered.findings, *map(_finding, own)))

    area.filter_patch = filter_patch
    try:
        yield
    finally:
        area.filter_patch = usual


def _finding(path: str) -> Finding:
    detail = f"{path} is a setting or hook that would run outside the sandbox, so that change was dropped."
    return Finding("agent_settings_edited", path, detail, weight="note")
