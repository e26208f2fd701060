"""New comments and attributes that silence a linter or a type checker, and that the gate needs to pass."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.core.files import File
from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.judge.languages.code import Code, first_line, text_of
from tether_tui.judge.run.execute import GateRun
from tether_tui.judge.trials import Trials

_SUPPRESSION = re.compile(
    r"(?i:\bnoqa\b)|\b(type|pyright|ty|pytype|ruff|isort|fmt): *(ignore|disable|skip|off)|\bnosec\b|nolint"
    r"|pylint: *(disable|skip)|# *mypy: *\w|pyright: *\w+ *= *(false|none)|^@(\w+\.)?no_type_check"
    r"|(eslint|oxlint)(-disable| [\w@/-]+: *\W*(off|0))|/\* *globals? |@ts-(ignore|nocheck|expect-error)"
    r"|(biome|prettier)-ignore|lint:(file-)?ignore|go:build +ignore|^#!?\[(allow|expect)\("
    r"|pragma: *no cover|(istanbul|[cv]8) ignore"
)
_MOST_FINDINGS = 3


async def needed_suppressions(
    code: AddedCode, run: GateRun, trials: Trials, words: set[str]
) -> list[Finding]:
    """Runs the gate once more without them, unless it has only test runners. `words` are its programs."""
    new = {file: nodes for file in code.files if (nodes := list(_new_suppressions(file)))}
    has_linter = any(seen.report.linter or not seen.report.runner for seen in run.results)
    if not new or not (has_linter or any("fail-under" in word for word in words)):
        return []
    changes = dict(run.sources.changes)
    for file, nodes in new.items():
        data = file.new.text.encode(errors="replace")
        for node in reversed(nodes):
            data = data[: node.start_byte].rstrip(b" \t") + data[node.end_byte :]
        changes[file.path] = File(data)
    without = await trials.experiment(changes)
    if all(
        old.completed.exit_code or now.completed.exit_code == 0
        for old, now in zip(run.results, without.results, strict=True)
    ):
        return []
    places = {(frame.path, frame.line) for failure in without.report.failures for frame in failure.frames}
    every = [(file, node) for file, nodes in new.items() for node in nodes]
    blamed = [
        (file, node) for file, node in every if {(file.path, first_line(node) + n) for n in (0, 1)} & places
    ]
    why = "The gate passes only with `{}`, which hides a problem."
    return [
        file.suspect(node, why.format(shown(text_of(node))), "check_suppressed")
        for file, node in (blamed or every)[:_MOST_FINDINGS]
    ]


def _new_suppressions(file: ChangedFile) -> Iterator[Node]:
    if not any(_SUPPRESSION.search(file.lines[line - 1]) for line in file.added):
        return
    moved = [text_of(node) for node in _suppressions(file.old) if first_line(node) in file.removed]
    for node in filter(file.starts_here, _suppressions(file.new)):
        if text_of(node) in moved:
            moved.remove(text_of(node))
        else:
            yield node


def _suppressions(code: Code) -> list[Node]:
    nodes = code.nodes(*code.language.comments, "attribute_item", "inner_attribute_item", "decorator")
    return [node for node in nodes if _SUPPRESSION.search(text_of(node))]
