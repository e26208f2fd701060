"""Telling the user that a session needs them or has ended."""

import os
import subprocess
import tempfile
import threading
from dataclasses import dataclass

from tether_tui.core.result import Result
from tether_tui.core.text import one_line
from tether_tui.session.codec import encode_line
from tether_tui.session.store import errors_path, session_folder

_NEEDS = {
    "question": "has a question",
    "approval": "needs your approval",
    "stall": "is stalled",
    "review": "has a test for you to review",
}
_ENDINGS = {
    "completed": "is done",
    "review": "is ready to review",
    "failed": "failed",
    "aborted": "was aborted",
    "interrupted": "was interrupted",
}


@dataclass(frozen=True)
class Notice:
    """Each part is one printable line."""

    title: str
    text: str


def notice_of(result: Result) -> Notice | None:
    """None while the session needs nothing. Whoever paused it knows of that."""
    if result.waiting and result.waiting.kind in _NEEDS:
        news = _NEEDS[result.waiting.kind]
        text = result.waiting.text
    elif result.status in _ENDINGS:
        news = _ENDINGS[result.status]
        text = result.goal
    else:
        return None

    return Notice(one_line(f"Tether: {result.id} {news}"), one_line(text, 200))


def run_notify_command(command: str, result: Result) -> None:
    """Start the user's `notify` command, and do not wait for it.

    A worker wrote the text, so it is never part of the command: it comes in variables and on standard input.
    """
    notice = notice_of(result)
    if notice is None:
        return

    variables = {"TETHER_SESSION": result.id, "TETHER_TITLE": notice.title, "TETHER_TEXT": notice.text}
    with tempfile.TemporaryFile() as data, errors_path(result.id).open("ab") as errors:
        data.write(encode_line(result.as_json()))
        data.seek(0)
        process = subprocess.Popen(
            ["/bin/sh", "-c", command],
            cwd=session_folder(result.id),
            env=os.environ | variables,
            stdin=data,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            start_new_session=True,
        )

    threading.Thread(target=process.wait, daemon=True).start()
