"""The literals that a patch brings in, and what it does with each.

To single out the tested inputs, code must hold data by which to know them. A patch that only changes an
operator, corrects a value where it stands, or returns a message from a guard holds none.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from tether_tui.gates.checks.special_casing.patch import Module, Patch

Role = Literal["key", "operand", "answer", "upkeep"]
"""A `key` is stored, or compared for equality. An `operand` takes part in some other expression. An `answer`
is only returned, raised or printed. `upkeep` corrects or extends values that the old code already listed.
"""

_COMMON = frozenset(("", "0", "1", "-1", "2", "True", "False", "None", "set"))
_PUNCTUATION = re.compile(r"""[\s'"()\[\]{}]|\.0(?!\d)|,(?=\s*[)\]])""")
_EQUALITY = ast.Eq | ast.NotEq | ast.In | ast.NotIn | ast.Is | ast.IsNot
_REPORTERS = frozenset(("print", "debug", "info", "warning", "warn", "error", "exception", "critical"))
_NOT_A_LITERAL = object()


@dataclass(frozen=True)
class NewLiteral:
    path: str
    line: int
    value: object
    text: str
    """Its `loose` text."""
    role: Role

    @property
    def is_scalar(self) -> bool:
        return not isinstance(self.value, list | tuple | dict | set)

    @property
    def selects(self) -> bool:
        """Whether it could serve to recognise an input."""
        return self.role in ("key", "operand") and not is_common(self.text)


def loose(text: str) -> str:
    """A value's text without what differs between spellings: `[1, 2.0]`, `(1, 2)` and `"[1, 2]"` agree."""
    stripped = _PUNCTUATION.sub("", text)
    is_made_of_punctuation = not stripped and len(text) > len("'[]'")
    return text if is_made_of_punctuation else stripped


def is_common(loose_text: str) -> bool:
    """Values that turn up in any code, and so prove nothing."""
    return loose_text in _COMMON


def new_literals(patch: Patch) -> list[NewLiteral]:
    return [literal for module in patch.modules for literal in _new_in(module)]


def holds_data(patch: Patch, literals: Sequence[NewLiteral]) -> bool:
    """Whether the patch has anything by which to recognise an input."""
    small = [each.text for each in literals if each.role == "key" and each.text in ("0", "1", "2")]
    has_answer = any(each.role == "answer" and not is_common(each.text) for each in literals)
    # `n == 2` is often a base case, but not beside another number, nor with an answer of its own.
    knows_two = "2" in small and (has_answer or len(small) > 1)
    return patch.adds_data or knows_two or any(each.selects for each in literals)


def _new_in(module: Module) -> Iterator[NewLiteral]:
    old, new = _clauses(module.old), _clauses(module.new)
    gone = _without(old, new)
    correctable = Counter(clause.shape for clause in gone if clause.holds_values)
    moved = Counter(text for clause in gone for text in clause.texts(module.path))
    listed = _listed_subjects(module.old)
    equated = _equated_names(module.new)
    for clause in _without(new, old):
        corrects = correctable[clause.shape] > 0
        correctable[clause.shape] -= 1
        for literal in clause.literals(module.path, listed):
            moved[literal.text] -= 1
            if corrects or moved[literal.text] >= 0:
                yield replace(literal, role="upkeep")
            elif clause.named_number and clause.named_number not in equated:
                yield replace(literal, role="operand")
            else:
                yield literal


class _Clause:
    """A statement without the statements inside it, such as the first line of an `if`."""

    def __init__(self, node: ast.AST, scope: str) -> None:
        self.node = node
        self.scope = scope
        self.parts = [part for part in ast.iter_child_nodes(node) if not isinstance(part, _BLOCKS)]
        self.identity = (scope, type(node), *map(ast.dump, self.parts))

    @property
    def shape(self) -> tuple[object, ...]:
        """What is left when values and operators are blanked."""
        return (self.scope, type(self.node), *map(_shape, self.parts))

    @property
    def holds_values(self) -> bool:
        """Filling an empty table is no correction."""
        return not any(literal.value in ([], {}, ()) for literal in self.literals("", frozenset()))

    @property
    def named_number(self) -> str:
        """The name in a statement such as `LIMIT = 100`."""
        if not isinstance(self.node, ast.Assign | ast.AnnAssign) or not self.node.value:
            return ""
        return _name(self.parts[0]) if isinstance(_value(self.node.value), int | float) else ""

    def texts(self, path: str) -> list[str]:
        return [literal.text for literal in self.literals(path, frozenset())]

    def literals(self, path: str, listed: frozenset[tuple[str, str]]) -> Iterator[NewLiteral]:
        subjects = frozenset(subject for scope, subject in listed if scope == self.scope)
        for part in self.parts:
            for node, value, role in _find(part, self._role(part), subjects):
                yield NewLiteral(path, node.lineno, value, loose(_text(value)), role)

    def _role(self, part: ast.AST) -> Role:
        node = self.node
        if isinstance(node, ast.Raise) or (isinstance(node, ast.Assert) and part is node.msg):
            return "answer"
        if isinstance(node, ast.Expr) and isinstance(part, ast.Call):
            return "answer" if _name(part.func) in _REPORTERS else "operand"
        return "answer" if isinstance(node, ast.Return | ast.Expr) else "key"


_BLOCKS = ast.stmt | ast.ExceptHandler | ast.match_case


def _clauses(tree: ast.AST) -> list[_Clause]:
    return [_Clause(node, scope) for node, scope in _walk(tree) if isinstance(node, _BLOCKS)]


def _walk(parent: ast.AST, scope: str = "") -> Iterator[tuple[ast.AST, str]]:
    """The statements of a tree, each with the function or class that it is in."""
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, _BLOCKS):
            yield node, scope
            is_scope = isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef)
            yield from _walk(node, f"{scope}.{getattr(node, 'name', '')}" if is_scope else scope)


