"""A process on a pseudo-terminal of its own."""

import fcntl
import os
import select
import struct
import subprocess
import termios
import time

from tests.support.cli import TETHER

PATIENCE = 30


class Terminal:
    def __init__(self, *args, cwd=None, size=(120, 36), program=TETHER):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        env = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [*program, *map(str, args)],
            cwd=cwd,
            env=env | {"TERM": "xterm-256color", "COLORTERM": "truecolor"},
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
        )
        os.close(slave)
        self.output = bytearray()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.close()

    def send(self, keys):
        os.write(self._master, keys.encode())

    def read(self, seconds):
        """Take what arrives within `seconds`. False if nothing does, or nothing more can."""
        if self._master is None or not select.select([self._master], [], [], seconds)[0]:
            return False
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            return False
        self.output += data
        return bool(data)

    def wait_for(self, text, start=0):
        deadline = time.monotonic() + PATIENCE
        while self.output.find(text.encode(), start) < 0:
            arrived = self.read(deadline - time.monotonic()) if time.monotonic() < deadline else False
            assert arrived, f"Never saw {text!r} in {bytes(self.output[-3000:])!r}"

    def wait(self):
        while self.read(PATIENCE):
            pass
        return self.process.wait(PATIENCE)

    def close(self):
        if self._master is not None:
            os.close(self._master)
            self._master = None
