"""Keeping a session's libraries in step with what its patch declares."""

from collections.abc import Collection, Iterable, Sequence
from secrets import token_hex

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.files import File
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import name_some, one_line
from tether_tui.core.threads import to_the_end
from tether_tui.workers.installs.build import build_layer
from tether_tui.workers.installs.managers import Group, grouped, unlocked
from tether_tui.workers.installs.site import InstallFailed
from tether_tui.workers.steering import Steering
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.layers import Installed
from tether_tui.workspace.nofollow import read_file
from tether_tui.workspace.requirements import Requirement, added, is_manifest

_HOW_TO_ADD = (
    "To add a library, declare it in the project's manifest, such as pyproject.toml or package.json, and run "
    "no installer. It is then installed, if the user allows it, and the lock file is updated for you."
)
_NOT_ALLOWED = "The user has not allowed installs. Do without it, or finish and say that it is needed."


class Installs:
    def __init__(self, area: WorkArea, steering: Steering) -> None:
        self._area = area
        self._steering = steering
        self._approved: set[Requirement] = set()
        self._given_up: set[Requirement] = set()
        """What was last refused, or failed. It is tried again once the declarations change."""

    async def catch_up(self) -> str:
        """Install what the settled patch newly declares. Returns what to tell the worker, if anything."""
        area = self._area
        if area.log.state.settings.job == "ask":
            return ""
        missing = _missing(area)
        if not missing or missing == self._given_up:
            await self._align_lock_files()
            return ""

        names = _names(missing)
        try:
            lock_files = await self._install(missing)
        except InstallFailed as failure:
            self._given_up = missing
            area.log.emit(ev.Noted(f"Not installed: {names}. {one_line(str(failure), 400)}", warning=True))
            return f"Not installed: {names}. {failure}"

        updated = [f"Updated {name_some(lock_files)}."] if lock_files else []
        told = " ".join([f"Installed {names} for this session.", *updated, *_not_updated(area, missing)])
        area.log.emit(ev.Noted(told))
        return told

    async def _install(self, missing: set[Requirement]) -> list[str]:
        """Returns the lock files that changed."""
        area = self._area
        layers = area.workspace.layers
        present = layers.find(area.changes)
        groups = grouped(area.workspace, {*missing, *(present.requirements if present else ())})
        _check(groups)
        await self._get_approval(missing - self._approved)

        area.log.emit(ev.ActivityChanged("command", f"installing {_names(missing)}"))
        installed = await build_layer(area, groups)
        layers.add(installed)
        area.gate.forget_results()
        return await self._write(_lock_files(installed))

    async def _get_approval(self, requirements: set[Requirement]) -> None:
        state = self._area.log.state
        if state.settings.allow_install or not requirements:
            return
        if not self._steering.attended:
            raise InstallFailed(_NOT_ALLOWED)

        call = Call(token_hex(4), "install", {"title": _names(requirements)})
        diffs = tuple(state.patch[path] for path in sorted({each.manifest for each in requirements}))
        answer = await self._steering.approval(ev.ApprovalRequested(call, diffs))
        if not answer.allowed:
            raise InstallFailed(f"The user refused. {answer.reason}".strip())
        self._approved |= requirements

    async def _align_lock_files(self) -> None:
        """A lock file's changes leave the patch with the declaration that caused them, and return with it."""
        area = self._area
        workspace = area.workspace
        declared = added(workspace.originals, area.changes)
        present = workspace.layers.find(area.changes)
        if present and declared.intersection(present.requirements):
            files = _lock_files(present)
            await self._write({path: file for path, file in files.items() if path not in area.changes})
        elif not declared:
            written = (pair for each in workspace.layers.all for pair in _lock_files(each).items())
            stale = [path for path, file in written if area.changes.get(path) == file]
            await self._write({path: workspace.original(path) for path in stale})

    async def _write(self, files: dict[str, File | None]) -> list[str]:
        area = self._area
        changed = [path for path, file in files.items() if area.current(path) != file]

        def write() -> None:
            for path in changed:
                area.workspace.write(path, files[path])

        if changed:
            await to_the_end(write)
            await area.settle()
        return changed


def about_libraries(area: WorkArea) -> str:
    """How the worker gets a library, in a project that has a place to declare one."""
    has_manifest = any(map(is_manifest, area.workspace.files()))
    return _HOW_TO_ADD if has_manifest and area.log.state.settings.job != "ask" else ""


def with_install_advice(area: WorkArea, verdict: Verdict) -> Verdict:
    """The verdict, with what the user must do about the libraries that the patch declares."""
    state = area.log.state
    workspace = area.workspace
    present = workspace.layers.find(area.changes)
    declared = added(workspace.originals, area.changes).union(present.requirements if present else ())
    if not declared or state.job.task_id or state.settings.job == "ask":
        return verdict

    advice = []
    if missing := _missing(area):
        advice.append(f"The patch declares {_names(missing)}, which was not installed.")
    if verdict.status in ("completed", "review"):
        commands = (f"`{one_line(group.command, 300)}`" for group in grouped(workspace, declared))
        advice.append(f"Your own environment is untouched: after landing, run {' and '.join(commands)}.")
        advice += _not_updated(area, declared)
    elif missing and not state.settings.allow_install:
        advice.append(f"To allow that, `tether resume {state.id} --allow-install`.")
    return replace(verdict, remedy=" ".join([verdict.remedy, *advice]).strip())


def _not_updated(area: WorkArea, requirements: Iterable[Requirement]) -> list[str]:
    managers = unlocked(area.workspace, requirements)
    return [f"{each.lock_file} was not updated, since {each.name} is not installed." for each in managers]


def _missing(area: WorkArea) -> set[Requirement]:
    present = area.workspace.layers.find(area.changes)
    return added(area.workspace.originals, area.changes).difference(present.requirements if present else ())


def _check(groups: Sequence[Group]) -> None:
    for group in groups:
        if elsewhere := [each for each in group.requirements if not each.wanted]:
            raise InstallFailed(f"Only a registry's packages can be, and {_names(elsewhere)} is not one.")
        if group.folder.startswith(".."):
            raise InstallFailed(
                f"The lock file, {group.lock_file}, is outside this folder. The user must start Tether there."
            )


def _lock_files(installed: Installed) -> dict[str, File | None]:
    files = {path: read_file(installed.layer.project, path) for path in installed.lock_files}
    return {path: file for path, file in files.items() if file and file.kind != "symlink"}


def _names(requirements: Collection[Requirement]) -> str:
    return name_some(sorted({each.text for each in requirements}), 8)
