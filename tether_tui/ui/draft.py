"""The choices that a new job starts with. The home screen shows them, and its form changes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from tether_tui.config.resolve import override, resolve_settings
from tether_tui.config.user import load_config
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, JobKind, Settings

if TYPE_CHECKING:
    from tether_tui.session.run import Run


@dataclass(frozen=True)
class Draft:
    project: Path
    job: JobKind = "change"
    worker: str = ""
    """A model, or `agent:` and an agent. Empty until the draft is filled in."""
    gate: str = ""
    apply: bool = True
    approve: bool = False
    write_test: bool = False

    def filled_in(self) -> "Draft":
        """With what is usual for this user and project. It is too slow to come before the first frame."""
        from tether_tui.session.comparison import AGENT_PREFIX

        if self.worker:
            return self

        settings = resolve_settings({})
        worker = AGENT_PREFIX + settings.agent if settings.agent else settings.model
        gate = usual_gate(self.project)
        return replace(self, worker=worker, gate=gate, apply=settings.apply, approve=settings.approve)

    @property
    def facts(self) -> dict[str, str]:
        if not self.worker:
            return {}
        return {
            "Worker": self.worker,
            "Gate": self.gate or "none was found, so a patch will be unverified",
            "Project": str(self.project),
        }

    def start(self, goal: str) -> "Run":
        from tether_tui.session.comparison import AGENT_PREFIX
        from tether_tui.session.launch import start
        from tether_tui.workspace.workspace import check_project

        check_project(self.project)
        if self.job == "fix" and not self.gate:
            raise TetherError("A fix needs a gate.", "Give the command that runs the tests.")

        flags = {
            "agent" if self.worker.startswith(AGENT_PREFIX) else "model": self.worker.removeprefix(
                AGENT_PREFIX
            ),
            "job": self.job,
            "apply": self.apply,
            "approve": self.approve,
            "write_test": self.write_test,
        }
        settings = resolve_settings(flags, self.project)
        if self.gate != " && ".join(settings.verify):
            settings = override(settings, {"verify": (self.gate,) if self.gate else ()})

        return start(Job(goal, str(self.project)), settings, attended=True)


def usual_gate(folder: Path) -> str:
    """The project's own gates, or else the test command that it appears to use."""
    from tether_tui.judge.runners.guess import guess_gate
    from tether_tui.workspace.workspace import check_project

    try:
        check_project(folder)
        return " && ".join(resolve_settings({}, folder).verify) or guess_gate(folder) or ""
    except (TetherError, OSError):
        return ""  # Half a path, perhaps. Starting says what is wrong.


def best_worker(worker: str, models: Sequence[str]) -> str:
    """The built-in default is only a guess, unlike a model that was configured or typed.

    An agent is never chosen for the user: it may cost money, and it reaches the network.
    """
    if models and is_a_guess(worker) and worker not in models:
        return models[0]
    return worker


def is_a_guess(worker: str) -> bool:
    return worker == Settings().model


async def offered_models() -> list[str]:
    """Best first."""
    from tether_tui.models.discover import find_models

    return await find_models(resolve_settings({}).base_url, api_key=load_config().api_key)
