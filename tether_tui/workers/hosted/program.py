"""Starting a hosted agent's program in the sandbox, and explaining why it failed."""

import asyncio
import math
import os
import re
import shlex
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path

from tether_tui.config.agents import HOSTED_VARIABLE, AgentSpec, ModelSetup
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Tree
from tether_tui.core.text import one_line, printable
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Command, Process, Sandbox
from tether_tui.sandbox.toolchains import program_files
from tether_tui.workers.hosted.home import furnished, users_file
from tether_tui.workers.hosted.proxy import Proxy

_KEPT_BYTES = 8192
_LAST_LINES = 8
_EXIT_SECONDS = 2.0


class AgentError(TetherError):
    """The agent cannot start, log in or go on."""


class Program:
    def __init__(
        self, spec: AgentSpec, sandbox: Sandbox, tree: Tree, home: Path, proxy: Proxy | None = None
    ) -> None:
        self.spec, self.proxy = spec, proxy
        self.last_heard = 0.0
        self.folder = sandbox.inside(tree)
        self._sandbox, self._tree, self._home = sandbox, tree, home
        self._output = b""
        self._process: Process | None = None
        # With Tether's model the agent needs no login, and the user's settings could choose another.
        recipe, uses_login = spec.recipe, not spec.model
        self.mode = (recipe.isolated_mode if sandbox.isolated else "") or recipe.mode
        self._setup = (recipe.model if spec.model else None) or ModelSetup()
        self._login = recipe.login if uses_login else ()
        self._settings = recipe.settings if uses_login else ()
        self._passed = {
            name: os.environ[name] for name in recipe.pass_env if uses_login and name in os.environ
        }

    def started(self, version: str = "", conversation: str = "") -> ev.AgentStarted:
        spec, cannot = self.spec, dict[ev.Ability, str]()
        if spec.cannot_ask:
            cannot["approve"] = spec.cannot_ask
        if not spec.model:
            cannot["requests"] = "The agent reaches its model by itself. To see its requests, use NAME=MODEL."
        return ev.AgentStarted(spec.name, version, conversation, self._reach(), cannot, bool(spec.model))

    @asynccontextmanager
    async def running(self, argv: Sequence[str]) -> AsyncIterator[Process]:
        """No process of the agent outlives the block."""
        self.check_installed()
        self._output, self.last_heard = b"", time.monotonic()
        async with AsyncExitStack() as stack:
            with self._starting():
                files = {path: self._filled(text) for path, text in self._setup.files.items()}
                home = furnished(self._home, self._login, self._settings, files)
                stack.push_async_callback(to_the_end, (copies := ExitStack()).close)
                await to_the_end(lambda: copies.enter_context(home))
                process = await stack.enter_async_context(self._sandbox.start(self._command(argv)))
            self._process, self._stderr = process, asyncio.create_task(self._read_stderr(process))
            stack.callback(self._stderr.cancel)
            yield process
            await process.stop()

    def heard(self, output: bytes) -> None:
        """Keep the end of what the agent printed, to explain a failure."""
        self._output = (self._output + output[-_KEPT_BYTES:])[-_KEPT_BYTES:]
        self.last_heard = time.monotonic()

    def error(self, what: str, remedy: str = "") -> AgentError:
        lines = printable(self._output.decode(errors="replace")).splitlines()
        last = [one_line(line, 300) for line in lines if line.strip()][-_LAST_LINES:]
        words = "\nIts last output:\n" + "\n".join(last) if last else ""
        check = f"Check it with `tether doctor --agent {shlex.quote(self.spec.text)}`."
        return AgentError(f"{self.spec.name} {what}{words}", f"{remedy} {check}".strip())

    async def exit_error(self) -> AgentError:
        """For an agent that has closed its output."""
        assert self._process
        how = "closed its output."
        with suppress(TimeoutError):
            async with asyncio.timeout(_EXIT_SECONDS):
                code, limit = await self._process.wait()
                how = f"was stopped by the sandbox's {limit} limit." if limit else f"exited with code {code}."
                await asyncio.wait([self._stderr])
        return self.error(how)

    def hang_error(self, seconds: float) -> AgentError:
        return self.error(f"sent nothing for {seconds:g} s.", "If it is only slow, raise --silence-timeout.")

    @property
    def has_key(self) -> bool:
        return any(name.endswith("_KEY") for name in self._passed)

    @property
    def lacks_login(self) -> bool:
        return bool(self._login) and not (
            self._passed or any(users_file(path).exists() for path in self._login)
        )

    def _reach(self) -> tuple[str, ...]:
        if not self._sandbox.isolated:
            return "the network", "all your files (the subprocess sandbox does not isolate)"
        copied = [f"~/{path}" for path in (*self._login, *self._settings) if users_file(path).exists()]
        reach = ["the private copy", "the network"]
        reach += [f"a copy of {', '.join(copied)}"] if copied else []
        return (*reach, *(f"${name}" for name in self._passed))

    def check_installed(self) -> None:
        if missing := self.spec.missing_programs:
            install = self.spec.recipe.install
            raise AgentError(
                f"{missing[0]} is not installed, or not on PATH.",
                f"Install it with `{install}`." if install else "Install it, or correct the agent's command.",
            )

    @contextmanager
    def _starting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self.error(f"could not be started: {one_line(str(error), 300)}.") from error

    def _command(self, argv: Sequence[str]) -> Command:
        spec = self.spec
        env = spec.recipe.env | {name: self._filled(value) for name, value in self._setup.env.items()}
        programs = (spec.argv, *([name] for name in spec.recipe.also_runs))
        return Command(
            f"exec {shlex.join(argv)}",
            self._tree,
            timeout=math.inf,
            env=self._passed | env | {HOSTED_VARIABLE: "1"},
            role="worker",
            network=True,
            home=self._home,
            readable=tuple(path for words in programs for path in program_files(words)),
        )

    def _filled(self, template: str) -> str:
        values = self.proxy.placeholders if self.proxy else {}
        return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)

    async def _read_stderr(self, process: Process) -> None:
        while chunk := await process.stderr.read(_KEPT_BYTES):
            self.heard(chunk)
