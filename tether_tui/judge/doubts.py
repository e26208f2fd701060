"""Reasons why a run in which nothing new failed may still show nothing."""

import posixpath

from msgspec.structs import replace

from tether_tui.core.gate import GateResult
from tether_tui.core.text import name_some, one_line
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.patch_coverage import PatchCoverage
from tether_tui.judge.gate import FLAKY_RERUNS
from tether_tui.judge.known_failures import red_tests
from tether_tui.judge.languages.declared_tests import declared_tests
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.protection.invoked import Step, follow_commands
from tether_tui.judge.run.command import CommandResult

_CONFIRMATIONS = 3
_FAIL_FAST = ("--bail", "--fail-fast", "--failfast", "--exitfirst", "--maxfail", "--stop-on", "-x", "-f")
_CHECKS_NOTHING = frozenset(
    {"popd", "echo", "printf", "exit", "true", "fi", "done", "}", "rm", "tee", "tail", "coverage"}
)


def lost_tests(case: Case) -> GateResult | None:
    """Red, if the project shows no sign of a test that it must still have."""
    passed = case.run.report.passed
    before = case.baseline.run
    red = {seen.command for seen in before.results if seen.completed.exit_code != 0} | red_tests(
        before.report
    )
    lost = sorted(set(case.gate.rules.must_exist) - passed - red)
    if not lost:
        return None
    feedback = f"The project no longer has the tests that were red ({name_some(lost)})."
    tests = case.result.tests | dict.fromkeys(lost, "not_run")
    return replace(case.result, status="red", feedback=feedback, tests=tests)


async def passed_by_luck(case: Case) -> GateResult | None:
    """Red, if tests that the change does not seem to reach turned green, and then fail again."""
    gate = case.gate
    if case.baseline.result.status != "red" or case.change.edits:
        return None
    if not (case.baseline.flaky or PatchCoverage(case.run, gate.kinds).explains_nothing):
        return None

    for number in range(1, 1 + (1 if gate.is_slow else _CONFIRMATIONS)):
        _, result = await gate.compare(case.change.files, first_attempt=number * (1 + FLAKY_RERUNS))
        if not result.green:
            names = name_some(sorted(result.failing)) or "The gate"
            feedback = f"{names} passed once, by luck, and then failed.\n{result.feedback}"
            return replace(result, feedback=feedback)
    return None


def why_untested(case: Case) -> str:
    """How old failures kept the gate from testing the change, or ""."""
    failing = [seen for seen in case.run.results if seen.completed.exit_code != 0]
    if not failing:
        return ""

    if not case.result.passed:
        return f"`{one_line(failing[0].command)}` failed before it too, and no test is known to have passed."
    for seen in failing:
        stops = f"`{one_line(seen.command)}` stops at an old failure"
        if _stopped_early(seen, case):
            return f"{stops}, so the tests after it did not run."
        if not (red_tests(seen.report) or seen.report.problems):
            return f"`{one_line(seen.command)}` failed before it too, and does not say what fails."
        if rest := _rest_of_the_script(seen, case):
            return f"{stops}, so {rest}. Give each step a --verify of its own."
    return ""


def _stopped_early(seen: CommandResult, case: Case) -> bool:
    if seen.completed.limit or seen.report.cut_short or seen.probe.unfinished:
        return True
    # Tether has the runners that it knows go on past a failure.
    if seen.is_probed or seen.report.runner in ("", "cargo"):
        return False
    return any(word.partition("=")[0].startswith(_FAIL_FAST) for word in case.gate.kinds.invoked.words)


def _rest_of_the_script(seen: CommandResult, case: Case) -> str:
    """A script or a workspace tool may have more to run, and give up at the first step that fails."""
    steps = follow_commands([seen.command], case.gate.originals).steps
    names = {seen.report.runner, seen.report.linter if seen.report.problems else ""} - {""}
    named = [step for step in steps if names & {*map(posixpath.basename, step.words)}]

    # The first that may have failed. A runner can go by another name, as in `manage.py test`.
    first = next(iter(named or [step for step in steps if "test" in step.words] or steps), None)
    folders = {first.folder} if first else set()
    for step in steps[steps.index(first) + 1 :] if first else ():
        # Whether it got to another package's runner is seen from that one's files.
        if step in named and step.folder not in folders:
            folders.add(step.folder)
        elif not _checks_nothing(step):
            return f"nothing shows that `{one_line(' '.join(step.words), 60)}` passes"

    if len(named) != 1 and (files := _test_files_not_run(case)):
        return f"it may not have got to {name_some(files)}"
    return ""


def _checks_nothing(step: Step) -> bool:
    return not _CHECKS_NOTHING.isdisjoint(step.words[:1]) or step.words[:2] in (["if", "["], ["then", "exit"])


def _test_files_not_run(case: Case) -> list[str]:
    run = case.run
    if not run.report.paths:
        return []
    reached = {*run.report.paths.values(), *(failure.test for failure in run.report.failures)}
    for failure in (*run.report.failures, *run.report.skips.values()):
        reached.update(frame.path for frame in failure.frames)

    kinds = case.gate.kinds
    tests = (path for path in kinds.test_side_files if kinds.of(path) == "test" and path not in reached)
    languages = list(map(language_of, set(run.report.paths.values())))
    tests = (path for path in tests if language_of(path) in languages)
    return sorted(path for path in tests if any(declared_tests(run.sources.code(path))))
