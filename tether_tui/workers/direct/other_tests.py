"""The project's tests that reach a change, and that the gate does not run.

A search over many edits finds the gaps in a narrow gate, so these tests get a say too.
"""

import re

from tether_tui.core.files import Changes
from tether_tui.core.gate import Failure
from tether_tui.judge.gate import Gate
from tether_tui.judge.languages.table import is_python
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.run.named_tests import python_command
from tether_tui.judge.run.one_file import FileRunner

LEAST_USUAL_SECONDS = 3.0
"""The other tests get a trial's time limit, as if the gate took at least this long."""
MOST_SINGLE_FILES = 5
"""Outside Python, each file takes a run of its own."""

_EXCLUDES = re.compile(r"--(ignore|deselect|exclude|skip|testPathIgnore)|\s-[km]\s*['\"][^'\"]*\bnot\b")


class OtherTests:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.too_slow = False
        """They do not end in time on the originals, so they are not run again."""

    async def broken_by(self, changes: Changes) -> list[Failure]:
        """The failures of those that pass on the originals."""
        known = (await self._gate.take_baseline()).run
        files = self._files(known, changes)

        broken = await self._in_python(known, changes, list(filter(is_python, files)))
        for path in [path for path in files if not is_python(path)][:MOST_SINGLE_FILES]:
            broken += await self._in_file(known, changes, path)
        return broken

    def _files(self, known: GateRun, changes: Changes) -> list[str]:
        # Whoever shuts tests out by name has a reason, such as a service that they write to.
        if self.too_slow or not known.report.paths or _EXCLUDES.search(" ".join(self._gate.rules.commands)):
            return []

        reaching = self._gate.selector.test_files_reaching(changes)
        return [path for path in reaching if not _ran_whole(known, path)]

    async def _in_python(self, known: GateRun, changes: Changes, files: list[str]) -> list[Failure]:
        command = python_command(known, files)
        if command is None:
            return []

        async def run(tree: Changes, attempt: int = 0) -> GateRun:
            usual = max(known.seconds, LEAST_USUAL_SECONDS)
            return await self._gate.trials.experiment(
                tree, commands=[command], attempt=attempt, usual_seconds=usual, keep_going=True
            )

        after = await run(changes)
        if after.exited_zero:
            return []

        before = await run({})
        if before.timed_out:
            self.too_slow = True
            return []

        lost = before.report.passed - after.report.passed - set(known.report.outcomes)
        if lost:  # A test that fails only once is flaky.
            lost -= (await run(changes, attempt=1)).report.passed

        failures = {failure.test: failure for failure in after.report.failures}
        return [failures.get(test, Failure(test)) for test in sorted(lost)]

    async def _in_file(self, known: GateRun, changes: Changes, path: str) -> list[Failure]:
        runner = FileRunner(self._gate, known)
        found = await runner.find_way({}, path)
        if found is None or not found[1].passed:
            return []

        way, before = found
        after = await runner.run(way, changes, path)
        lost = set(before.passed) - set(after.passed)
        if lost:
            lost -= set((await runner.run(way, changes, path, attempt=1)).passed)
        return [after.failures.get(test, Failure(test)) for test in sorted(lost)]


def _ran_whole(known: GateRun, path: str) -> bool:
    """A gate may name single tests of a file. Only Python's ids are sure to hold their functions' names."""
    ran = " ".join(test for test, file in known.report.paths.items() if file == path)
    code = known.sources.code(path)
    if not ran or not is_python(path) or code is None:
        return bool(ran)

    names = set(re.findall(r"\w+", ran))
    return all(each.name in names for each in code.functions if each.name.startswith("test"))
