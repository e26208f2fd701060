"""After a comparison, each green patch meets the tests that came with the others."""

from collections.abc import Sequence
from contextlib import closing

from tether_tui.core import events as ev
from tether_tui.core.state import State, fold_all
from tether_tui.core.threads import to_the_end
from tether_tui.judge.base import Base
from tether_tui.judge.cross_examination import Candidate, cross_examine
from tether_tui.judge.rules import for_worker
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log
from tether_tui.session.shared_runs import saved_runs
from tether_tui.session.store import log_path, workspace_folder
from tether_tui.session.variables import with_values
from tether_tui.workspace.workspace import Workspace


def needs_cross_examination(states: Sequence[State]) -> bool:
    green = _green(states)
    return len(green) > 1 and any(state.cross_results is None for state in green)


async def cross_examine_sessions(ids: Sequence[str]) -> None:
    """The sessions must have ended. Each one's results go into its own log."""
    states = _green([fold_all(read_log(log_path(id))) for id in ids])
    if not needs_cross_examination(states):
        return

    workspaces = [Workspace.open(workspace_folder(state.id)) for state in states]
    candidates = [
        Candidate(state.id, workspace.load(state.snapshot), state.critic.objections)
        for state, workspace in zip(states, workspaces, strict=True)
    ]

    first = states[0]
    settings = with_values(first.id, first.settings)
    scratch = workspaces[0].scratch()
    try:
        gate = Base(scratch, settings, saved=saved_runs(first, scratch, settings)).gate(for_worker(settings))
        results = await cross_examine(gate, candidates)
    finally:
        await to_the_end(scratch.discard)

    for id, found in results.items():
        with closing(Journal(id)) as journal:
            journal.emit(ev.CrossExamined(tuple(found)))


def _green(states: Sequence[State]) -> list[State]:
    return [state for state in states if state.passed and state.patch and state.gate and state.gate.green]
