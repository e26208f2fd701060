"""The probe's orders, and the report that it writes: one JSON object a line, appended at once."""

from __future__ import annotations

import json
import os
from typing import Any

FOLDER = os.environ.get("TETHER_PROBE", "")
_INSIDE_RUNNER = "TETHER_PROBE_NESTED"
# Tests replace these with fakes, and their results must still get out.
_open, _write, _close, _getpid, _encode = os.open, os.write, os.close, os.getpid, json.JSONEncoder().encode
_open_file = open
_REPORT = os.path.join(FOLDER, "report.jsonl")
_INSTALLED = (os.sep + "site-packages" + os.sep, os.sep + "dist-packages" + os.sep)

orders: dict[str, Any] = {}
nested = _INSIDE_RUNNER in os.environ
"""A test started this process, so any tests that it runs are that test's own business."""
_paths: dict[str, str] = {}


def read_orders() -> None:
    with open(os.path.join(FOLDER, "orders.json"), encoding="utf-8") as file:
        orders.update(json.load(file))
    orders["root"] = os.path.realpath(orders["root"]) + os.sep
    orders["tests"] = set(orders["tests"])


def claim_children() -> None:
    os.environ[_INSIDE_RUNNER] = "1"


def release_children() -> None:
    os.environ.pop(_INSIDE_RUNNER, None)


def send(event: str, **fields: Any) -> None:
    line = _encode(dict(fields, event=event, pid=_getpid())) + "\n"
    # Opened each time, because tests and daemons close descriptors that they do not own.
    try:
        descriptor = _open(_REPORT, os.O_WRONLY | os.O_APPEND)
        try:
            _write(descriptor, line.encode("ascii"))
        finally:
            _close(descriptor)
    except OSError:
        pass  # The test then counts as missing, which is safer than failing it from here.


def project_path(filename: str) -> str:
    """The path from the project's root, or "" for a file that is not the project's own."""
    if filename not in _paths:
        real = "" if filename.startswith("<") else os.path.realpath(filename)
        path = real[len(orders["root"]) :] if real.startswith(orders["root"]) else ""
        if not path or any(part in os.sep + path for part in _INSTALLED):
            path = _installed_from(real)
        _paths[filename] = path
    return _paths[filename]


def is_just_installed(filename: str) -> bool:
    """Did this run of the gate write the file? tox and nox install the project before they test it."""
    return os.stat(filename).st_ctime >= os.stat(os.path.join(FOLDER, "orders.json")).st_ctime


def _installed_from(filename: str) -> str:
    """The project's file of which the gate has just installed this copy, or ""."""
    inner = filename.rpartition(_INSTALLED[0])[2]
    top = inner.partition(os.sep)[0]
    own = orders["packages"].get(os.path.splitext(top)[0])
    if own is None:
        return ""

    folder = os.path.dirname(own)
    path = os.path.join(folder if top == inner else os.path.dirname(folder), inner)
    try:
        with _open_file(filename, "rb") as copy, _open_file(orders["root"] + path, "rb") as original:
            return path if is_just_installed(filename) and copy.read() == original.read() else ""
    except OSError:
        return ""


def is_changed(filename: str) -> bool:
    """Is this one of the source files that the patch touches?"""
    return project_path(filename) in orders["changed"]
