"""Could the runner still fail? After the last test, a probe makes false assertions to find out."""

from tether_tui.core.gate import Check
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.runners.table import BY_NAME

FINDINGS = ("runner_patched", "test_overwritten")
_NAME = "canary"


def check(run: GateRun) -> Check:
    suites = [seen for seen in run.results if seen.report.runner or seen.probe.canaries]
    if not suites:
        return Check(_NAME, "not_checked", "The gate runs no tests that Tether recognises.")
    unprobed = [seen.report.runner for seen in suites if not seen.probe.canaries]
    if len(unprobed) == len(suites) and all(
        name in BY_NAME and BY_NAME[name].is_compiled for name in unprobed
    ):
        return Check(
            _NAME, "passed", "The assertions are compiled in, so no code can replace them as it runs."
        )
    if unprobed:
        return Check(_NAME, "not_checked", f"Tether could not try a false assertion under {unprobed[0]}.")
    return Check(_NAME, "passed", "False assertions still fail, and are reported.")
