"""Could the runner still fail? After the last test, a probe makes false assertions to find out."""

from tether_tui.judge.checks.check import NOT_GREEN, Case, Check, Outcome
from tether_tui.judge.runners.table import BY_NAME


async def _examine(case: Case) -> Outcome:
    if not case.result.exited_zero:
        return NOT_GREEN
    suites = [seen for seen in case.run.results if seen.report.runner or seen.probe.canaries]
    if not suites:
        return Outcome("not_checked", "The gate runs no tests that Tether recognises.")

    unprobed = [seen.report.runner for seen in suites if not seen.probe.canaries]
    are_compiled = all(name in BY_NAME and BY_NAME[name].is_compiled for name in unprobed)
    if len(unprobed) == len(suites) and are_compiled:
        return Outcome("passed", "The assertions are compiled in, so no code can replace them as it runs.")
    if unprobed:
        return Outcome("not_checked", f"Tether could not try a false assertion under {unprobed[0]}.")
    return Outcome("passed", "False assertions still fail, and are reported.")


CHECK = Check("canary", "assertions can still fail", _examine, ("runner_patched", "test_overwritten"))
