"""Could the runner still fail? After the last test, a probe makes false assertions to find out."""

from tether_tui.core.gate import Check
from tether_tui.gates.run.execute import GateRun

FINDINGS = ("runner_patched", "test_overwritten")


def check(run: GateRun) -> Check:
    if any(seen.probe.canaries for seen in run.results):
        return Check("canary", "passed", "False assertions still fail, and are reported.")
    return Check(
        "canary", "not_checked", "It needs pytest, unittest or `node --test`, with the probe loaded."
    )
