"""`tether doctor --agent`: does the agent start in the sandbox, and open a session? No prompt is sent."""

import shutil
import time
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack

from tether_tui.cli.machine.diagnosis import Diagnosis, failed, not_checked
from tether_tui.config.agents import AgentSpec
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.models.base import Model
from tether_tui.sandbox.choose import choose_sandbox
from tether_tui.sandbox.scratch import scratch_folder
from tether_tui.workers.hosted.acp import acp_agent
from tether_tui.workers.hosted.program import Program
from tether_tui.workers.hosted.proxy import proxy_to

_PATIENCE = 90.0


async def examine_agent(
    spec: AgentSpec, settings: Settings, connect: Callable[[str], Model]
) -> AsyncIterator[Diagnosis]:
    try:
        async with AsyncExitStack() as stack:
            folder = stack.enter_context(scratch_folder("doctor"))
            (project := folder / "project").mkdir()
            proxy = None
            if spec.model:
                stack.push_async_callback((model := connect(spec.model)).close)
                proxy = await stack.enter_async_context(proxy_to(model, lambda event: None))
            program = Program(spec, choose_sandbox(settings), Tree(project, project), folder / "home", proxy)
            program.check_installed()
            found = await _start(program)
    except TetherError as error:
        # The remedy's last sentence would be to run this check.
        yield failed("agent", TetherError(error.cause, error.remedy.partition("Check it with `tether")[0]))
        return
    yield found
    if program.lacks_login:
        detail = "none of its login files or variables is there, so its first prompt may fail"
        yield Diagnosis("login", "WARN", detail, spec.recipe.log_in)
    yield Diagnosis("reach", "PASS", ", ".join(program.started().reach))


async def _start(program: Program) -> Diagnosis:
    name, began = program.spec.name, time.monotonic()
    if program.spec.recipe.protocol == "cli":
        return not_checked(
            "agent", f"{shutil.which(program.spec.argv[0])} is there, but needs a prompt to run"
        )
    async with acp_agent(program, _PATIENCE) as agent:
        title = f"{name} {agent.started.version}".strip()
        return Diagnosis("agent", "PASS", f"{title} opened a session in {time.monotonic() - began:.1f} s")
