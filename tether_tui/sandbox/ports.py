"""Letting a command reach chosen ports of the host's loopback, and nothing else of the network.

A helper inside the sandbox makes sockets there and hands them to Tether, which listens on them and relays
each connection. No process stays behind in the sandbox.
"""

import asyncio
import os
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import ExitStack, asynccontextmanager, suppress
from pathlib import Path

from tether_tui.sandbox.profile import bundled_text

INSIDE = Path("/run/tether")
"""Where the folder given to `forwarded` is mounted."""
_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_CHUNK = 64 * 1024


def with_ports(argv: Sequence[str], ports: Sequence[int], python: str) -> list[str]:
    """`argv`, after the helper. `python` is tried if the sandbox has no `python3`."""
    if not ports:
        return list(argv)
    helper = [python, bundled_text("open_ports.py"), str(INSIDE / "ports"), str(len(ports))]
    return ["/bin/sh", "-c", bundled_text("open-ports.sh"), "sh", *helper, *argv]


@asynccontextmanager
async def forwarded(ports: Sequence[int], folder: Path) -> AsyncIterator[None]:
    if not ports:
        yield
        return
    with socket.socket(socket.AF_UNIX) as door:
        _bind(door, folder, "ports")
        task = asyncio.create_task(_serve(door, ports))
        try:
            yield
        finally:
            task.cancel()
            await asyncio.wait([task])


def _bind(door: socket.socket, folder: Path, name: str) -> None:
    # The path of a socket may have only about 100 characters. A path through /proc is always short.
    handle = os.open(folder, os.O_RDONLY)
    try:
        door.bind(f"/proc/self/fd/{handle}/{name}" if os.path.isdir("/proc/self/fd") else str(folder / name))
    finally:
        os.close(handle)
    (folder / name).chmod(0o666)
    door.listen()
    door.setblocking(False)


async def _serve(door: socket.socket, ports: Sequence[int]) -> None:
    loop = asyncio.get_running_loop()
    helper, _ = await loop.sock_accept(door)
    door.close()
    with ExitStack() as sockets:
        async with asyncio.TaskGroup() as tasks:
            with helper:
                helper.settimeout(30)
                for port in ports:
                    _, handles, _, _ = await asyncio.to_thread(socket.recv_fds, helper, 1, len(_LOOPBACK))
                    for handle in handles:
                        listener = sockets.enter_context(socket.socket(fileno=handle))
                        # The sandbox may have no IPv6 address.
                        with suppress(OSError):
                            listener.bind((_LOOPBACK[listener.family], port))
                            listener.listen(socket.SOMAXCONN)
                            listener.setblocking(False)
                            tasks.create_task(_accept(listener, port, tasks))


async def _accept(listener: socket.socket, port: int, tasks: asyncio.TaskGroup) -> None:
    while True:
        try:
            inside, _ = await asyncio.get_running_loop().sock_accept(listener)
        except OSError:
            # Out of file descriptors, until some connection ends.
            await asyncio.sleep(0.1)
        else:
            tasks.create_task(_relay(inside, port))


async def _relay(inside: socket.socket, port: int) -> None:
    with inside:
        for family, address in _LOOPBACK.items():
            with suppress(OSError), socket.socket(family) as outside:
                outside.setblocking(False)
                await asyncio.get_running_loop().sock_connect(outside, (address, port))
                async with asyncio.TaskGroup() as both:
                    both.create_task(_pump(inside, outside))
                    both.create_task(_pump(outside, inside))
                return


async def _pump(source: socket.socket, target: socket.socket) -> None:
    loop = asyncio.get_running_loop()
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := await loop.sock_recv(source, _CHUNK):
            await loop.sock_sendall(target, data)
            # Neither call above yields while there is data, and the screen shares this loop.
            await asyncio.sleep(0)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
