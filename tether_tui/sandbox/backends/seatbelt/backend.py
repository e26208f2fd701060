"""Runs a command as the subprocess backend does, under a profile that denies the rest of the machine."""

import asyncio
import os
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from tether_tui.core.settings import Settings
from tether_tui.core.threads import to_the_end
from tether_tui.sandbox.backends.plain import Subprocess
from tether_tui.sandbox.backends.probe import Unavailable
from tether_tui.sandbox.backends.seatbelt.reach import Reach
from tether_tui.sandbox.backends.seatbelt.rules import Loopback, arguments
from tether_tui.sandbox.backends.seatbelt.self_test import Broken, CannotRun, broken_promises
from tether_tui.sandbox.backends.seatbelt.stand_ins import PackageFolders, shadow_caches
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.listeners import listening_ports
from tether_tui.sandbox.profile import Limits, bundled_text
from tether_tui.sandbox.supervise import Launch, Setup, Supervised

PROGRAM = "/usr/bin/sandbox-exec"
"""Never looked up on PATH, which a project may have added to."""

_ANOTHER = "Use a container instead: `tether setup --sandbox docker`."
_NESTED = "Seatbelt cannot start inside another sandbox, such as an agent's. Run Tether outside that."
_SHARED_LOOPBACK = (
    "Loopback is this Mac's own: a server that starts listening while a command runs is open to it."
)
_CLOSED_LOOPBACK = "Tests cannot connect to servers that they start, unless --allow-port names the port."
_NO_PID_NAMESPACE = "A daemon that clears its environment can outlive its command, still confined."


class Seatbelt(Subprocess):
    name = "seatbelt"
    isolated = True

    def __init__(self, settings: Settings, limits: Limits, *, opens_free_ports: bool) -> None:
        """Use `open_seatbelt`, which tests the sandbox first."""
        super().__init__(settings, limits)
        self._opens_free_ports = opens_free_ports
        self._reach = Reach(settings)
        self._packages = PackageFolders()

        loopback = _SHARED_LOOPBACK if opens_free_ports else _CLOSED_LOOPBACK
        self.caveat = _NO_PID_NAMESPACE if settings.network else f"{loopback} {_NO_PID_NAMESPACE}"

    @asynccontextmanager
    async def start(self, command: Command, *, interactive: bool = True) -> AsyncIterator[Supervised]:
        stack = ExitStack()
        try:
            await to_the_end(lambda: stack.enter_context(self._packages.laid(command.tree)))
            async with super().start(command, interactive=interactive) as process:
                yield process
        finally:
            await to_the_end(stack.close)

    def _variables(self, setup: Setup) -> dict[str, str]:
        tmp = setup.scratch / "tmp"
        if setup.command.tmp:
            # Through a link, the lasting folder has a path that is short enough for sockets.
            tmp.rmdir()
            tmp.symlink_to(setup.command.tmp)

        programs = setup.scratch / "run"
        (programs / "mktemp").write_text(bundled_text("mktemp.sh"))
        (programs / "mktemp").chmod(0o755)

        variables = super()._variables(setup) | _tool_variables(tmp)
        variables["PATH"] = os.pathsep.join([str(programs), *os.get_exec_path()])
        return variables | shadow_caches(setup.command.tree, setup.scratch)

    def _launch(self, setup: Setup) -> Launch:
        launch = super()._launch(setup)
        network = self._has_network(setup.command)
        paths = self._reach.of(setup, network=network)

        loopback = None
        if not network:
            in_use = listening_ports() if self._opens_free_ports else None
            loopback = Loopback(self._ports(setup.command), in_use)
        return replace(launch, argv=[PROGRAM, *arguments(paths, loopback), *launch.argv])


def _tool_variables(tmp: Path) -> dict[str, str]:
    """For the programs that ignore TMPDIR, and would write to the host's /tmp or /var/folders."""
    return {
        "TMPPREFIX": str(tmp / "zsh"),
        "xcrun_db": str(tmp / "xcrun_db"),
        "CLANG_MODULE_CACHE_PATH": str(tmp / "clang"),
        "CLAUDE_CODE_TMPDIR": str(tmp),
        # Java would also reach loopback by an IPv6 form of the address, which no rule can name.
        "JAVA_TOOL_OPTIONS": f'-Djava.io.tmpdir="{tmp}" -Djava.net.preferIPv4Stack=true',
    }


def open_seatbelt(settings: Settings, limits: Limits) -> Seatbelt:
    if not os.path.exists(PROGRAM):
        raise Unavailable(
            "seatbelt", f"there is no {PROGRAM}", "It is part of macOS. Elsewhere, use --sandbox auto."
        )
    return Seatbelt(settings, limits, opens_free_ports=_can_open_free_ports(PROGRAM))


@cache
def _can_open_free_ports(program: str) -> bool:
    """Runs the self-test, once for each process. Raises `Unavailable` if it fails."""
    broken = _self_test(opens_free_ports=True)
    if not broken:
        return True

    # This system may not list its ports. Then all are closed but those that the user allows.
    if broken == [Broken.LOOPBACK]:
        broken = _self_test(opens_free_ports=False)
    if broken:
        raise Unavailable(
            "seatbelt", f"in its self-test, {' and '.join(each.value for each in broken)}", _ANOTHER
        )
    return False


def _self_test(*, opens_free_ports: bool) -> list[Broken]:
    test = broken_promises(lambda settings: Seatbelt(settings, Limits(), opens_free_ports=opens_free_ports))
    try:
        # The caller may be inside an event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, test).result()
    except CannotRun as error:
        remedy = _NESTED if "sandbox_apply" in str(error) else _ANOTHER
        raise Unavailable("seatbelt", f"a plain command did not run in it: {error}", remedy) from error
