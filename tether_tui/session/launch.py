"""The ways to begin a run. Each is quick, refuses bad input, and leaves the slow work to `Run.play`."""

import errno
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from tether_tui import __version__
from tether_tui.config.resolve import override
from tether_tui.core import events as ev
from tether_tui.core.errors import NoRoomForSession, TetherError
from tether_tui.core.settings import Job, Settings
from tether_tui.core.state import State, fold_all
from tether_tui.core.steering import Nudge
from tether_tui.models.base import Model
from tether_tui.session.after import resolve_after
from tether_tui.session.dependencies import Dependencies, assemble
from tether_tui.session.journal import Journal
from tether_tui.session.log import read_log
from tether_tui.session.run import Run
from tether_tui.session.store import create_session, is_running, log_path, workspace_folder
from tether_tui.session.variables import with_values, without_values
from tether_tui.workspace.bases import has_base, share_bases, use_base
from tether_tui.workspace.workspace import Workspace, check_project

if TYPE_CHECKING:
    from tether_tui.workers.tools.base import Tool


def start(
    job: Job,
    settings: Settings,
    *,
    attended: bool = False,
    model: Model | None = None,
    tools: Sequence["Tool"] = (),
) -> Run:
    """`model` stands in for the one that the settings name; `tools` are offered beside the built-in ones."""
    settings = resolve_after(settings)
    return _begin(job, settings, assemble(job, settings, attended=attended, model=model, tools=tools))


def write_test(job: Job, settings: Settings) -> Run:
    """Only the test writer's phase, so that several repairs can be held to one test."""
    settings = replace(settings, write_test=True, frozen_check=None, apply=False)
    return _begin(job, settings, assemble(job, settings, repair=False))


def resume(
    id: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    nudge: str | None = None,
    attended: bool = False,
    model: Model | None = None,
) -> Run:
    """Go on with a session. For a completed one, `nudge` is the goal of a follow-up, a new session."""
    if is_running(id):
        raise TetherError(f"Session {id} is still running.", f"Attach to it with `tether watch {id}`.")
    events = read_log(log_path(id))
    state = fold_all(events)
    settings = _settings_for(state, overrides)
    is_complete = state.status == "completed" or (state.verdict and state.landed)
    if is_complete and (nudge or not _needs_mending(state)):
        if not nudge:
            raise TetherError(
                f"Session {id} is complete.",
                f'Ask for more with `tether resume {id} --nudge "…"`, or use `tether fork {id} --step N`.',
            )
        job = replace(state.job, goal=nudge, expected_failures=(), group=None)
        settings = _for_follow_up(settings, overrides or {})
        if state.branch and settings.branch == state.branch:
            from tether_tui.patch.commit import next_free_branch

            settings = replace(settings, branch=next_free_branch(Path(job.project), state.branch))
        return _begin(job, settings, assemble(job, settings, attended=attended, model=model), events)
    needs = assemble(state.job, settings, attended=attended, model=model, state=state)
    return _go_on(Journal(id), settings, needs, nudge)


def fork(
    id: str,
    step: int,
    overrides: Mapping[str, Any] | None = None,
    *,
    nudge: str | None = None,
    attended: bool = False,
    model: Model | None = None,
) -> Run:
    """A new session with the files and history as they were at the end of `step`."""
    events = read_log(log_path(id))
    if not events or not 0 <= step <= events[-1].step:
        last = events[-1].step if events else 0
        raise TetherError(f"Session {id} has no step {step}.", f"Choose from 0 (the start) to {last}.")
    past = _up_to(events, step)
    state = fold_all(past)
    settings = _settings_for(state, overrides)
    needs = assemble(state.job, settings, attended=attended, model=model, state=state)
    parent = Workspace.open(workspace_folder(id))
    if state.base != fold_all(events).base and not has_base(parent.folder, state.base):
        raise TetherError(
            f"`tether clean` has removed the files that session {id} had at step {step}.",
            "Choose a later step.",
        )

    journal = _new_journal()
    folder = parent.branch(workspace_folder(journal.id)).folder
    share_bases(parent.folder, folder)
    use_base(folder, state.base)
    job = replace(state.job, group=None)
    journal.emit(
        ev.SessionStarted(ev.FORMAT, journal.id, job, state.settings, time.time(), __version__, id, step)
    )
    journal.inherit(past[1:])
    for queued in state.nudges:
        journal.emit(ev.NudgeWithdrawn(queued))
    return _go_on(journal, settings, needs, nudge)


