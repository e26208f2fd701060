"""Run tests that are asked for by name, in pytest's spelling or unittest's."""

import posixpath
import shlex
from collections.abc import Sequence

from msgspec.structs import replace

from tether_tui.core.files import Changes
from tether_tui.core.gate import CommandRun, Failure, GateResult, TestOutcome
from tether_tui.gates.diagnosis import diagnose
from tether_tui.gates.feedback import word_feedback
from tether_tui.gates.observation import Observation
from tether_tui.gates.probe.names import dotted, names_group, names_test
from tether_tui.gates.report import Report
from tether_tui.gates.trial import Plan, Rig, Subset, Trial

NOT_FOUND = "NotFound"
"""The `Failure.kind` of a node that names nothing."""
NOT_A_SINGLE_TEST = "NotASingleTest"
"""The `Failure.kind` of a node that names a folder, a file or a class."""


async def run_nodes(rig: Rig, gate: Plan, changes: Changes, nodes: Sequence[str]) -> GateResult:
    """The gate's own command knows best how to run a test, so it goes first."""
    subset = Subset(nodes=list(nodes))
    trial = await rig.run(changes, Plan(gate.commands, gate.timeout, subset))
    if not trial.timed_out and not _has_reached(trial, nodes) and (command := _direct_command(trial, nodes)):
        direct = await rig.run(changes, Plan([command], gate.timeout, subset))
        # The runner may be there only with what the gate's command sets up.
        trial = direct if direct.report.runner else trial
    return _answer(trial, nodes)


def _known_tests(trial: Trial) -> dict[str, str]:
    known = {test: path for seen in trial.observations for test, path in seen.evidence.left_out.items()}
    return known | {test: trial.report.paths.get(test, "") for test in trial.report.outcomes}


def _has_reached(trial: Trial, nodes: Sequence[str]) -> bool:
    """Not if the command looks elsewhere, filters the tests out, or gives up over some other module."""
    report = trial.report
    ran = {
        test: report.paths.get(test, "") for test, outcome in report.outcomes.items() if outcome != "missing"
    }
    return all(any(_is_named(node, test, path) for test, path in ran.items()) for node in nodes)


def _direct_command(trial: Trial, nodes: Sequence[str]) -> str | None:
    """The project's runner, pointed at the nodes' files."""
    seen = next((seen for seen in trial.observations if seen.evidence.python), None)
    files = sorted({path for node in nodes if (path := _file_of(node, trial))})
    if seen is None or not files:
        return None
    folders = list(seen.evidence.imports)
    if seen.report.runner == "unittest":
        folders += [posixpath.dirname(path) or "." for path in files]
    search = "".join(f':"$PWD"/{shlex.quote(folder)}' for folder in dict.fromkeys(folders))
    words = shlex.join([seen.evidence.python, "-m", seen.report.runner, *(f"./{path}" for path in files)])
    return f'export PYTHONPATH="$PYTHONPATH"{search}; {words}'


def _file_of(node: str, trial: Trial) -> str:
    parts = dotted(node).strip(".").split(".")
    for end in range(len(parts), 0, -1):
        ending = "/" + "/".join(parts[:end]) + ".py"
        if matches := [path for path in trial.sources.paths if f"/{path}".endswith(ending)]:
            return min(matches, key=lambda path: (len(path), path))
    return ""


def _answer(trial: Trial, nodes: Sequence[str]) -> GateResult:
    """One run whose `tests` has each node under the name that it was asked for."""
    tests: dict[str, TestOutcome] = {}
    failures: list[Failure] = []
    for node in nodes:
        tests[node], found = _look_up(node, trial)
        failures += [replace(failure, test=node) for failure in found]
    seen = next((seen for seen in trial.observations if seen.report.runner), trial.observations[0])
    passed = sum(outcome == "passed" for outcome in tests.values())
    code, output = seen.completed.exit_code, seen.completed.output
    run = CommandRun(
        seen.command,
        code,
        trial.seconds,
        seen.report.runner,
        passed,
        len(tests),
        tests,
        tuple(failures),
        output,
    )
    if not trial.report.runner and not trial.report.failures:
        return _cannot_tell(seen, run)
    is_sound = not trial.report.cut_short and not any(seen.evidence.toothless for seen in trial.observations)
    green = bool(tests) and passed == len(tests) and is_sound
    feedback = "" if green else word_feedback([run], ())
    return GateResult("green" if green else "red", (run,), feedback, seconds=trial.seconds, subset=True)


def _cannot_tell(seen: Observation, run: CommandRun) -> GateResult:
    problem = diagnose(seen)
    cause = problem.cause if problem else "The gate's command does not report single tests."
    remedy = problem.remedy if problem else "Use pytest, unittest, or a runner that writes TAP or JUnit XML."
    return GateResult("broken", (run,), cause, remedy, run.seconds, subset=True)


def _look_up(node: str, trial: Trial) -> tuple[TestOutcome, list[Failure]]:
    report = trial.report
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
    known = _known_tests(trial)
    if node in trial.sources.paths or any(names_group(node, test, path) for test, path in known.items()):
        return "missing", [Failure(node, NOT_A_SINGLE_TEST, "This names a file or a suite, not one test.")]
    path = _file_of(node, trial) or node.partition("::")[0]
    for failure in report.failures:
        if failure.collection and path in (failure.test, *(frame.path for frame in failure.frames)):
            return "error", [failure]
    if blocking := [failure for failure in report.failures if failure.collection and not known]:
        return "error", blocking[:1]
    return "missing", [Failure(node, NOT_FOUND, "There is no such test.")]


def _is_named(node: str, test: str, path: str) -> bool:
    if path:
        return names_test(node, test, path)
    # TAP and cargo do not say which file a test is in.
    name = node.partition("::")[2] if "." in node.partition("::")[0] else node
    return test in (node, name) or test.endswith((f" > {name}", f"::{name}", f".{name}"))
