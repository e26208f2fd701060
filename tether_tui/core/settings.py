"""What a session is asked to do, and the options that it runs with."""

from typing import Literal

import msgspec

from tether_tui.core.record import Record

JobKind = Literal["fix", "change", "ask"]
Strategy = Literal["auto", "agent", "direct"]
Think = Literal["off", "low", "on"]
SandboxName = Literal["auto", "bwrap", "seatbelt", "docker", "podman", "subprocess"]

OPTIONAL_TOOLS = ("read", "search", "edit", "bash", "test")
SOLVE_MAX_STEPS = 10
HOSTED_MAX_STEPS = 100
"""A step of an ACP agent is one reply of its model, and such agents take many small ones."""


class Job(Record, frozen=True):
    goal: str
    project: str
    """The absolute path of the folder to fix."""
    task_id: str | None = None
    """Set for a task folder, which is never changed."""
    expected_failures: tuple[str, ...] = ()
    group: str | None = None
    """The comparison or eval that this session is part of."""
    environment: str | None = None
    """For a mined task, the checkout whose installed dependencies it runs with."""


class Settings(msgspec.Struct, frozen=True, kw_only=True):
    """Logged whole, defaults included. It must never hold a secret, so the API key travels apart."""

    model: str = "ollama/qwen3.5:9b"
    base_url: str | None = None
    context: int | None = None
    temperature: float | None = None
    """None leaves it to the strategy."""
    seed: int | None = None
    think: Think | None = None
    """None leaves it to the server."""
    agent: str | None = None
    """A hosted agent, as typed. It does the work in place of `model`."""
    then: tuple[str, ...] = ()
    """Who takes over in turn: each a model, or `agent:` and an agent."""

    strategy: Strategy = "auto"
    tools: tuple[str, ...] | None = None
    """None means all that the sandbox makes safe."""
    approve: bool = False
    apply: bool = True
    commit: bool = False
    branch: str | None = None
    after: tuple[str, ...] = ()
    """The sessions whose patches must land before this one starts."""

    max_steps: int | None = None
    """None leaves it to `work_limits`, as for `command_timeout`."""
    attempts: int = 40
    timeout: float | None = None
    gate_timeout: float = 300.0
    command_timeout: float | None = None
    silence_timeout: float = 240.0

    sandbox: SandboxName = "auto"
    image: str | None = None
    network: bool = False
    env: tuple[str, ...] = ()
    """Each is `NAME` or `NAME=VALUE`. A log has only the names."""
    allow_port: tuple[int, ...] = ()
    allow_path: tuple[str, ...] = ()
    allow_install: bool = False
    """Dependencies that the patch declares are installed for the session without asking."""

    job: JobKind = "fix"
    target: tuple[str, ...] = ()
    """Only the red tests whose names contain one of these must turn green."""
    verify: tuple[str, ...] = ()
    protect: tuple[str, ...] = ()
    allow_green: bool = False
    allow_test_edits: bool = False
    min_patch_coverage: float | None = None
    """A percentage of the changed lines."""
    critic: str = "auto"
    """Who tries to prove a green patch wrong: a model, `agent:` and an agent, `auto` or `off`."""

    write_test: bool = False
    test_model: str | None = None
    frozen_check: str | None = None
    rounds: int = 5
    round_steps: int = 6

    @property
    def worker(self) -> str:
        """The name of whoever does the work."""
        return self.agent or self.model

    def handed_over(self) -> "Settings":
        """The settings of the first worker in `then`."""
        name, rest = self.then[0], self.then[1:]
        if (agent := name.removeprefix("agent:")) == name:
            return msgspec.structs.replace(self, model=name, agent=None, then=rest)
        return msgspec.structs.replace(self, agent=agent, then=rest)
