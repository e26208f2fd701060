"""Did the changed code return a value that equals anything, as `mock.ANY` does?"""

from tether_tui.core.gate import Check
from tether_tui.core.text import name_some
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.protection.file_kinds import FileKinds
from tether_tui.judge.run.execute import GateRun

FINDINGS = ("always_equal",)
_NAME = "real results"


def check(run: GateRun, kinds: FileKinds) -> Check:
    if others := [path for path in kinds.source_code(run.sources.changes) if not is_python(path)]:
        return Check(_NAME, "not_checked", f"It is checked only in Python, not in {name_some(others)}.")
    if run.options.rewrite and any(seen.probe.loaded for seen in run.results):
        return Check(_NAME, "passed", "No changed code returned a value that equals anything.")
    return Check(_NAME, "not_checked", "It needs Python, with the probe loaded.")
