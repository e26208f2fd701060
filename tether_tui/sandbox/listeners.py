"""The TCP ports that have a server, from the system's own table. Nothing is connected to."""

import re
import subprocess
from contextlib import suppress

import psutil

NETSTAT = "/usr/sbin/netstat"
_LISTENING = re.compile(r"^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s+\S+\s+LISTEN\b", re.MULTILINE)


def listening_ports() -> set[int] | None:
    """None if the table cannot be read."""
    with suppress(psutil.Error, OSError):
        found = psutil.net_connections("tcp")
        return {each.laddr.port for each in found if each.laddr and each.status == psutil.CONN_LISTEN}

    # On a Mac psutil needs root for this, and netstat does not.
    with suppress(OSError, subprocess.SubprocessError):
        listing = subprocess.check_output(
            [NETSTAT, "-an", "-p", "tcp"],
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            text=True,
            timeout=10,
        )
        return {int(port) for port in _LISTENING.findall(listing)}
    return None
