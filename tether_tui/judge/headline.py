"""The first sentences of a verdict: what the user learns from it, and no more than was checked."""

from tether_tui.core.gate import GateResult
from tether_tui.core.text import plural


def headline(result: GateResult) -> str:
    if result.status == "broken":
        return "The gate cannot run."
    if not result.green:
        return _red(result)
    if not result.passed:
        return "The gate passes, but it names no test, so only its exit code was checked."

    counts = [f"{len(result.named(kind)):,} {kind}" for kind in ("fixed", "new") if result.named(kind)]
    verb = "passes" if result.passed == 1 else "pass"
    sentences = [f"{plural(result.passed, 'test')} {verb}" + (f": {', '.join(counts)}." if counts else ".")]

    if still_red := len(result.still_red):
        sentences.append(f"{plural(still_red, 'old failure')} {'remains' if still_red == 1 else 'remain'}.")
    if untested := sum(map(len, result.uncovered.values())):
        sentences.append(f"No test ran {plural(untested, 'changed line')}.")

    checks = [check for check in result.checks if not check.is_off]
    if unchecked := sum(check.state == "not_checked" for check in checks):
        sentences.append(f"{unchecked} of {len(checks)} checks could not be made in full.")
    return " ".join(sentences)


def _red(result: GateResult) -> str:
    broken = len(result.named("broken"))
    unfixed = len(set(result.named("still_red")).difference(result.known_failures))
    counts = []
    if broken:
        counts.append(f"{plural(broken, 'test')} broken")
    if unfixed:
        counts.append(f"{plural(unfixed, 'test')} still red")
    return f"The gate is red: {', '.join(counts)}." if counts else "The gate is red."