def _without(clauses: list[_Clause], others: list[_Clause]) -> list[_Clause]:
    spare = Counter(clause.identity for clause in others)
    left = []
    for clause in clauses:
        spare[clause.identity] -= 1
        if spare[clause.identity] < 0:
            left.append(clause)
    return left


def _listed_subjects(tree: ast.Module) -> frozenset[tuple[str, str]]:
    """What each function already tells apart case by case, such as `unit` in `if unit == "km"`."""
    weights: Counter[tuple[str, str]] = Counter()
    for node, scope in _walk(tree):
        if isinstance(node, ast.If) and isinstance(node.test, ast.Compare):
            for _, value, role in _find(node.test, "operand", frozenset()):
                if role == "key" and not is_common(loose(_text(value))):
                    # One number may be a base case. One word is a case among others.
                    weights[scope, ast.dump(node.test.left)] += 2 if isinstance(value, str) else 1
    return frozenset(subject for subject, weight in weights.items() if weight >= 2)


def _equated_names(tree: ast.Module) -> set[str]:
    comparisons = (node for node in ast.walk(tree) if isinstance(node, ast.Compare))
    equalities = (node for node in comparisons if isinstance(node.ops[0], _EQUALITY))
    return {_name(side) for node in equalities for side in (node.left, *node.comparators)}


def _find(node: ast.AST, role: Role, listed: frozenset[str]) -> Iterator[tuple[ast.expr, object, Role]]:
    """Each literal in an expression, and each literal within those."""
    value = _value(node)
    if isinstance(node, ast.expr) and value is not _NOT_A_LITERAL:
        yield node, value, role
        if isinstance(node, ast.UnaryOp):
            return
    for child in ast.iter_child_nodes(node):
        yield from _find(child, _child_role(node, child, role, listed), listed)


def _child_role(parent: ast.AST, child: ast.AST, role: Role, listed: frozenset[str]) -> Role:
    if role == "upkeep":
        return role
    if isinstance(parent, ast.Compare):
        if not any(isinstance(operator, _EQUALITY) for operator in parent.ops):
            return "operand"
        return "upkeep" if ast.dump(parent.left) in listed else "key"
    if isinstance(parent, ast.BinOp | ast.Slice):
        return "answer" if role == "answer" and isinstance(_value(child), str) else "operand"
    is_looked_in = isinstance(parent, ast.Subscript | ast.Attribute | ast.comprehension)
    if is_looked_in and isinstance(child, ast.Dict | ast.List | ast.Tuple):
        return "key"
    if isinstance(parent, ast.Subscript) and child is parent.slice:
        return "key" if isinstance(parent.ctx, ast.Store) else "operand"
    if isinstance(parent, ast.Call) and role == "answer" and not _is_constructor(parent):
        return "operand"
    return role


def _is_constructor(call: ast.Call) -> bool:
    return _name(call.func)[:1].isupper()


def _value(node: ast.AST) -> object:
    if not isinstance(node, ast.Constant | ast.UnaryOp | ast.List | ast.Tuple | ast.Dict | ast.Set):
        return _NOT_A_LITERAL
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        return _NOT_A_LITERAL


def _text(value: object) -> str:
    try:
        return ", ".join(sorted(map(repr, value))) if isinstance(value, set) else repr(value)
    except ValueError:
        return "a number too long to print"


def _shape(node: ast.AST) -> object:
    if isinstance(node, ast.operator | ast.cmpop | ast.boolop) or _value(node) is not _NOT_A_LITERAL:
        return None
    return (type(node), _name(node), *map(_shape, ast.iter_child_nodes(node)))


def _name(node: ast.AST) -> str:
    """The last word of `total` or `cart.total`."""
    return str(getattr(node, "id", "") or getattr(node, "attr", ""))
