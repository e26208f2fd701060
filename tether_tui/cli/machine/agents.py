"""`tether doctor --agent`: does the agent start in the sandbox, and open a session? No prompt is sent."""

import re
import shutil
import subprocess
import time
from collections.abc import AsyncIterator, Callable, Iterator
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
    if old_node := _old_node(spec):
        yield old_node

    try:
        async with AsyncExitStack() as stack:
            folder = stack.enter_context(scratch_folder("doctor"))
            (project := folder / "project").mkdir()
            proxy = None
            if spec.model:
                stack.push_async_callback((model := connect(spec.model)).close)
                proxy = await stack.enter_async_context(proxy_to(model, lambda event: None))
            tree = Tree(project, project)
            program = Program(spec, settings, choose_sandbox(settings), tree, folder / "home", proxy)
            program.check_installed()
            found = await _start(program)
    except TetherError as error:
        # The remedy's last sentence would be to run this check.
        yield failed("agent", TetherError(error.cause, error.remedy.partition("Check it with `tether")[0]))
        return
    yield found
    for diagnosis in _setup(program):
        yield diagnosis
    yield Diagnosis("reach", "PASS", ", ".join(program.started().reach))


def _setup(program: Program) -> Iterator[Diagnosis]:
    setup = program.user_setup
    if setup.credentials.are_missing:
        detail = "none of its login files or variables is there, so its first prompt may fail"
        yield Diagnosis("login", "WARN", detail, setup.credentials.how_to_log_in)
    elif setup.login:
        yield Diagnosis("login", "PASS", setup.login)

    for warning in setup.warnings:
        yield Diagnosis("settings", "WARN", warning)


def _old_node(spec: AgentSpec) -> Diagnosis | None:
    """On an old Node, npm installs an old release of the agent, and does not say so."""
    if not (spec.recipe.node and shutil.which("node")):
        return None

    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout.strip()
    major = re.match(r"v(\d+)", version)
    if not major or int(major[1]) >= spec.recipe.node:
        return None
    detail = f"Node {version} is too old for the current release of {spec.name}"
    return Diagnosis("node", "WARN", detail, spec.how_to_install)


async def _start(program: Program) -> Diagnosis:
    name, began = program.spec.name, time.monotonic()
    if program.spec.recipe.protocol == "cli":
        return not_checked(
            "agent", f"{shutil.which(program.spec.argv[0])} is there, but needs a prompt to run"
        )
    async with acp_agent(program, _PATIENCE) as agent:
        title = f"{name} {agent.started.version}".strip()
        return Diagnosis("agent", "PASS", f"{title} opened a session in {time.monotonic() - began:.1f} s")
