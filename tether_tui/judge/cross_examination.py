"""Several patches for one job, each run against the tests that came with the others."""

from collections.abc import Sequence
from dataclasses import dataclass

from tether_tui.core.critic import CrossResult, Objection
from tether_tui.core.files import Changes
from tether_tui.core.text import one_line
from tether_tui.judge.checks.check import Case
from tether_tui.judge.checks.critic.hearing import Hearing
from tether_tui.judge.checks.critic.mistakes import is_mistake_in_test
from tether_tui.judge.gate import Gate
from tether_tui.judge.languages.table import language_of
from tether_tui.judge.run.one_file import FileRunner


@dataclass(frozen=True)
class Candidate:
    session: str
    changes: Changes
    objections: Sequence[Objection]


async def cross_examine(gate: Gate, candidates: Sequence[Candidate]) -> dict[str, list[CrossResult]]:
    """For each session, how its patch does on every counterexample and on every worker's tests."""
    results: dict[str, list[CrossResult]] = {each.session: [] for each in candidates}
    for author in candidates:
        for objection in author.objections:
            for each in candidates:
                results[each.session].append(await _on_counterexample(gate, each, author, objection))

        for session, result in await _on_workers_tests(gate, author, candidates):
            results[session].append(result)
    return results


async def _on_counterexample(
    gate: Gate, candidate: Candidate, author: Candidate, objection: Objection
) -> CrossResult:
    baseline = await gate.take_baseline()
    hearing = Hearing(Case(gate, baseline, gate.sort(candidate.changes), baseline.run, baseline.result))
    ruling = await hearing.rule_on(objection)

    if ruling.counterexamples:
        return CrossResult(author.session, objection.path, True, "failed", ruling.counterexamples[0].outcome)
    return CrossResult(author.session, objection.path, True, "passed" if ruling.could_run else "not_run")


async def _on_workers_tests(
    gate: Gate, author: Candidate, candidates: Sequence[Candidate]
) -> list[tuple[str, CrossResult]]:
    """Only the tests that pass on their author's own patch count."""
    runner = FileRunner(gate, (await gate.take_baseline()).run)
    change = gate.sort(author.changes)
    tests = {path: file for path, file in change.tests.items() if gate.kinds.is_test(path)}
    results = []

    for path in sorted(path for path, file in tests.items() if file and language_of(path)):
        found = await runner.find_way(change.files, path)
        if found is None or not found[1].passed:
            continue
        way, own = found

        for candidate in candidates:
            files = change.files if candidate is author else {**gate.sort(candidate.changes).source, **tests}
            run = await runner.run(way, files, path)
            failures = [run.failures[test] for test in own.passed if test in run.failures]
            failures += [failure for test, failure in run.failures.items() if test == path]
            # A test may use a helper that only its author's patch has, which is no fault of another.
            real = [failure for failure in failures if not is_mistake_in_test(failure, gate.kinds)]
            if real:
                again = await runner.run(way, files, path, attempt=1)
                real = [failure for failure in real if failure.test in again.failures]

            if real:
                result = CrossResult(author.session, path, False, "failed", one_line(real[0].test, 160))
            else:
                all_pass = set(own.passed) <= set(run.passed)
                result = CrossResult(author.session, path, False, "passed" if all_pass else "not_run")
            results.append((candidate.session, result))
    return results
