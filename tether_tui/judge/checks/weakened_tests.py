"""A test is weaker if it does the same as before, asks something else of the result, and accepts more."""

import re
from collections import Counter
from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.judge.checks.edited_tests import WrittenTest, find_test
from tether_tui.judge.languages.code import text_of, walk
from tether_tui.judge.languages.likeness import tokens
from tether_tui.judge.languages.statements import is_statement
from tether_tui.judge.runners.report import Report

_ASSERTION = re.compile(
    r"(await |return )?(\w+\.)?(assert|expect|should|require\.|check\w*\()"
    r"|with .*\b(assert\w+|raises|warns)\("
    r"|if (?s:.*)\b[tb]\.(Error|Fatal|Fail)"
)
_PART_OF_THE_RUNNER = re.compile(r"(\w+\.)?(assert|expect|should|require|raises|approx|[tb]\.|self$)")
_VALUES = frozenset({"call", "identifier", "attribute", "member", "subscript", "selector"})
_CONVERSIONS = frozenset(
    {"list", "tuple", "dict", "str", "await", "Array", "from", ".", "[", "]", "...", "*"}
)
_WAYS_AROUND = frozenset({"try", "return", "if", "suppress", "continue", "recover"})


def asks_something_else(old: WrittenTest, new: WrittenTest) -> bool:
    olds, news = ({tokens(node): node for node in _assertions(test)} for test in (old, new))
    if olds and not news:
        return True
    lost, gained = olds.keys() - news.keys(), news.keys() - olds.keys()
    if not lost:
        return any(new.content.count(word) > old.content.count(word) for word in _WAYS_AROUND)
    gained = {words for words in gained if not any(_only_wraps(each, words) for each in lost)}
    if not gained or _set_up(old) != _set_up(new):
        return False
    subjects = {subject for words in lost for subject in _subjects(olds[words])}
    return any(not (now := _subjects(news[words], every=True)) or now & subjects for words in gained)


def _only_wraps(old: tuple[str, ...], new: tuple[str, ...]) -> bool:
    """`list(f()) == [1]` expects what `f() == [1]` did."""
    words = iter(new)
    added = Counter(new) - Counter(old)
    return all(word in words for word in old) and added.keys() <= _CONVERSIONS


def passes_in(report: Report, test: WrittenTest, among: list[WrittenTest]) -> bool:
    """Whether it ran, and passed in every row."""
    rows = (each for each in report.outcomes if find_test(each, report.paths.get(each, ""), among) == test)
    return {report.outcomes[row] for row in rows} == {"passed"}


def _assertions(test: WrittenTest) -> Iterator[Node]:
    for node in walk(test.declared.node):
        is_body = node.parent is not None and node.parent.type == "arrow_function"
        if (is_statement(node) or is_body) and _ASSERTION.match(text_of(node)):
            yield node


def _set_up(test: WrittenTest) -> list[tuple[str, ...]]:
    assertions = list(_assertions(test))
    statements = (node for node in walk(test.declared.node) if is_statement(node))
    apart = (node for node in statements if not any(_overlap(node, each) for each in assertions))
    return [words for node in apart if (words := tokens(node))]


def _overlap(one: Node, other: Node) -> bool:
    return one.start_byte < other.end_byte and other.start_byte < one.end_byte


def _subjects(assertion: Node, *, every: bool = False) -> set[tuple[str, ...]]:
    """What an assertion looks at: its outermost calls and names, or with `every` all of them."""
    found, pending = set(), list(assertion.named_children)
    while pending:
        node = pending.pop()
        is_subject = node.type.removesuffix("_expression") in _VALUES and not _PART_OF_THE_RUNNER.match(
            text_of(node)
        )
        if is_subject:
            found.add(tokens(node))
        if every or not is_subject:
            pending += node.named_children
    return found
