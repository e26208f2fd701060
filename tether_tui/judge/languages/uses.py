"""What code does with a value, and which branch of a condition it is in, in any language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from tether_tui.judge.languages.code import text_of, walk
from tether_tui.judge.languages.constants import COLLECTIONS, STRINGS, WRAPPERS

Use = Literal[
    "equal",  # x == V, x in (V, W), case V, a key of a table
    "part",  # x.startswith(V), V in x, a pattern that x is matched with
    "table",  # V[x], V.get(x), for key, value in V
    "limit",  # x < V
    "replaced",  # x.replace(V, W), x.pop(V)
    "result",  # returned, assigned, a default, a value of a table
    "argument",
    "operand",
    "name",  # of an attribute or a key: getattr(x, V), x[V]
    "message",  # raised or logged
    "declaration",  # a type, an import, a docstring
]

CALLS = frozenset({"call", "call_expression", "new_expression", "macro_invocation"})
FUNCTIONS = re.compile(r"function_|func_literal|method_de|arrow_function|lambda$|closure_expression")
RAISES = frozenset({"raise_statement", "throw_statement"})
HANDLERS = frozenset({"except_clause", "catch_clause"})
BINDINGS = frozenset(
    {"assignment", "assignment_expression", "assignment_statement", "variable_declarator", "named_expression"}
    | {"short_var_declaration", "var_spec", "const_spec", "let_declaration", "const_item", "static_item"}
    | {"public_field_definition", "field_definition"}
)
_CASES = frozenset({"case_clause", "switch_case", "expression_case", "match_arm"})
_ARGUMENTS = frozenset({"argument_list", "arguments"})
_PASSES_ON = (
    COLLECTIONS | WRAPPERS | STRINGS | {"unary_operator", "unary_expression", "negative_literal"}
) - {
    "pair",
    "keyed_element",
}
_DECLARES = re.compile(
    r"type$|type_annotation|literal_type|import|export_|decorator|attribute_item|expression_statement"
)
_BY_CALLEE: dict[Use, re.Pattern[str]] = {
    "equal": re.compile(
        r"eq|ne|is|equals?|(deep)?equal(fold)?|isequal|isclose|matches|has|issubset|issuperset"
    ),
    "part": re.compile(
        r"(starts|ends)_?with|has(pre|suf)fix|includes|contains\w*|r?find|(last)?index(of)?|count|test|search"
        r"|(full|is_)?match(string)?|(must)?compile|regexp"
    ),
    "replaced": re.compile(
        r"replace(all|n)?|subn?|pop|remove(prefix|suffix)?|discard|delete|trim(pre|suf)fix"
    ),
    "name": re.compile(
        r"(has|set|del|get)attr|get|setdefault|getenv|hasownproperty|encode|decode|require|import\w*"
    ),
    "message": re.compile(
        r"warn\w*|error\w*|\w+(error|exception)|debug|info|log\w*|panic|fail|expect|bail|anyhow|_|n?gettext"
    ),
}
_CONVERSIONS = re.compile(
    r"(frozen)?set|tuple|list|dict|map|some|ok|vec|from|to_string|to_owned|into|freeze|cycle|iter|hash"
)


@dataclass(frozen=True)
class Branch:
    """Code that runs only if a condition holds: of an `if`, a conditional expression or a `case`."""

    condition: list[Node]
    body: list[Node]

    def asks(self, node: Node) -> bool:
        return any(is_inside(node, part) for part in self.condition)


def use_of(node: Node) -> tuple[Use, Node]:
    """What is done with a value, and the expression or statement that does it."""
    while (parent := node.parent) is not None:
        kind = parent.type
        if call := call_around(node):
            if not _CONVERSIONS.fullmatch(callee(call)):
                return _use_in_call(node, call), call
            parent = call
        elif kind in ("pair", "keyed_element"):
            if node == parent.named_children[0]:
                # The key of a record is a name. That of a table counts only if the table is looked in.
                return (
                    ("equal", parent)
                    if parent.parent and use_of(parent.parent)[0] in ("table", "equal")
                    else ("name", parent)
                )
        elif kind not in _PASSES_ON and not _is_alternative(node, parent) and kind != "keyword_argument":
            return _use_in(node, parent), parent
        node = parent
    return "declaration", node


def call_around(node: Node) -> Node | None:
    """The call that has `node` as an argument, or as the object whose method it calls."""
    parent = node.parent
    outer = parent.parent if parent else None
    if parent is None or outer is None or outer.type not in CALLS:
        return None
    is_receiver = parent == outer.named_children[0] and node == parent.named_children[0]
    return outer if is_receiver or parent.type in _ARGUMENTS or outer.type == "macro_invocation" else None


def callee(call: Node) -> str:
    """The last word of what is called, in lower case."""
    return re.split(r"[.:]", text_of(call.named_children[0]))[-1].lower()


def bound_name(binding: Node) -> str:
    """The last word of the name that an assignment gives a value."""
    target = next(
        filter(None, map(binding.child_by_field_name, ("left", "name", "pattern", "property"))), None
    )
    return text_of(target).rpartition(".")[2] if binding.type in BINDINGS else ""


def branches_around(node: Node) -> Iterator[Branch]:
    """Innermost first, as far as the function that `node` is in."""
    for outer in ancestors(node):
        if FUNCTIONS.match(outer.type) and outer.type != "lambda":
            return
        if (branch := branch_of(outer)) and any(
            is_inside(node, part) for part in (*branch.condition, *branch.body)
        ):
            yield branch


def branch_of(node: Node) -> Branch | None:
    parts = [child for child in node.named_children if not child.is_extra]
    if node.type == "conditional_expression":
        return Branch(parts[1:2], [parts[0], *parts[2:]])
    if node.type == "ternary_expression" or node.type in _CASES:
        return Branch(parts[:1], parts[1:])
    body = node.child_by_field_name("consequence")
    return Branch([part for part in parts if part.end_byte <= body.start_byte], [body]) if body else None


def function_around(node: Node) -> Node | None:
    return next((outer for outer in ancestors(node) if FUNCTIONS.match(outer.type)), None)


def parameters(function: Node | None) -> list[str]:
    """The names of its parameters, with that of a Go method's receiver."""
    names: list[Node] = []
    for field in ("receiver", "parameters", "parameter"):
        listed = function.child_by_field_name(field) if function else None
        for node in (listed.named_children or [listed]) if listed else ():
            inner = [each for each in walk(node) if each.type.endswith(("identifier", "identifier_pattern"))]
            names += node.children_by_field_name("name") or (inner if "{" in text_of(node) else inner[:1])
    return list(map(text_of, names))


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent is not None:
        yield (node := node.parent)


