"""The critic of a change that no session made: for `tether check` and the hook."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from tether_tui.core import events as ev
from tether_tui.core.critic import Critique
from tether_tui.core.feed import MemoryLog
from tether_tui.core.files import Changes
from tether_tui.core.settings import Job, Settings
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.judgement import Judgement
from tether_tui.judge.rules import Rules


@dataclass(frozen=True)
class CriticOnRequest:
    """No model is called unless a flag or the user's config names one."""

    flags: Mapping[str, Any]
    goal: Callable[[], str]
    earlier: Sequence[Critique] = ()
    """Its work on other versions of the change."""
    watch: ev.Emit = lambda event: None

    async def judge(self, base: Base, change: Changes, rules: Rules) -> Judgement:
        settings = base.settings
        if settings.critic == "off" or (settings.critic == "auto" and "critic" not in self.flags):
            return await judge(base, change, rules)

        # The hook runs after every turn, and these take long to import.
        from tether_tui.session.dependencies import Models, check_critic
        from tether_tui.workers.roles.critic.critic import LiveCritic

        settings = self._with_address(settings)
        log = MemoryLog("", Job(self.goal(), str(base.workspace.project)), settings)
        for critique in self.earlier:
            log.emit(ev.CriticFinished(critique))
        log.subscribe(self.watch)

        models = Models(settings, None)
        try:
            check_critic(settings, models)
            judgement = await judge(base, change, rules, LiveCritic(log, models.get))
        finally:
            await models.close()
        return dataclasses.replace(judgement, critic=log.state.critic)

    def _with_address(self, settings: Settings) -> Settings:
        """There is no worker here, so an address that was typed is the critic's."""
        is_model = settings.critic != "auto" and not settings.critic.startswith("agent:")
        if is_model and "base_url" in self.flags:
            return replace(settings, model=settings.critic)
        return settings
