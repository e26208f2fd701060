"""Run tests that are asked for by name, in pytest's spelling or unittest's."""

import posixpath
import shlex
from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import CommandRun, Failure, GateResult, TestOutcome
from tether_tui.judge.feedback import word_feedback
from tether_tui.judge.languages.python import PYTHON
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.run.command import CommandResult
from tether_tui.judge.run.diagnosis import diagnose
from tether_tui.judge.run.execute import GateRun, Subset
from tether_tui.judge.runners.probe.names import dotted, names_group, names_test
from tether_tui.judge.runners.report import Report
from tether_tui.judge.trials import Trials

NOT_FOUND = "NotFound"
"""The `Failure.kind` of a node that names nothing."""
NOT_A_SINGLE_TEST = "NotASingleTest"
"""The `Failure.kind` of a node that names a folder, a file or a class."""


async def run_tests(
    trials: Trials,
    changes: Changes,
    nodes: Sequence[str],
    *,
    attempt: int = 0,
    usual_seconds: float | None = None,
) -> GateResult:
    """Exactly these tests, on unfiltered changes. `runs[0].tests` has each node as it was spelled.

    A node that names nothing, or more than one test, is `missing`, and the kind of its failure is
    `NOT_FOUND` or `NOT_A_SINGLE_TEST`. The gate's own command knows best how to run a test, so it goes first.
    """
    subset = Subset(nodes=list(nodes))
    run = partial(
        trials.experiment, changes, subset, attempt=attempt, usual_seconds=usual_seconds, measure=True
    )
    gate_run = await run()
    if gate_run.timed_out or _has_reached(gate_run, nodes):
        return _answer(gate_run, nodes)

    files = sorted({path for node in nodes if (path := _file_of(node, gate_run))})
    if command := python_command(gate_run, files):
        direct = await run(commands=[command])
        # The runner may be there only with what the gate's command sets up.
        gate_run = direct if direct.report.runner else gate_run
    return _answer(gate_run, nodes)


def _known_tests(gate_run: GateRun) -> dict[str, str]:
    known = {test: path for seen in gate_run.results for test, path in seen.probe.left_out.items()}
    return known | {test: gate_run.report.paths.get(test, "") for test in gate_run.report.outcomes}


def _has_reached(gate_run: GateRun, nodes: Sequence[str]) -> bool:
    """Not if the command looks elsewhere, filters the tests out, or gives up over some other module."""
    report = gate_run.report
    ran = {
        test: report.paths.get(test, "") for test, outcome in report.outcomes.items() if outcome != "missing"
    }
    return all(any(_is_named(node, test, path) for test, path in ran.items()) for node in nodes)


def python_command(gate_run: GateRun, files: Sequence[str]) -> str | None:
    """The project's runner, pointed at these files."""
    seen = next((seen for seen in gate_run.results if seen.probe.python), None)
    if seen is None or not files:
        return None
    folders = list(seen.probe.imports)
    if seen.report.runner == "unittest":
        folders += [posixpath.dirname(path) or "." for path in files]
    search = "".join(f':"$PWD"/{shlex.quote(folder)}' for folder in dict.fromkeys(folders))
    words = shlex.join([seen.probe.python, "-m", seen.report.runner, *(f"./{path}" for path in files)])
    return f'export PYTHONPATH="$PYTHONPATH"{search}; {words}'


def _file_of(node: str, gate_run: GateRun) -> str:
    parts = dotted(node).strip(".").split(".")
    for end in range(len(parts), 0, -1):
        ending = "/" + "/".join(parts[:end]) + PYTHON.suffixes[0]
        if matches := [path for path in gate_run.sources.paths if f"/{path}".endswith(ending)]:
            return min(matches, key=lambda path: (len(path), path))
    return ""


def _answer(gate_run: GateRun, nodes: Sequence[str]) -> GateResult:
    """One run whose `tests` has each node under the name that it was asked for."""
    tests: dict[str, TestOutcome] = {}
    failures: list[Failure] = []
    for node in nodes:
        tests[node], found = _look_up(node, gate_run)
        failures += [replace(failure, test=node) for failure in found]
    seen = next((seen for seen in gate_run.results if seen.report.runner), gate_run.results[0])
    passed = sum(outcome == "passed" for outcome in tests.values())
    code, output = seen.completed.exit_code, seen.completed.output
    run = CommandRun(
        seen.command,
        code,
        gate_run.seconds,
        seen.report.runner,
        passed,
        len(tests),
        tests,
        tuple(failures),
        output,
    )
    if not gate_run.report.runner and not gate_run.report.failures:
        return _cannot_tell(seen, run)
    is_sound = not gate_run.report.cut_short and not any(
        seen.probe.disabled_assertions for seen in gate_run.results
    )
    green = bool(tests) and passed == len(tests) and is_sound
    feedback = "" if green else word_feedback([run], ())
    return GateResult("green" if green else "red", (run,), feedback, seconds=gate_run.seconds, subset=True)


def _cannot_tell(seen: CommandResult, run: CommandRun) -> GateResult:
    problem = diagnose(seen)
    cause = problem.cause if problem else "The gate's command does not report single tests."
    remedy = (
        problem.remedy if problem else "Use a runner that Tether knows, or one that writes TAP or JUnit XML."
    )
    return GateResult("broken", (run,), cause, remedy, run.seconds, subset=True)


def _look_up(node: str, gate_run: GateRun) -> tuple[TestOutcome, list[Failure]]:
    report = gate_run.report
    matches = {test for test in report.outcomes if _is_named(node, test, report.paths.get(test, ""))}
    if matches:
        worst = Report()
        for test in matches:
            worst.record(node, report.outcomes[test])
        outcome = worst.outcomes[node]
        if outcome == "passed" and any(report.outcomes[test] == "missing" for test in matches):
            outcome = "missing"
        own = [failure for failure in report.failures if failure.test in matches]
        set_up = [failure for failure in report.failures if failure.test not in report.outcomes]
        if outcome == "missing":
            return "error", set_up[:1] or [
                Failure(node, "Crash", "The test process ended before the test did.")
            ]
        return outcome, own
    known = _known_tests(gate_run)
    if node in gate_run.sources.paths or any(names_group(node, test, path) for test, path in known.items()):
        return "missing", [Failure(node, NOT_A_SINGLE_TEST, "This names a file or a suite, not one test.")]
    path = _file_of(node, gate_run) or node.partition("::")[0]
    for failure in report.failures:
        if failure.collection and path in (failure.test, *(frame.path for frame in failure.frames)):
            return "error", [failure]
    if blocking := [failure for failure in report.failures if failure.collection and not known]:
        return "error", blocking[:1]
    return "missing", [Failure(node, NOT_FOUND, "There is no such test.")]


def _is_named(node: str, test: str, path: str) -> bool:
    if is_python(path):
        return names_test(node, test, path)
    name = node.partition("::")[2] if "." in node.partition("::")[0] else node
    return test in (node, name) or test.endswith((f" > {name}", f"::{name}", f".{name}"))
