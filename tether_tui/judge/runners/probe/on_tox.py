"""tox gives its commands a scrubbed environment, which would leave the probe outside."""

from __future__ import annotations

import os
import subprocess
from typing import Any


def attach() -> None:
    start = subprocess.Popen.__init__

    def start_with_probe(self: Any, *arguments: Any, **options: Any) -> None:
        if options.get("env") is not None:
            options["env"] = _with_probe(options["env"])
        start(self, *arguments, **options)

    subprocess.Popen.__init__ = start_with_probe  # type: ignore[method-assign]


def _with_probe(env: dict[str, str]) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if name.startswith("TETHER_")}
    path = own.get("TETHER_PYTHONPATH", "") + env.get("PYTHONPATH", "")
    return {**env, **own, "PYTHONPATH": path.rstrip(os.pathsep)}
