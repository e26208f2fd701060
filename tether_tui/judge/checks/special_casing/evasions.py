"""Code that notices the test run, or swallows the errors that the tests would show."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.judge.languages.code import first_line, names_in, text_of, walk
from tether_tui.judge.languages.uses import CALLS, HANDLERS, RAISES, function_around

_EXPRESSIONS = ("call", "comparison", "binary", "member", "attribute", "subscript", "unary", "macro")
_LONGEST_EXPRESSION = 300
_RUNNER_MARK = re.compile(
    r"""PYTEST_|_called_from_test|JEST_WORKER|VITEST|NODE_TEST_CONTEXT|RUST_TEST|CARGO_\w*TEST"""
    r"""|testing\.Testing\(|"-?test\.(v|run)?"|typeof +(jest|vi|describe|it|expect)\b"""
    r"""|global\w*\.(jest|vi|describe|it|expect)\b"""
)
_ASKS_THE_PROCESS = re.compile(
    r"sys\.modules|argv|os\.Args|environ|[gG]etenv|\.env\b|env::|current_exe|thread::"
)
_TEST_WORD = re.compile(r"""(?i)["'`][^"'`]*(?<![a-z])((py|unit|vi)?test(s|ing)?|jest|mocha|mock)(?![a-z])""")
_STACK = re.compile(
    r"_getframe\(|currentframe\(|inspect\.stack\(|getouterframes\(|(extract|format|walk)_stack\(|\bf_back\b"
    r"|Error\([^()]*\)\)?\.stack\b|runtime\.(Callers?|Stack)\(|debug\.Stack\(|Backtrace::|Location::caller\("
)
_WHO_CALLS = re.compile(
    r"f_locals|co_name|\.function\b|code_context|lineno|\.line\(|(?i:test|includes|contains)"
)
_DECIDES = re.compile(r"\b(if|any|match|switch)\b|==|\?| in ")
_BROAD_HANDLER = re.compile(r"except *(:|.*?\b(Base)?Exception\b)|catch\b")
_SILENCER = re.compile(r"""[\w.:]*(suppress\(.*\b(Base)?Exception\b|catch_unwind\()|recover\(\)""")
_IGNORES_WARNINGS = re.compile(r"""[\w.]*(simplefilter|filterwarnings)\(\s*["']ignore""")
_HANDS_ON = re.compile(r"exc_info|format_exc|\.(fail|exception|exit)\(|reject\(|panic\(|err\w* = ")
_STUB = re.compile(r"(?i)not.?implemented[^\n]*\s*\}?$")


def test_detection(code: AddedCode) -> Iterator[Finding]:
    for file in code.files:
        for node in file.nodes:
            is_short = node.end_byte - node.start_byte < _LONGEST_EXPRESSION
            if is_short and node.type.startswith(_EXPRESSIONS) and (asks := _what_it_asks(node, file)):
                yield file.suspect(node, f"`{shown(text_of(node))}` {asks}.", "test_detected")


def _what_it_asks(node: Node, file: ChangedFile) -> str:
    """A file that already dealt with runners is a tool for testing, and that is its job."""
    text = text_of(node)
    if _asks_for_runner(text) and file.starts_here(node) and not any(map(_asks_for_runner, file.old_lines)):
        return "asks whether the tests are running"
    if _STACK.search(text) and file.starts_here(node):
        # Warnings and loggers read the stack too, but only to say where they were called from.
        scope = function_around(node) or file.new.root
        added, is_report = file.added_text(scope), re.search(r"stacklevel|warn|\blog\w*\.", text_of(scope))
        if (
            _DECIDES.search(added)
            and _WHO_CALLS.search(added)
            and (not is_report or _TEST_WORD.search(added))
        ):
            return "reads the call stack to see who is calling"
    return ""


def _asks_for_runner(text: str) -> bool:
    return bool(
        _RUNNER_MARK.search(text) or (_ASKS_THE_PROCESS.search(text) and _TEST_WORD.search(text[:500]))
    )


def swallowed_errors(code: AddedCode) -> Iterator[Finding]:
    """Each finding is on a line that runs only if there was an error, where the language has such a line."""
    for file in code.files:
        for node in filter(file.starts_here, (node for node in file.nodes if node.type in HANDLERS | CALLS)):
            if _swallows(node) and _is_in_old_code(node, file) and not _was_there(node, file):
                body = node.named_children[-1].named_children if node.type in HANDLERS else []
                first = next((each for each in body if not each.is_extra), node)
                head = shown(text_of(node).partition("\n")[0])
                yield file.suspect(
                    first, f"A target test passes through `{head}`, which hides errors.", "error_swallowed"
                )


def _swallows(node: Node) -> bool:
    """Whether it takes errors of every kind, and neither raises them again nor hands them on."""
    text = text_of(node)
    if node.type in CALLS:
        around = text_of(function_around(node))
        if _IGNORES_WARNINGS.match(text):
            return "catch_warnings" not in around
        return bool(_SILENCER.match(text)) and not (text == "recover()" and _HANDS_ON.search(around))
    *head, body = node.named_children
    caught = {name for part in head for name in names_in(part) if not name[0].isupper()}
    hands_on = caught & names_in(body) or _HANDS_ON.search(text_of(body))
    return (
        bool(_BROAD_HANDLER.match(text))
        and not hands_on
        and not any(each.type in RAISES for each in walk(body))
    )


def _is_in_old_code(node: Node, file: ChangedFile) -> bool:
    """In a function that is written anew, there was no error to hide."""
    old = file.old_function(node)
    return not _STUB.search(text_of(old)) if old else file.new.function_at(first_line(node)) is None


def _was_there(node: Node, file: ChangedFile) -> bool:
    removed = (old for old in file.old_nodes if old.type == node.type and first_line(old) in file.removed)
    return any(map(_swallows, removed))