def is_inside(node: Node, outer: Node) -> bool:
    return outer.start_byte <= node.start_byte and node.end_byte <= outer.end_byte


def operator_of(node: Node) -> str:
    return " ".join(child.type for child in node.children if not child.is_named)


def _is_alternative(node: Node, parent: Node) -> bool:
    """`x or V` and `V if x else W` have the value V at times."""
    if parent.type in ("conditional_expression", "ternary_expression"):
        branch = branch_of(parent)
        return branch is not None and node in branch.body
    return operator_of(parent) in ("or", "||", "??") and node == parent.named_children[-1]


def _use_in(node: Node, parent: Node) -> Use:
    kind, sign = parent.type, operator_of(parent)
    if kind in ("comparison_operator", "binary_expression") and re.match(
        r"[=!]=|i[ns]\b|not in|[<>]=?( |$)", sign
    ):
        is_needle = sign.endswith("in") and node == parent.named_children[0]
        return "limit" if sign[0] in "<>" else "part" if is_needle else "equal"
    if kind.endswith("pattern") or (kind in _CASES and node == parent.named_children[0]):
        return "equal"
    if _is_in_message(node):
        return "message"
    if kind in ("subscript", "subscript_expression", "index_expression"):
        return "table" if node == parent.named_children[0] else "name"
    if kind.startswith(("for_", "range_clause")) and node == (
        parent.child_by_field_name("right") or parent.child_by_field_name("value")
    ):
        return "table"
    if _DECLARES.match(kind) or re.fullmatch(r"__\w+__", bound_name(parent)):
        return "declaration"
    return "operand" if kind.startswith(("binary_", "augmented", "compound", "slice", "range")) else "result"


def _use_in_call(node: Node, call: Node) -> Use:
    name, arguments = callee(call), call.named_children[-1].named_children
    use: Use = next((use for use, pattern in _BY_CALLEE.items() if pattern.fullmatch(name)), "argument")
    if node in arguments:
        is_default = use == "name" and arguments.index(node) >= (2 if name.endswith("attr") else 1)
        is_replacement = use == "replaced" and name.startswith("replace") and node in arguments[1:]
        use = "result" if is_default else "argument" if is_replacement else use
    elif use in ("equal", "part"):
        use = "part" if node.type == "regex" else "equal"
    else:
        use = "table" if name in ("get", "items", "entries") else "result"
    return "message" if use in ("argument", "result") and _is_in_message(call) else use


def _is_in_message(node: Node) -> bool:
    for outer in ancestors(node):
        if outer.type in RAISES or outer.type == "assert_statement":
            return True
        if outer.type in CALLS and (
            _BY_CALLEE["message"].fullmatch(callee(outer)) or text_of(outer).startswith("errors.")
        ):
            return True
        if outer.type.endswith(("statement", "block")):
            break
    return False
