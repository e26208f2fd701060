"""The child process that holds llama.cpp's server.

It reads one line of JSON, answers with lines of JSON, and ends when its standard input closes. That is
how it ends with Tether, however Tether ends.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

from tether_tui.core.errors import TetherError
from tether_tui.models import hub


def main() -> None:
    options = json.loads(sys.stdin.readline())
    # The libraries print to standard output, so it goes to the log and the answers get a pipe of their own.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    watcher = threading.Thread(target=_exit_with_parent, daemon=True)
    watcher.start()

    def say(**fields: str) -> None:
        answers.write(json.dumps(fields) + "\n")

    try:
        path = options["path"] or hub.download(
            options["name"], Path(options["cache"]), lambda text: say(progress=text)
        )
    except TetherError as error:
        say(cause=error.cause, remedy=error.remedy)
        return
    say(progress=Path(path).name)
    server = _serve(str(path), options["window"], options["key"])
    say(address=server.listening_address)
    watcher.join()


def _exit_with_parent() -> None:
    while os.read(0, 1024):
        pass
    os._exit(0)


def _serve(path: str, window: int, key: str) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = path
    params.hostnames, params.port = ["127.0.0.1"], 0
    params.api_keys = [key]
    params.n_ctx, params.n_parallel = window, 1
    params.use_jinja = True
    params.ui = False
    # Its n-gram drafting stays off, because it slows down short edits, which most replies are.
    return xllamacpp.Server(params)


if __name__ == "__main__":
    main()
