"""Everything that a run needs and that could be refused, gathered before a session is created."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tether_tui.config.agents import check_agent
from tether_tui.config.resolve import is_on_workers_server
from tether_tui.config.user import load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings
from tether_tui.core.state import State
from tether_tui.models.base import Model
from tether_tui.models.connect import connect
from tether_tui.models.served import preload_client
from tether_tui.sandbox.base import Sandbox
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.workers.roles.critic.choice import Off, choose_critic

if TYPE_CHECKING:
    from tether_tui.session.frozen_test import FrozenTest
    from tether_tui.workers.tools.base import Tool


class Models:
    """The models of one run, each connected once and all closed together."""

    def __init__(self, settings: Settings, given: Model | None) -> None:
        self._settings = settings
        self._open = {settings.model: given} if given else {}
        self._needs_client = given is None and not settings.agent

    async def preload(self) -> None:
        if self._needs_client:
            await preload_client()

    def get(self, name: str) -> Model:
        if name not in self._open:
            base_url, context = self._settings.base_url, self._settings.context
            if name == self._settings.critic and not is_on_workers_server(name, self._settings):
                base_url = context = None
            self._open[name] = connect(
                name, base_url=base_url, context=context, api_key=load_config().api_key
            )
        return self._open[name]

    async def close(self) -> None:
        for model in self._open.values():
            await model.close()


@dataclass(frozen=True)
class Dependencies:
    sandbox: Sandbox
    models: Models
    extra_tools: Sequence["Tool"]
    attended: bool
    frozen_test: "FrozenTest | None"
    repair: bool
    """False when the session is only to write a test."""


def _check_workers(settings: Settings, models: Models) -> None:
    """A wrong name in `--then` is refused now, not when the first worker has failed."""
    if not settings.agent:
        models.get(settings.model)
    elif name := check_agent(settings).model:
        models.get(name)
    if settings.then:
        _check_workers(settings.handed_over(), models)


def check_critic(settings: Settings, models: Models) -> None:
    """A wrong name is refused now, not when the patch is ready."""
    if settings.critic != "auto" and not isinstance(critic := choose_critic(settings), Off):
        _check_workers(critic, models)


def _check_branch(job: Job, settings: Settings, state: State | None) -> None:
    from tether_tui.patch.commit import check_new_branch

    if job.task_id is not None:
        raise TetherError("A task is never changed, so it has no branch to land on.", "Leave out --branch.")
    if state and state.has_begun and not state.base_commit:
        raise TetherError(
            "This session began from your working tree, and --branch needs one that began from a commit.",
            "Start a new session with --branch, or use --commit.",
        )
    check_new_branch(Path(job.project), settings.branch or "")


def _check_job(settings: Settings) -> None:
    tests_first = settings.write_test or settings.frozen_check
    if settings.job == "ask" and (settings.target or tests_first):
        raise TetherError(
            "--job ask runs no tests, so it cannot have a target or a written test.", "Leave one of them out."
        )
    if not settings.verify and (settings.job == "fix" or settings.target or tests_first):
        raise TetherError(
            "There is no gate to decide when the work is done.",
            'Name one with --verify "CMD". For work that needs none, pass --job change or --job ask.',
        )


def assemble(
    job: Job,
    settings: Settings,
    *,
    attended: bool = False,
    model: Model | None = None,
    tools: Sequence["Tool"] = (),
    state: State | None = None,
    repair: bool = True,
) -> Dependencies:
    _check_job(settings)
    if settings.approve and not attended:
        raise TetherError(
            "--approve needs the live screen: without it, nobody would be asked.",
            "Run on a terminal without --headless or --json, or pass --detach or --no-approve.",
        )
    if settings.test_model and not (settings.write_test or settings.frozen_check):
        raise TetherError(
            "--test-model names a test writer, but no test is to be written.", "Add --write-test."
        )
    if settings.commit and job.task_id is None and not settings.branch and settings.job != "ask":
        if not settings.apply:
            raise TetherError("--commit needs the patch to be applied.", "Pass --apply, or --no-commit.")
        from tether_tui.patch.commit import check_can_commit

        check_can_commit(Path(job.project))
    if settings.branch is not None:
        _check_branch(job, settings, state)
    models = Models(settings, model)
    _check_workers(settings, models)
    check_critic(settings, models)
    if settings.write_test and not settings.frozen_check:
        models.get(settings.test_model or settings.model)
    frozen_test = None
    if settings.frozen_check and not (state and state.frozen_test):
        from tether_tui.session.frozen_test import load_frozen_test  # The parsers are slow to import.

        frozen_test = load_frozen_test(settings.frozen_check, Path(job.project))
    return Dependencies(choose_sandbox(settings), models, tools, attended, frozen_test, repair)
