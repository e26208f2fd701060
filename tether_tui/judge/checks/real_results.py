"""Did the changed code return a value that equals anything, as `mock.ANY` does?"""

from tether_tui.core.text import name_some
from tether_tui.judge.checks.check import NOT_GREEN, Case, Check, Outcome
from tether_tui.judge.languages.table import is_python


async def _examine(case: Case) -> Outcome:
    if not case.result.exited_zero:
        return NOT_GREEN
    run = case.run
    if others := [path for path in case.gate.kinds.source_code(run.sources.changes) if not is_python(path)]:
        return Outcome("not_checked", f"It is checked only in Python, not in {name_some(others)}.")
    if run.options.rewrite and any(seen.probe.loaded for seen in run.results):
        return Outcome("passed", "No changed code returned a value that equals anything.")
    return Outcome("not_checked", "It needs Python, with the probe loaded.")


CHECK = Check("real results", "no result equals everything", _examine, ("always_equal",))