def _for_follow_up(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """After a fix comes a change, and after a question another, unless the user says otherwise."""
    job = "change" if settings.job == "fix" and "job" not in overrides else settings.job
    target = settings.target if "target" in overrides else ()
    return replace(
        settings,
        job=job,
        target=target,
        allow_green=True,
        write_test=False,
        test_model=None,
        frozen_check=None,
    )


def _needs_mending(state: State) -> bool:
    """The patch was left for the user to apply, and the project has since changed under it."""
    from tether_tui.session.landing.lander import conflict_of

    if not state.can_apply or state.settings.branch:
        return False
    try:
        return bool(conflict_of(Workspace.open(workspace_folder(state.id)), state.snapshot))
    except TetherError:
        return False


def _begin(job: Job, settings: Settings, needs: Dependencies, earlier: Sequence[ev.Event] = ()) -> Run:
    if not job.goal.strip():
        raise TetherError("The goal is empty.", "Say what is wrong, in a sentence.")
    check_project(Path(job.project))
    journal = _new_journal()
    logged = without_values(journal.id, settings)
    journal.emit(ev.SessionStarted(ev.FORMAT, journal.id, job, logged, time.time(), __version__))
    if earlier:
        from tether_tui.session.follow_up import hand_over  # Other starts draw their first frame without it.

        journal.emit(hand_over(earlier, journal.id))
    return Run(journal, needs)


def _new_journal() -> Journal:
    try:
        return Journal(create_session())
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        cause = f"Cannot create a session: {error.strerror}."
        raise NoRoomForSession(cause, "Free some space (`tether clean` can), then try again.") from error


def _go_on(journal: Journal, settings: Settings, needs: Dependencies, nudge: str | None) -> Run:
    journal.emit(ev.SessionResumed(without_values(journal.id, settings)))
    run = Run(journal, needs)
    if nudge:
        run.steer(Nudge(nudge))
    return run


def _settings_for(state: State, overrides: Mapping[str, Any] | None) -> Settings:
    if not state.id:
        raise TetherError("That session ended before it had recorded its job.", "Start it again.")
    settings = with_values(state.id, state.settings)
    if state.has_begun:
        settings = replace(settings, after=())  # It got past those.
    settings = override(settings, overrides or {})
    if "after" in (overrides or {}):
        settings = resolve_after(settings, "" if state.landed else state.id)
    return replace(settings, apply=False) if state.job.task_id else settings


_AFTER_A_STEP = (
    ev.NudgeDelivered,
    ev.Stalled,
    ev.ModelSwitched,
    ev.HandedOver,
    ev.AbortRequested,
    ev.PatchApplied,
    ev.PatchCommitted,
    ev.Rebased,
    ev.RebaseUndone,
    ev.SessionEnded,
)
_BEFORE_THE_NEXT = (ev.HistoryFolded, ev.ConversationStarted, ev.StrategyChosen)


def _up_to(events: list[ev.Event], step: int) -> list[ev.Event]:
    """The events through `step`, without what the parent did next: the fork is there to do otherwise."""
    starts = (i for i, event in enumerate(events) if isinstance(event, ev.StepStarted) and event.step == step)
    for index in range(max(starts, default=0), len(events)):
        if events[index].step > step or isinstance(events[index], _AFTER_A_STEP + _BEFORE_THE_NEXT):
            return events[:index]
    return events
