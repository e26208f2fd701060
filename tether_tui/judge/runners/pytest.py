"""pytest. The output is read only if the probe could not load."""

import re
from pathlib import Path

from tether_tui.core.gate import Failure
from tether_tui.judge.runners.frames import Locate, printed_frames
from tether_tui.judge.runners.python import ERROR, IMPORTS, interpreter, some_test_files, with_sides
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Launch, Runner, text_or_empty

_SUMMARY = re.compile(r"^=* ?((?:\d{1,9} \w+,? ){1,9}|no tests ran )in [\d.]+ ?s", re.MULTILINE)
_LINE = re.compile(r"^(FAILED|ERROR) (\S+\.py\S*)(?: - (.*))?$", re.MULTILINE)
_TITLE = re.compile(r"^_{3,200} (.{1,300}) _{3,200}$", re.MULTILINE)
_PLAIN_TEST = re.compile(r"^(import pytest|def test)|^class Test\w*:", re.MULTILINE)


def read_pytest(output: str, locate: Locate) -> Report:
    summaries = _SUMMARY.findall(output)
    if not summaries:
        return Report()
    report = Report("pytest", unnamed_passes=sum(map(int, re.findall(r"(\d+) passed", " ".join(summaries)))))
    parts = _TITLE.split(output)
    sections = {title.rpartition(" ")[2]: text for title, text in zip(parts[1::2], parts[2::2], strict=True)}
    for word, test, summary in _LINE.findall(output):
        path, _, name = test.partition("::")
        if name:
            report.record(test, "failed" if word == "FAILED" else "error")
        text = sections.get(name.replace("::", ".") or path, "")
        stated = next((line[1:].strip() for line in text.splitlines() if line.startswith("E ")), summary)
        error = ERROR.match(stated)
        kind, message = (error[1], error[2] or "") if error else ("AssertionError", stated)
        failure = Failure(test, kind, message, frames=printed_frames(text, locate), collection=not name)
        report.add_failure(with_sides(failure))
    return report


def _environment(launch: Launch) -> dict[str, str]:
    """What must stay on PYTHONPATH if the gate sets it: the probe, and the session's own libraries."""
    installed = launch.sources.workspace.layers.find(launch.sources.changes)
    folders = [launch.folder, installed.layer.python] if installed else [launch.folder]
    return {"TETHER_PYTHONPATH": "".join(f"{folder}:" for folder in folders)}


def _guess(project: Path) -> str | None:
    tests = some_test_files(project)
    is_used = (
        any("pytest" in text_or_empty(project / name) for name in ("pyproject.toml", "setup.cfg", "tox.ini"))
        or any((project / name).is_file() for name in ("pytest.ini", "conftest.py"))
        or any(_PLAIN_TEST.search(text_or_empty(path)) for path in tests)
    )
    return f"{interpreter(project)} -m pytest -q" if tests and is_used else None


PYTEST = Runner(
    "pytest",
    guess=_guess,
    environment=_environment,
    shims={"PYTHONPATH": ("python", "python3", "pytest")},
    imports=IMPORTS,
    # Compilers of Python, such as numba, cannot take the probe's marks.
    measuring_broke="__tether",
    read=read_pytest,
    is_fallback=True,
    settings=("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"),
    sections={"pyproject.toml": ("tool.pytest", "project.entry-points.pytest11"), "setup.cfg": ("pytest",)},
)
