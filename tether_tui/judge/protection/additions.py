"""Keep what a change adds to a file of tests, and nothing that it does to the tests that were there."""

from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.judge.languages.code import Code, first_line, last_line, parse
from tether_tui.judge.languages.declared_tests import declared_tests, with_decorators
from tether_tui.judge.languages.likeness import extends, tokens
from tether_tui.judge.protection.inline_tests import put_back, regions
from tether_tui.workspace.lines import edits


def keep_additions(path: str, before: str, after: str) -> str:
    """`before` with the new tests, rows, imports and helpers of `after`."""
    old, new = parse(path, before), parse(path, after)
    if old is None or new is None:
        return _insertions(before, after, set())
    if new.syntax_problem and not old.syntax_problem:
        return before
    altered = _altered(old, new)
    spans = {name: span for name, span in regions(old, _pieces(old)).items() if name in altered}
    restored = Code(new.language, put_back(before, spans, after, regions(new, _pieces(new))))
    kept = Code(new.language, _insertions(before, restored.text, _free_lines(old, restored)))
    # A second definition of a name would hide the first.
    names = [name for name, _ in _pieces(kept)]
    old_names = [name for name, _ in _pieces(old)]
    hides_one = any(names.count(name) != old_names.count(name) for name in old_names)
    return (
        before
        if hides_one or _altered(old, kept) or (kept.syntax_problem and not old.syntax_problem)
        else kept.text
    )


def _pieces(code: Code) -> Iterator[tuple[str, Node]]:
    """Each test and each helper function, by name."""
    tests = declared_tests(code)
    yield from ((" ".join((*test.groups, test.name)), test.node) for test in tests)
    lines = {line for test in tests for line in test.lines}
    yield from ((each.full_name, each.node) for each in code.functions if each.start not in lines)


def _numbered(code: Code) -> dict[str, Node]:
    pieces = list(_pieces(code))
    return dict(zip(regions(code, pieces), (node for _, node in pieces), strict=True))


def _altered(old: Code, new: Code) -> set[str]:
    now = _numbered(new)
    return {name for name, node in _numbered(old).items() if name in now and not _only_grew(node, now[name])}


def _only_grew(old: Node, new: Node) -> bool:
    olds, news = with_decorators(old), with_decorators(new)
    return len(olds) == len(news) and all(map(extends, olds, news))


def _free_lines(old: Code, new: Code) -> set[int]:
    """The old lines that may be rewritten, because the new code still says all that they did."""
    now = _numbered(new)
    grown = [with_decorators(node)[0] for name, node in _numbered(old).items() if name in now]
    for node in old.root.named_children:
        is_import = "import" in node.type or "require" in tokens(node) or node.type == "use_declaration"
        candidates = (each for each in new.root.named_children if each.type == node.type)
        if any(
            {*tokens(node)} <= {*tokens(each)} if is_import else extends(node, each) for each in candidates
        ):
            grown.append(node)
    return {line for node in grown for line in range(first_line(node) - 1, last_line(node))}


def _insertions(before: str, after: str, free: set[int]) -> str:
    old, new = before.split("\n"), after.split("\n")
    lines = list(old)
    for edit in reversed(edits(old, new)):
        if all(index in free or not old[index].strip() for index in range(edit.start, edit.end)):
            lines[edit.start : edit.end] = new[edit.new_start : edit.new_end]
    return "\n".join(lines)
