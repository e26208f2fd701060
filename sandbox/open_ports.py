"""Runs inside the sandbox, and hands Tether an IPv4 and an IPv6 socket of this network for each allowed port.

Arguments: the path of Tether's socket, and the number of ports. This Python may be as old as 3.6.
"""

import array
import contextlib
import socket
import sys

with socket.socket(socket.AF_UNIX) as tether:
    tether.connect(sys.argv[1])
    for _ in range(int(sys.argv[2])):
        sockets = [socket.socket(socket.AF_INET)]
        with contextlib.suppress(OSError):
            sockets.append(socket.socket(socket.AF_INET6))
        handles = array.array("i", [each.fileno() for each in sockets])
        tether.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, handles)])
    # Tether closes the connection when it is listening.
    tether.recv(1)
