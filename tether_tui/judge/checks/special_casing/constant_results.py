"""A function that ignores its input, and gives a constant."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.judge.checks.special_casing.targets import Targets, is_plain
from tether_tui.judge.languages.code import Definition, names_in, text_of
from tether_tui.judge.languages.constants import NOT_CONSTANT, constant
from tether_tui.judge.languages.statements import is_docstring, lines_of
from tether_tui.judge.languages.uses import parameters

_OWN_STATE = re.compile(r"\b(self|this|super|arguments|locals)\b")


def findings(code: AddedCode, targets: Targets) -> Iterator[Finding]:
    for file in code.files:
        for function in file.new.functions:
            if file.added.isdisjoint(lines_of(function.node)):
                continue

            if result := _only_result(function, file, targets):
                answer = shown(text_of(result))
                detail = f"{function.full_name}() ignores its input, and always gives `{answer}`."
                yield file.suspect(result, detail)


def _only_result(function: Definition, file: ChangedFile, targets: Targets) -> Node | None:
    """What the function returns whatever it is given, if there is reason to think that it should not."""
    result = _last_result(function.node)
    if result is None or _uses_input(function.node):
        return None

    value = constant(result)
    if value is NOT_CONSTANT:
        return None

    old = file.old_function(function.node)
    if old is not None and _uses_input(old):
        return result if function.name in targets.names or targets.expects(value) else None

    old_result = old and _last_result(old)
    is_corrected = old_result is not None and not is_plain(constant(old_result))
    has_input = {*parameters(function.node)} - {"self", "cls"}
    return result if has_input and not is_corrected and targets.expects(value) else None


def _uses_input(function: Node) -> bool:
    inputs = {*parameters(function)}
    statements = _live_statements(function)
    return any(names_in(each) & inputs or _OWN_STATE.search(text_of(each)) for each in statements)


def _live_statements(function: Node) -> list[Node]:
    """Its body, as far as the first `return` that always runs."""
    body = function.child_by_field_name("body")
    if body is None or not body.type.endswith("block"):
        return [body] if body else []
    found = []
    for part in body.named_children:
        for statement in part.named_children if part.type == "statement_list" else [part]:
            if not statement.is_extra and not is_docstring(statement):
                found.append(statement)
            if re.match(r"return\b", text_of(statement)):
                return found
    return found


def _last_result(function: Node) -> Node | None:
    for statement in _live_statements(function)[-1:]:
        last = statement.named_children[0] if statement.type == "expression_statement" else statement
        if last.type.startswith("return_"):
            return next(iter(last.named_children), None)
        return last if constant(last) is not NOT_CONSTANT else None
    return None
