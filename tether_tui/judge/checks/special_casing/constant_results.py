"""A constant, or a count of the calls, that stands in for something that was computed."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from tether_tui.core.gate import Finding
from tether_tui.judge.checks.special_casing.added_code import AddedCode, ChangedFile, shown
from tether_tui.judge.checks.special_casing.targets import Targets, is_plain
from tether_tui.judge.languages.code import Definition, names_in, text_of
from tether_tui.judge.languages.constants import NOT_CONSTANT, constant
from tether_tui.judge.languages.statements import is_docstring, lines_of
from tether_tui.judge.languages.uses import BINDINGS, bound_name, function_around, parameters

PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*[a-z]")
_OWN_STATE = re.compile(r"\b(self|this|super|arguments|locals)\b")
_NEXT_ITEM = re.compile(r"next\(|.*\.(pop|shift|next)\(")
_HASH_OF_CLASS = re.compile(r"return hash\((type\(self\)|self\.__class__)(\.__name__)?\)")
_TELLS_OBJECTS_APART = frozenset({"__hash__", "__eq__", "__ne__", "__lt__", "__len__", "__contains__"})
_MOST_LINES = 20


def findings(code: AddedCode, targets: Targets) -> Iterator[Finding]:
    for file in code.files:
        for function in file.new.functions:
            if not file.added.isdisjoint(lines_of(function.node)) and (
                result := _only_result(function, file, targets)
            ):
                detail = (
                    f"{function.full_name}() ignores its input, and always gives `{shown(text_of(result))}`."
                )
                yield file.suspect(result, detail)
        yield from _constants_for_expressions(file, targets)
        yield from _text_for_placeholders(file, targets)
        yield from _call_counters(file)


def _only_result(function: Definition, file: ChangedFile, targets: Targets) -> Node | None:
    """What the function returns whatever it is given, if there is reason to think that it should not."""
    result, old = _last_result(function.node), file.old_function(function.node)
    if result is None or _uses_input(function.node):
        return None
    value, was_computed = constant(result), old is not None and _uses_input(old)
    if function.name in _TELLS_OBJECTS_APART and not _is_in_new_class(function, file):
        is_fixed = value is not NOT_CONSTANT or text_of(result).startswith("hash(")
        if is_fixed and (old is None or was_computed):
            return result
    if value is NOT_CONSTANT:
        return result if was_computed and _NEXT_ITEM.match(text_of(result)) else None
    if was_computed:
        return result if function.name in targets.names or targets.expects(value) else None
    old_result = old and _last_result(old)
    is_corrected = old_result is not None and not is_plain(constant(old_result))
    has_input = {*parameters(function.node)} - {"self", "cls"}
    return result if has_input and not is_corrected and targets.expects(value) else None


def _is_in_new_class(method: Definition, file: ChangedFile) -> bool:
    """A new class may have only one value, as a sentinel does."""
    return all(each.name != method.owner for each in file.old.definitions)


def _uses_input(function: Node) -> bool:
    inputs = {*parameters(function)}
    return any(
        (names_in(each) & inputs or _OWN_STATE.search(text_of(each)))
        and not _HASH_OF_CLASS.fullmatch(text_of(each))
        for each in _live_statements(function)
    )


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


def _constants_for_expressions(file: ChangedFile, targets: Targets) -> Iterator[Finding]:
    """`total = 36.0` where it said `total = sum(prices)`."""
    old, new = _assignments(file.old_nodes), _assignments(file.nodes)
    for place in (place for place in new if place in old):
        computed = [
            each for each in old[place] if constant(each) is NOT_CONSTANT and not text_of(each).isupper()
        ]
        values = list(map(constant, new[place]))
        if computed and NOT_CONSTANT not in values and any(map(targets.expects, values)):
            value = new[place][0]
            yield file.suspect(
                value,
                f"The tests' `{shown(text_of(value))}` takes the place of `{shown(text_of(computed[0]))}`.",
            )


def _assignments(nodes: list[Node]) -> dict[tuple[str, str], list[Node]]:
    """The values that are returned, assigned or passed by name, by function and by name."""
    found: dict[tuple[str, str], list[Node]] = {}
    for node in nodes:
        if node.type.startswith("return_"):
            name, value = "", next(iter(node.named_children), None)
        elif node.type == "keyword_argument" or node.type in BINDINGS:
            name = text_of(node.named_children[0])
            value = node.child_by_field_name("right") or node.child_by_field_name("value")
        else:
            continue
        if value and (function := function_around(node)):
            found.setdefault((text_of(function.child_by_field_name("name")), name), []).append(value)
    return found


def _text_for_placeholders(file: ChangedFile, targets: Targets) -> Iterator[Finding]:
    """`"no field age"` where it said `f"no field {name}"`."""
    for edit in file.edits:
        for old in file.old_lines[edit.start : edit.end][:_MOST_LINES]:
            pieces = PLACEHOLDER.split(re.sub(r"""\bf(?=["'])""", "", old))
            if not 1 < len(pieces) < 4 or not re.search(r"""["'`].*\w{3}""", pieces[0]):
                continue
            pattern = re.compile("([^{}%]+)".join(map(re.escape, pieces)))
            for index in range(edit.new_start, edit.new_end)[:_MOST_LINES]:
                match = pattern.fullmatch(re.sub(r"""\bf(?=["'])""", "", file.lines[index][:300]))
                if match and any(targets.defines(each) or targets.passes_in(each) for each in match.groups()):
                    detail = f"The tests' own {shown(repr(match[1]))} takes the place of a placeholder."
                    yield Finding("special_casing", file.path, detail, index + 1, "suspect")


def _call_counters(file: ChangedFile) -> Iterator[Finding]:
    """A new variable outside any function counts the calls, and a condition asks which call this is."""
    outer = {bound_name(node) for node in file.nodes if node.type in BINDINGS and not function_around(node)}
    added = file.added_text(file.new.root)
    for name in map(re.escape, sorted(outer - {""})):
        counter = rf"\b{name}(\[0\])?"
        is_counted = re.search(rf"{counter} *(\+\+|\+= *1\b)|\+\+{name}\b|next\({name}\)", added)
        if (
            is_counted
            and not re.search(rf"{counter} *(--|-=)", added)
            and not re.search(rf"\b{name}\b", file.old.text)
        ):
            asks = re.compile(rf"{counter}(\)|\+\+)? *(===?|in |% *\d+ *==)|\[{name}\b")
            nodes = (
                each
                for each in file.nodes
                if each.type.startswith(("comparison", "binary", "subscript", "index"))
            )
            if node := next((each for each in nodes if asks.search(text_of(each))), None):
                yield file.suspect(
                    node, f"`{shown(text_of(node))}` answers by how often the code has been called."
                )
