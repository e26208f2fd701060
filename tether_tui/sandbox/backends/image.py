"""The container image."""

import shutil
import subprocess
from collections import deque

from tether_tui.config.folders import bundled
from tether_tui.core.errors import TetherError
from tether_tui.core.text import one_line
from tether_tui.sandbox.backends.probe import Unavailable, failure_of
from tether_tui.sandbox.base import OnOutput

DEFAULT_IMAGE = "localhost/tether-sandbox:1"


def find_engine(engine: str) -> str:
    """The path of `docker` or `podman`."""
    program = shutil.which(engine)
    if not program:
        raise Unavailable(engine, "it is not installed", "Install it, or choose another --sandbox.")
    return program


def has_image(engine: str, image: str = DEFAULT_IMAGE) -> bool:
    return not failure_of([find_engine(engine), "image", "inspect", "--", image])


def build_image(engine: str, on_output: OnOutput | None = None) -> str:
    """Build the bundled image with `docker` or `podman`, and return its name. This downloads its base."""
    argv = [find_engine(engine), "build", "--tag", DEFAULT_IMAGE, str(bundled("sandbox"))]
    last: deque[str] = deque(maxlen=1)
    with subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
    ) as build:
        for line in build.stdout or ():
            if line.strip():
                last.append(line)
            if on_output:
                on_output(line)
    if build.returncode:
        raise TetherError(
            f"{engine} could not build the sandbox image: {one_line(''.join(last), 240)}",
            f"Check that {engine} is running and online, or name an image of your own with --image.",
        )
    return DEFAULT_IMAGE
