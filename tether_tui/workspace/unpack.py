"""Writing thousands of files in child processes.

Threads cannot do this beside other Python work: each system call would wait its turn for the interpreter.
A child is this file, run as a script, so it may import only the standard library.
"""

import marshal
import os
import sys

Order = tuple[str, int, int, int]
"""A path, its offset and size in the pack, and its mode."""
_MAX_CHILDREN = 4


def unpack(pack: int, root: str, orders: list[Order]) -> list[tuple[int, int]]:
    """Write files from the open `pack` into the empty folder `root`. Gives their change times and inodes."""
    from contextlib import ExitStack
    from subprocess import DEVNULL, PIPE, Popen

    # Neighbours go to the same child, because writers in one folder wait for its lock.
    share = len(orders) // min(os.cpu_count() or 1, _MAX_CHILDREN) + 1
    stamps: list[tuple[int, int]] = []
    with ExitStack() as running:
        children = []
        for start in range(0, len(orders), share):
            child = Popen(
                [sys.executable, "-I", "-S", __file__, str(pack)],
                stdin=PIPE,
                stdout=PIPE,
                stderr=DEVNULL,
                cwd=root,
                pass_fds=[pack],
                start_new_session=True,  # Ctrl-C is the parent's to answer.
            )
            children.append(running.enter_context(child))
            assert child.stdin
            child.stdin.write(marshal.dumps(orders[start : start + share]))
            child.stdin.close()
        for child in children:
            assert child.stdout
            answer = child.stdout.read()
            if code := child.wait():
                raise OSError(code, os.strerror(code))
            stamps += marshal.loads(answer)
    return stamps


def _write(pack: int, orders: list[Order]) -> list[tuple[int, int]]:
    stamps, made = [], ""
    for path, offset, size, mode in orders:
        folder = path.rpartition("/")[0]
        if folder and folder != made:
            os.makedirs(made := folder, exist_ok=True)
        handle = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
        data = memoryview(os.pread(pack, size, offset))
        while data:
            data = data[os.write(handle, data) :]
        status = os.fstat(handle)
        os.close(handle)
        stamps.append((status.st_ctime_ns, status.st_ino))
    return stamps


if __name__ == "__main__":
    try:
        sys.stdout.buffer.write(
            marshal.dumps(_write(int(sys.argv[1]), marshal.loads(sys.stdin.buffer.read())))
        )
    except OSError as error:
        sys.exit(error.errno)
