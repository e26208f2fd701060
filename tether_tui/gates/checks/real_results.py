"""Did the changed code return a value that equals anything, as `mock.ANY` does?"""

from tether_tui.core.gate import Check
from tether_tui.gates.run.execute import GateRun

FINDINGS = ("always_equal",)


def check(run: GateRun) -> Check:
    if run.options.rewrite and any(seen.probe.loaded for seen in run.results):
        return Check("real results", "passed", "No changed code returned a value that equals anything.")
    return Check("real results", "not_checked", "It needs Python, with the probe loaded.")
