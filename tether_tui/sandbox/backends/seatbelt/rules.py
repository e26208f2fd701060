"""From what a command may reach to the arguments of `sandbox-exec`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tether_tui.sandbox.profile import bundled_text
from tether_tui.sandbox.visible import within

_READ = "(allow file-read* (subpath {0}))"
_HIDE = "(deny file-read* file-write* (subpath {0}))"
_WRITE = "(allow file-read* file-write* (subpath {0}))"
_SOCKETS = (
    "(allow network-bind network-inbound (local unix-socket (subpath {0})))\n"
    "(allow network-outbound (remote unix-socket (subpath {0})))"
)
_CONNECT = "(allow network-outbound (remote unix-socket (literal {0})))"
_PIN = "(deny file-write-unlink (literal {0}))"


@dataclass(frozen=True)
class Paths:
    """Real paths, since Seatbelt matches no others. Of two that hold a file, the inner one decides."""

    readable: Collection[Path] = ()
    hidden: Collection[Path] = ()
    writable: Collection[Path] = ()
    sockets: Collection[Path] = ()
    """Unix sockets outside the writable folders that may be connected to."""


@dataclass(frozen=True)
class Loopback:
    """For a command without the network. Its loopback is the host's own."""

    allowed: Collection[int] = ()
    in_use: Collection[int] | None = None
    """If these are known, any other port is open, so that tests can reach servers which they start."""


def arguments(paths: Paths, loopback: Loopback | None) -> list[str]:
    """With no `loopback`, the whole network is open. Paths are parameters, so none can be read as a rule."""
    lines = [bundled_text("seatbelt.sb")]
    lines += _loopback_rules(loopback) if loopback else [bundled_text("seatbelt-network.sb")]

    names: dict[Path, str] = {}
    for rule, path in _path_rules(paths):
        name = names.setdefault(path, f"PATH_{len(names)}")
        lines.append(rule.format(f'(param "{name}")'))

    parameters = [f"-D{name}={path}" for path, name in names.items()]
    return ["-p", "\n".join(lines), *parameters, "--"]


def _path_rules(paths: Paths) -> Iterator[tuple[str, Path]]:
    kinds = ((_READ, paths.readable), (_HIDE, paths.hidden), (_WRITE, paths.writable))
    rules = [(rule, path) for rule, each in kinds for path in sorted(each)]
    yield from sorted(rules, key=lambda pair: len(pair[1].parts))

    yield from ((_SOCKETS, path) for path in sorted(paths.writable))
    yield from ((_CONNECT, path) for path in sorted(paths.sockets))

    # A renamed folder would take what it holds out of its rule. A writable one could also be
    # swapped for a symlink, which would make the link's target writable for the next command.
    named = {folder for path in (*paths.writable, *paths.hidden) for folder in (path, *path.parents)}
    yield from ((_PIN, path) for path in sorted(named) if within(path, paths.writable))


def _loopback_rules(loopback: Loopback) -> Iterator[str]:
    # Outbound rules must name the remote address: an unbound socket matches every local one.
    yield '(allow network-bind network-inbound (local ip "localhost:*"))'
    if loopback.in_use is not None:
        yield '(allow network-outbound (remote tcp "localhost:*"))'
        for port in sorted({*loopback.in_use} - {*loopback.allowed}):
            yield f'(deny network-outbound (remote tcp "localhost:{port:d}"))'
    for port in sorted(loopback.allowed):
        yield f'(allow network-outbound (remote tcp "localhost:{port:d}"))'
