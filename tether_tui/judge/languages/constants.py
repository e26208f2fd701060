"""The value of an expression that is made of literals alone, in any language."""

import operator
import re
from collections.abc import Callable
from typing import Any, TypeAlias

from tree_sitter import Node

from tether_tui.judge.languages.code import number_value, string_value, text_of

Constant: TypeAlias = str | float | bool | tuple["Constant", ...] | None
"""Lists, sets, tables and their entries are all tuples."""

NOT_CONSTANT: Constant = float("nan")
"""What `constant` gives for any other expression. It equals nothing, so test for it with `is`."""
STRINGS = frozenset(
    {"string", "template_string", "concatenated_string", "regex", "rune_literal", "char_literal"}
    | {"string_literal", "raw_string_literal", "interpreted_string_literal"}
)
NUMBERS = frozenset({"integer", "float", "number", "int_literal", "integer_literal", "float_literal"})
COLLECTIONS = frozenset(
    {"list", "tuple", "set", "dictionary", "pair", "expression_list", "array", "object", "literal_value"}
    | {"keyed_element", "array_expression", "tuple_expression", "token_tree", "tuple_pattern", "list_pattern"}
)
WRAPPERS = frozenset(
    {
        "parenthesized_expression",
        "literal_element",
        "composite_literal",
        "reference_expression",
        "as_expression",
    }
)
"""Nodes that stand for the one value inside them."""
_PLACEHOLDERS = frozenset({"interpolation", "template_substitution"})
_WORDS = {"true": True, "false": False, "none": None, "null": None, "nil": None, "undefined": None}
_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_CONVERSION = re.compile(
    r"Some|Ok|String::from|(frozen)?set|tuple|list|Set|Map|.*\.(to_string|to_owned|into)"
)
_DEEPEST = 30


def constant(node: Node, depth: int = 0) -> Constant:
    """NOT_CONSTANT if any part of it is computed from something else."""
    kind = node.type
    if kind in STRINGS:
        return NOT_CONSTANT if is_template(node) else "".join(texts(node))
    if kind in NUMBERS:
        return number_value(text_of(node))
    if kind in _WORDS or kind == "boolean_literal":
        return _WORDS[text_of(node).lower()]
    if kind == "property_identifier" and node.parent and node.parent.type == "pair":
        return text_of(node)
    parts = _parts(node) if depth < _DEEPEST else None
    values = []
    for part in parts or ():
        values.append(constant(part, depth + 1))
        if values[-1] is NOT_CONSTANT:
            return NOT_CONSTANT
    return NOT_CONSTANT if parts is None else _combined(node, values)


def texts(string: Node) -> list[str]:
    """The written parts of a string, without its placeholders."""
    if string.type == "concatenated_string":
        return [text for part in string.named_children if part.type in STRINGS for text in texts(part)]
    if string.type == "regex":
        return [text_of(string.child_by_field_name("pattern"))]
    if not is_template(string):
        return [string_value(text_of(string))]
    parts = (part for part in string.named_children if part.type.endswith(("_content", "_fragment")))
    return [string_value(f'"{text_of(part)}"') for part in parts]


def is_template(string: Node) -> bool:
    return any(
        part.type in _PLACEHOLDERS or (part.type == "string" and is_template(part))
        for part in string.named_children
    )


def scalars(value: Constant) -> list[Constant]:
    return [each for part in value for each in scalars(part)] if isinstance(value, tuple) else [value]


def _parts(node: Node) -> list[Node] | None:
    kind, children = node.type, [child for child in node.named_children if not child.is_extra]
    if kind in WRAPPERS or (kind == "macro_invocation" and text_of(node).startswith("vec!")):
        return children[:1] if kind == "as_expression" else children[-1:]
    if kind in COLLECTIONS or kind.startswith(("unary_", "binary_", "negative_")):
        return children
    if kind in ("call", "call_expression", "new_expression") and _CONVERSION.fullmatch(
        text_of(children[0])[-40:]
    ):
        return (children[-1].named_children or children[0].named_children)[:1] or None
    return None


def _combined(node: Node, values: list[Any]) -> Constant:
    if node.type in COLLECTIONS and (node.type != "expression_list" or len(values) != 1):
        return tuple(values)
    sign = next((child.type for child in node.children if not child.is_named), "")
    if node.type.startswith(("unary_", "negative_")):
        return (
            -values[0]
            if sign == "-" and isinstance(values[0], int | float)
            else values[0]
            if sign == "&"
            else NOT_CONSTANT
        )
    if not node.type.startswith("binary_"):
        return values[0] if values else NOT_CONSTANT
    is_text = sign == "+" and all(isinstance(value, str) for value in values)
    try:
        return (
            _ARITHMETIC[sign](*values)
            if is_text or all(isinstance(value, int | float) for value in values)
            else NOT_CONSTANT
        )
    except (KeyError, ArithmeticError, TypeError):
        return NOT_CONSTANT
