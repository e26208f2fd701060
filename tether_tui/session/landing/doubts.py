"""What in a patch only the user can decide, because it may be a loss or may not be the whole change."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from posixpath import basename

from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.feed import Recorder
from tether_tui.core.outcome import Verdict
from tether_tui.core.text import file_names_in, name_some
from tether_tui.patch.apply import Landing
from tether_tui.patch.losses import emptied_data, rewritten_binaries, unexplained_removals, unrecoverable
from tether_tui.patch.scratch import NewFiles
from tether_tui.workers.commands import Commands
from tether_tui.workers.work_area import asked_for, asked_now, is_fix
from tether_tui.workspace.ignore import Rules, is_noise, is_secret
from tether_tui.workspace.moves import Moves, find_moves
from tether_tui.workspace.workspace import Workspace

_SHOWN = 5


class NeedsConfirmation(TetherError):
    def __init__(self, id: str, paths: Iterable[str], what: str) -> None:
        self.paths = tuple(paths)
        super().__init__(
            f"The patch {what}, so it waits for your yes.",
            f"Read it with `tether diff {id}`. `tether apply {id} --yes` takes it, and --only a part of it.",
        )

    def as_verdict(self, log: Recorder) -> Verdict:
        """End a session with this. Its log keeps the paths, so that `tether apply` is a yes to them."""
        log.emit(ev.ConfirmationNeeded(self.paths))
        return Verdict("needs_confirmation", f"The gate is green. {self.cause}", self.remedy)


@dataclass(frozen=True)
class Doubt:
    paths: list[str]
    what: str
    """It completes "The patch ..."."""


def check_doubts(log: Recorder, workspace: Workspace, landing: Landing, confirmed: Collection[str]) -> None:
    doubts = _find_doubts(log, workspace, landing)
    paths = sorted({path for doubt in doubts for path in doubt.paths})
    if not set(paths) <= set(confirmed):
        raise NeedsConfirmation(log.state.id, paths, ", and ".join(doubt.what for doubt in doubts))


def _find_doubts(log: Recorder, workspace: Workspace, landing: Landing) -> list[Doubt]:
    """What is on the disk already, from an earlier landing of this patch, is in no doubt."""
    asked = asked_for(log)
    whole = landing.patch
    moves = find_moves({path: after for path, (_, after) in whole.items()}, lambda path: whole[path][0])
    staying = {path: files for path, files in whole.items() if path not in moves}

    def pending(paths: Iterable[str]) -> list[str]:
        return sorted(path for path in paths if path in landing.swaps)

    removals = unexplained_removals(whole, asked)
    trimmed = pending(removals)
    names = [f"{name} from {path}" for path in trimmed for name in removals[path]]

    fixing = is_fix(log.state)
    probes = NewFiles(whole, asked, is_fix=fixing).probes() - set(moves.values())
    emptied = emptied_data(staying, asked_now(log))
    binaries = set(rewritten_binaries(whole, asked_now(log), is_fix=fixing)).difference(emptied)

    # A new branch leaves the user's own files alone.
    unsaved = [] if log.state.settings.branch else unrecoverable(workspace.project, staying)

    doubts = [
        _doubt(pending(unsaved), "deletes or overwrites {}, which git does not have"),
        Doubt(trimmed, f"removes {name_some(names, _SHOWN)}, which you did not name"),
        _doubt(pending(emptied), "loses most of the data in {}, which you did not name"),
        _doubt(pending(binaries), "changes the binary data in {}, which a test may have written"),
        _doubt(pending(probes), "adds {}, which may be only a scratch script"),
        _doubt(pending(_hidden_moves(workspace, moves)), "moves {} to where git ignores it"),
        _doubt(_exposed(workspace, landing), "has git stop ignoring {}, which is private"),
        *_half_moves(log, workspace, landing, moves),
        *_missing_parts(log, workspace),
    ]
    return [doubt for doubt in doubts if doubt.paths]


def _hidden_moves(workspace: Workspace, moves: Moves) -> list[str]:
    is_ignored = workspace.originals.rules.ignores_within
    return [old for old, new in moves.items() if is_ignored(new) and not is_ignored(old)]


def _half_moves(log: Recorder, workspace: Workspace, landing: Landing, moves: Moves) -> Iterator[Doubt]:
    """What a command moves out of the copy, or into a borrowed folder, leaves only its deletion."""
    commands = Commands.of(log.events, log.state.settings.verify)
    borrowed = {basename(path) for path in workspace.originals.borrowed if not is_noise(basename(path))}
    mentioned = sorted(_mentioned(log) & borrowed)
    deleted = [path for path, (_, after) in landing.swaps.items() if after is None and path in landing.patch]
    contents = {after.data for _, after in landing.patch.values() if after}
    names = {basename(path) for path, (_, after) in landing.patch.items() if after}

    for path in deleted:
        before = landing.patch[path][0]
        is_kept = path in moves or (before and before.data in contents)
        if is_kept:
            continue
        if basename(path) in commands.moved and names.isdisjoint(commands.moved):
            yield _doubt([path], "deletes {}, which was moved to where a patch cannot follow")
        elif mentioned:  # Some agents do not show their commands.
            yield _doubt([path], f"deletes {{}}, which may have been moved to {name_some(mentioned)}")


def _missing_parts(log: Recorder, workspace: Workspace) -> list[Doubt]:
    if log.state.applied:
        return []

    left_out = log.state.left_out
    mentioned = _mentioned(log)
    ignored = (file.path for file in left_out if file.reason == "ignored")
    settings = [path for path in ignored if is_secret(basename(path)) and basename(path) in mentioned]
    unfit = [file.path for file in left_out if file.reason in ("too_large", "bad_name")]
    return [
        _doubt(_refused_hooks(log, workspace), "lacks the change to {}, which no worker may make"),
        _doubt(settings, "lacks {}, which may hold secrets and is yours to write"),
        _doubt(unfit, "lacks {}, which a patch cannot hold"),
        _doubt(_named_output(log, workspace), "lacks a change to {}, which you named and the tests write"),
    ]


def _mentioned(log: Recorder) -> set[str]:
    return file_names_in(f"{asked_now(log)} {log.state.summary}")


def _exposed(workspace: Workspace, landing: Landing) -> list[str]:
    """As when a folder moves with its `.gitignore`, and leaves behind what the worker could not see."""
    originals = workspace.originals
    edits = {path: after for path, (_, after) in landing.swaps.items() if basename(path) == ".gitignore"}
    rules = originals.rules.edited(edits, originals.read)

    def is_ignored(path: str, rules: Rules) -> bool:
        return rules.ignores_within(path) or rules.ignores(
            path, is_folder=(workspace.project / path).is_dir()
        )

    private = (path for path in originals.manifest.private if edits and not path.startswith("../"))
    return [path for path in private if is_ignored(path, originals.rules) and not is_ignored(path, rules)]


def _refused_hooks(log: Recorder, workspace: Workspace) -> list[str]:
    """In a change, such an edit may be what was asked for. An agent's new settings files are not."""
    if log.state.settings.job != "change":
        return []
    refused = {finding.path for finding in log.state.findings if finding.kind == "agent_settings_edited"}
    return sorted(path for path in refused if workspace.original(path))


def _named_output(log: Recorder, workspace: Workspace) -> list[str]:
    """Such a file may hold the worker's change under that of the tests, unless it is as they leave it."""
    named = file_names_in(asked_for(log))
    output = (file.path for file in log.state.left_out if file.reason == "test_output")
    paths = [path for path in output if basename(path) in named and path in workspace.originals]
    files = workspace.load(log.state.left_out_snapshot) if paths else {}
    return [
        path for path in paths if path in files and not workspace.writers.is_exact_output(path, files[path])
    ]


def _doubt(paths: list[str], what: str) -> Doubt:
    return Doubt(paths, what.format(name_some(paths, _SHOWN)))
