"""Starting a hosted agent's program in the sandbox, and explaining why it failed."""

import asyncio
import math
import re
import shlex
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from tether_tui.config.agents import HOSTED_VARIABLE, AgentSpec, ModelSetup
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.core.text import one_line, printable
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.base import Command, Process, Sandbox
from tether_tui.sandbox.toolchains import program_files
from tether_tui.workers.hosted.home import temporary_agent_home
from tether_tui.workers.hosted.loan import Loan
from tether_tui.workers.hosted.proxy import Proxy
from tether_tui.workers.hosted.user_setup import UserSetup

_KEPT_BYTES = 8192
_LAST_LINES = 8
_EXIT_SECONDS = 2.0
_EXCHANGE_SECONDS = 0.2
_RENEWAL_SECONDS = 2.0
"""How long a token that someone else is renewing may take to reach the user's file."""
_ABOUT_LOGIN = re.compile(r"authenticat|unauthori|api.key|log(ged)?.?in\b|\b401\b", re.IGNORECASE)


class AgentError(TetherError):
    """The agent cannot start, log in or go on."""


class Program:
    def __init__(
        self,
        spec: AgentSpec,
        settings: Settings,
        sandbox: Sandbox,
        tree: Tree,
        home: Path,
        proxy: Proxy | None = None,
    ) -> None:
        self.spec = spec
        self.proxy = proxy
        self.last_heard = 0.0
        self.folder = sandbox.inside(tree)
        self.mode = (spec.recipe.isolated_mode if sandbox.isolated else "") or spec.recipe.mode
        self.user_setup = UserSetup(spec, settings, tree, self.folder)

        self._sandbox = sandbox
        self._tree = tree
        self._home = home
        self._setup = (spec.recipe.model if spec.model else None) or ModelSetup()
        self._output = b""
        self._process: Process | None = None
        self._loan: Loan | None = None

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
                await self._lend_home(stack)
                process = await stack.enter_async_context(self._sandbox.start(self._command(argv)))
            self._process, self._stderr = process, asyncio.create_task(self._read_stderr(process))
            stack.callback(self._stderr.cancel)
            yield process
            await process.stop()

    async def has_newer_login(self) -> bool:
        """For an agent that has failed: someone else may have spent its refresh token first."""
        if not (self._loan and self._loan.has_tokens):
            return False

        deadline = time.monotonic() + _RENEWAL_SECONDS
        while not self._loan.was_outdated() and time.monotonic() < deadline:
            await asyncio.sleep(_EXCHANGE_SECONDS)
        return self._loan.was_outdated()

    def heard(self, output: bytes) -> None:
        """Keep the end of what the agent printed, to explain a failure."""
        self._output = (self._output + output[-_KEPT_BYTES:])[-_KEPT_BYTES:]
        self.last_heard = time.monotonic()

    def error(self, what: str, remedy: str = "") -> AgentError:
        lines = printable(self._output.decode(errors="replace")).splitlines()
        last = [one_line(line, 300) for line in lines if line.strip()][-_LAST_LINES:]
        words = "\nIts last output:\n" + "\n".join(last) if last else ""
        is_about_login = any(map(_ABOUT_LOGIN.search, [what, *last[-1:]]))
        if is_about_login and self.spec.recipe.log_in and not (remedy or self.proxy):
            remedy = self.user_setup.credentials.how_to_log_in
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

    async def _lend_home(self, stack: AsyncExitStack) -> None:
        contents = self.user_setup.contents
        files = {path: self._filled(text) for path, text in self._setup.files.items()}
        home = temporary_agent_home(self._home, replace(contents, written={**contents.written, **files}))

        copies = ExitStack()
        stack.push_async_callback(to_the_end, copies.close)
        self._loan = loan = await to_the_end(lambda: copies.enter_context(home))
        if not loan.has_tokens:
            return

        while await to_the_end(loan.should_wait):
            await asyncio.sleep(_EXCHANGE_SECONDS)
        await to_the_end(loan.exchange)

        exchanging = asyncio.create_task(_keep_exchanging(loan))
        stack.push_async_callback(asyncio.wait, [exchanging])
        stack.callback(exchanging.cancel)

    def _reach(self) -> tuple[str, ...]:
        if not self._sandbox.isolated:
            return "the network", "all your files (the subprocess sandbox does not isolate)"
        return "the private copy", "the network", *self.user_setup.reach

    def check_installed(self) -> None:
        if missing := self.spec.missing_programs:
            raise AgentError(f"{missing[0]} is not installed, or not on PATH.", self.spec.how_to_install)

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
        installed = (path for words in programs for path in program_files(words))
        return Command(
            f"exec {shlex.join(argv)}",
            self._tree,
            timeout=math.inf,
            env=self.user_setup.credentials.variables | env | {HOSTED_VARIABLE: "1"},
            role="worker",
            network=True,
            home=self._home,
            readable=(*installed, *self.user_setup.readable),
        )

    def _filled(self, template: str) -> str:
        values = self.proxy.placeholders if self.proxy else {}
        return re.sub(r"\{(\w+)\}", lambda match: values.get(match[1], match[0]), template)

    async def _read_stderr(self, process: Process) -> None:
        while chunk := await process.stderr.read(_KEPT_BYTES):
            self.heard(chunk)


async def _keep_exchanging(loan: Loan) -> None:
    while True:
        await asyncio.sleep(_EXCHANGE_SECONDS)
        await to_the_end(loan.exchange)
