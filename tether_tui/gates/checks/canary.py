"""Could the runner still fail? After the last test, a probe makes false assertions to find out."""

from tether_tui.core.gate import Check
from tether_tui.gates.run.execute import GateRun

FINDINGS = ("runner_patched", "test_overwritten")
_NAME = "canary"


def check(run: GateRun) -> Check:
    suites = [seen for seen in run.results if seen.report.runner or seen.probe.canaries]
    if not suites:
        return Check(_NAME, "not_checked", "The gate runs no tests that Tether recognises.")
    if unprobed := next((seen.report.runner for seen in suites if not seen.probe.canaries), ""):
        return Check(_NAME, "not_checked", f"Tether could not try a false assertion under {unprobed}.")
    return Check(_NAME, "passed", "False assertions still fail, and are reported.")
