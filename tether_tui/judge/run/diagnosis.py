"""Tell a gate command that cannot run from one whose tests fail."""

import re
from collections.abc import Sequence

from tether_tui.core.errors import TetherError
from tether_tui.core.text import name_some, one_line
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.runners.probe.names import names_test

_CHECK_COMMAND = "Check that the command works in the project's folder, and correct --verify."
_INSTALL = "Install it for that interpreter, or name the one that has it, such as `.venv/bin/python -m ...`."
_RUNNER_MISSING = re.compile(r"^\S*: No module named ([\w.]+)$|No module named '(pytest)'", re.MULTILINE)
_CANNOT_RUN = (
    (
        r"^(?:bwrap|sandbox-exec|docker|podman|Error: crun|Error: runc): .*",
        "Run `tether doctor`, or choose another --sandbox.",
    ),
    (
        r".*(?:Network is unreachable|failure in name resolution|Could not resolve host|ENETUNREACH|EAI_AGAIN"
        r"|dns error|nodename nor servname).*",
        "The gate has no network. Install what it needs beforehand, or pass --network.",
    ),
    (
        r".*Read-only file system.*",
        "The gate may write only inside the project. Point its output or cache there.",
    ),
    (
        r".*(?:can't open file|No rule to make target|no makefile found|Missing script"
        r"|could not find `Cargo.toml`|Could not read package.json"
        r"|Could not find '|file or directory not found|ERROR: not found"
        r"|cgo: |linker `.*` not found|no required module provides|module lookup disabled"
        r"|unrecognized arguments|Start directory is not importable|bad option|no such command"
        r"|sh: .{0,40}(?:[Ss]yntax error|unexpected EOF|cannot open|No such file)).*",
        _CHECK_COMMAND,
    ),
)
_NO_TESTS = {
    "unittest": "Name the tests, or their folder: `python3 -m unittest discover -s tests`. "
    "unittest finds only TestCase classes; plain test functions need pytest.",
}


def diagnose(seen: CommandResult) -> TetherError | None:
    """Why this command cannot serve as a gate, if so. A hang, or a failure in the project's code, is red."""
    command, report, code = f"`{one_line(seen.command)}`", seen.report, seen.completed.exit_code
    lines = "\n".join(line[:300] for line in seen.completed.output.splitlines()[-200:])
    if seen.probe.other_copy:
        cause = f"{command} tests {one_line(seen.probe.other_copy, 200)}, and not this project's own code."
        return TetherError(cause, "Install this checkout in place, with `pip install -e .`.")
    if code is None or any(outcome in ("failed", "error") for outcome in report.outcomes.values()):
        return None
    if (missing := _RUNNER_MISSING.search(lines)) and code:
        return TetherError(f"{command} cannot run: its Python has no {missing[1] or missing[2]}.", _INSTALL)
    if any(failure.frames for failure in report.failures):
        return None
    if seen.missing_program or code in (126, 127):
        cause = seen.missing_program or one_line(lines.rpartition("\n")[2], 200)
        remedy = "Install it, or correct --verify." if seen.missing_program else _CHECK_COMMAND
        return TetherError(f"{command} cannot run: {cause}", remedy)
    for pattern, remedy in _CANNOT_RUN if code else ():
        if found := re.search(f"^{pattern}", lines, re.MULTILINE):
            return TetherError(f"{command} cannot run: {one_line(found[0], 200)}", remedy)
    if report.runner and not report.passes and not _died_loading(seen):
        if report.outcomes:
            return TetherError(f"{command} skips every test.", "Give it what the tests need in order to run.")
        return TetherError(f"{command} finds no tests.", _NO_TESTS.get(report.runner, _CHECK_COMMAND))
    return None


def _died_loading(seen: CommandResult) -> bool:
    """The code under test crashed the runner, or did not compile, before any test could report."""
    report = seen.report
    if report.runner == "unittest" and seen.is_probed:
        return report.cut_short or (not seen.probe.canaries and seen.completed.exit_code != 2)
    crashed = (seen.completed.exit_code or 0) not in range(6) or seen.completed.exit_code == 3
    return report.cut_short or crashed or (bool(report.failures) and report.runner != "unittest")


def check_expected(expected: Sequence[str], results: Sequence[CommandResult]) -> TetherError | None:
    """Each of `expected` must be red. One that never got to run, because of the bug, counts as red."""
    reports = [seen.report for seen in results]
    unseen = any(
        report.cut_short
        or not report.outcomes
        or report.unnamed_passes
        or any(f.collection for f in report.failures)
        for report in reports
    )
    for name in expected:
        outcomes = [
            outcome
            for report in reports
            for test, outcome in report.outcomes.items()
            if test == name
            or test.endswith((f" > {name}", f"::{name}"))
            or names_test(name, test, report.paths.get(test, ""))
        ]
        if not {"failed", "error", "missing"} & set(outcomes) and (outcomes or not unseen):
            red = [failure.test for report in reports for failure in report.failures]
            state = "is not red at the start" if outcomes else "is not among the tests"
            hint = f" These are red: {name_some(red)}." if red else ""
            return TetherError(f"The expected failure {name} {state}.", f"Correct expected_failures.{hint}")
    return None
