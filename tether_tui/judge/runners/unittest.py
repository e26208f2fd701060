"""unittest, and Django's runner. The output is read only if the probe could not load."""

import re
import shlex
from pathlib import Path

from tether_tui.core.gate import Failure
from tether_tui.judge.runners.frames import Locate, python_frames
from tether_tui.judge.runners.python import ERROR, interpreter, some_test_files, with_sides
from tether_tui.judge.runners.report import Report
from tether_tui.judge.runners.runner import Runner

_RAN = re.compile(r"^Ran (\d{1,9}) tests? in [\d.]+s\n\n(.*)", re.MULTILINE)
_TITLE = re.compile(r"^={70}\n(FAIL|ERROR): (\S+) \((\S+)\).*\n", re.MULTILINE)


def read_unittest(output: str, locate: Locate) -> Report:
    summaries = _RAN.findall(output)
    if not summaries:
        return Report()
    report = Report("unittest")
    for ran, verdict in summaries:
        report.unnamed_passes += max(0, int(ran) - sum(map(int, re.findall(r"=(\d{1,9})", verdict))))
    parts = _TITLE.split(output)
    for word, method, owner, text in zip(*(parts[start::4] for start in range(1, 5)), strict=True):
        collection = owner.startswith("unittest.loader")
        test = method if collection else f"{owner.removesuffix('.' + method)}.{method}"
        if not collection:
            report.record(test, "failed" if word == "FAIL" else "error")
        error = ERROR.search(text, max(0, text.rfind('  File "')))
        kind, message = (error[1], error[2] or "") if error else ("", "")
        failure = Failure(test, kind, message, frames=python_frames(text, locate), collection=collection)
        report.add_failure(with_sides(failure))
    return report


def _guess(project: Path) -> str | None:
    python = interpreter(project)
    if (project / "manage.py").is_file():
        return f"{python} manage.py test"
    if not (tests := some_test_files(project)):
        return None
    folder = tests[0].parent.relative_to(project)
    if all((project / part / "__init__.py").is_file() for part in (folder, *folder.parents)[:-1]):
        return f"{python} -m unittest -q"
    return f"{python} -m unittest discover -q -s {shlex.quote(str(folder))}"


UNITTEST = Runner("unittest", guess=_guess, read=read_unittest, is_fallback=True)
