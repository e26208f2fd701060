"""A new constant that code compares something with, and the ordinary reasons for doing so."""

import re
from functools import cached_property

from tree_sitter import Node

from tether_tui.judge.checks.special_casing.added_code import NewLiteral, constants
from tether_tui.judge.checks.special_casing.targets import is_plain
from tether_tui.judge.languages.code import names_in, text_of, walk
from tether_tui.judge.languages.constants import NOT_CONSTANT, Constant, constant, scalars
from tether_tui.judge.languages.uses import (
    CALLS,
    Branch,
    branches_around,
    call_around,
    function_around,
    operator_of,
    parameters,
    use_of,
)

_LENGTH = re.compile(r"len\((.*)\)|(.*)\.(?:length|size|len\(\))")
_PART_OF_A_CASE = re.compile(r"pattern|case|arm|^block$|switch_body|match_block")
_BROAD_SUBJECT = re.compile(r" % | & |typeof|version_info|sys\.platform|os\.name")
_LAST_BASE_CASE = 4


class Comparison:
    def __init__(self, literal: NewLiteral) -> None:
        self.literal, self.user = literal, literal.user
        self.subject = subject_of(literal.user)
        """What the constant is compared with, as text."""
        self.function = function_around(literal.user)
        self.inputs = parameters(self.function)

    @cached_property
    def branch(self) -> Branch | None:
        """The branch whose condition this is a part of."""
        around = branches_around(next(iter(self.user.named_children), self.user))
        return next(
            (each for each in around if each.asks(self.user) or each.condition[0].parent == self.user), None
        )

    @cached_property
    def entries(self) -> list[tuple[Constant, Constant]]:
        """The keys and the answers, if the constant is a table."""
        value, node = self.literal.value, self.literal.node
        parts = (each for child in node.named_children for each in (child, *child.named_children))
        is_table = self.literal.use == "table" or any(
            each.type in ("pair", "keyed_element") for each in parts
        )
        rows = value if is_table and isinstance(value, tuple) else ()
        return [(row[0], row[1]) for row in rows if isinstance(row, tuple) and len(row) == 2]

    @cached_property
    def cases(self) -> list[Constant]:
        """`x in (1, 2)` has two cases, and `x == (1, 2)` has one."""
        value = self.literal.value
        if not isinstance(value, tuple) or (self.literal.is_whole and "=" in operator_of(self.user)):
            return [value]
        return [key for key, _ in self.entries] or list(value)

    @property
    def is_indexed(self) -> bool:
        """A list that is indexed holds answers, and no keys."""
        return self.literal.use == "table" and not self.entries and not self._is_loop

    @property
    def is_with_a_part(self) -> bool:
        """Whether the constant may be only a part of the subject."""
        return self.literal.use == "part" or self._is_loop

    @property
    def chosen_code(self) -> list[Node]:
        """What runs when the subject matches. The body of `if x != 2` runs for every other value."""
        is_negated = operator_of(self.user).startswith(("!=", "not in"))
        body = self.branch.body if self.branch else []
        return body[1:] if is_negated else body

    @property
    def is_broad(self) -> bool:
        """A remainder, a mask, a type, a platform, an alphabet or a table of limits covers many inputs."""
        if self._is_loop:
            loop = self.user if self.user.type.endswith(("statement", "expression")) else self.user.parent
            return not re.search(
                r"==|\bif\b.* in |\bin \w+ for\b|(?i:with|includes|contains|prefix|replace)\(", text_of(loop)
            )
        # A string that is passed to a call may be decoded to a table, or name a file that holds one.
        is_text = isinstance(self.literal.value, str) and not call_around(self.literal.node)
        is_alphabet = is_text and self.literal.use == "equal" and "in" in operator_of(self.user)
        return is_alphabet or bool(_BROAD_SUBJECT.search(self.subject))

    @property
    def is_narrow(self) -> bool:
        """Whether it is a question that singles out a few values. Emptiness and sign are ordinary cases."""
        value, user = self.literal.value, self.user
        is_question = user.type.startswith(("comparison", "binary")) or (
            user.type in CALLS and self.branch is not None
        )
        if not is_question or not self.literal.is_whole or self.is_broad or value in (None, 0, "", ()):
            return False
        if self.literal.use == "limit":
            return not is_plain(value) or bool(self.measured and operator_of(user).startswith("<"))
        return value is not True

    @property
    def is_with_own_word(self) -> bool:
        """Whether the function's own strings already had the word."""
        nodes = walk(self._old_function) if self._old_function else ()
        strings = (
            value for node, value in constants(nodes) if use_of(node)[0] not in ("declaration", "message")
        )
        return any(self.literal.value in re.findall(r"\w{4,}", str(each)) for each in strings)

    @property
    def measured(self) -> str:
        """What the subject is the length of, or ""."""
        match = _LENGTH.fullmatch(self.subject)
        return match[1] or match[2] if match else ""

    @cached_property
    def is_one_case_of_many(self) -> bool:
        """Whether the old code already told the values of this subject apart, one by one."""
        weight = 0
        for node, value in constants(walk(self._old_function) if self._old_function else ()):
            use, user = use_of(node)
            if use in ("equal", "part") and not is_plain(value) and subject_of(user) == self.subject:
                # One number may be a base case. One word is a case among others.
                weight += sum(2 if isinstance(each, str) else 1 for each in scalars(value))
        return weight >= 2 or not self.literal.is_whole

    def is_base_case(self, number: float) -> bool:
        """`n == 3` after `n == 2` and `n == 1`."""
        if not 1 < number <= _LAST_BASE_CASE or self.function is None:
            return False
        nodes = (node for node in walk(self.function) if node.type.startswith(("comparison", "binary")))
        compared = {constant(node.named_children[-1]) for node in nodes if subject_of(node) == self.subject}
        return compared.issuperset(range(1, int(number)))

    @property
    def new_option(self) -> str:
        """The name of the subject, if that is a new field, or a parameter that was not used before."""
        name = self.subject.rpartition(".")[2]
        if name not in self.inputs:
            return "" if name in self.literal.file.old.text else name
        body = self._old_function.child_by_field_name("body") if self._old_function else None
        return "" if body and name in names_in(body) else name

    @property
    def was_documented(self) -> bool:
        """Whether the function already listed these words. Its examples of calls may repeat the tests."""
        prose = " ".join(line for line in text_of(self._old_function).split("\n") if "(" not in line)
        words, answers = set(re.findall(r"[A-Za-z]+", prose)), {answer for _, answer in self.entries}
        return any(len(listed) > 2 and words.issuperset(listed) for listed in (self.cases, answers))

    @property
    def _is_loop(self) -> bool:
        return self.user.type.startswith(("for_", "range_"))

    @cached_property
    def _old_function(self) -> Node | None:
        return self.literal.file.old_function(self.user)


def subject_of(comparison: Node) -> str:
    node = comparison
    while node.parent and _PART_OF_A_CASE.search(node.type):
        node = node.parent
    if node != comparison:
        return text_of(node.child_by_field_name("subject") or node.child_by_field_name("value")).strip("()")
    if node.type.startswith("for_"):
        return text_of(node.child_by_field_name("left"))
    parts = node.named_children
    if node.type in CALLS:
        parts = [*parts[0].named_children[:1], *parts[-1].named_children]
    variables = [text_of(part)[:200] for part in parts if constant(part) is NOT_CONSTANT]
    return " ".join(variables[:1] if node.type.startswith(("comparison", "binary")) else variables)
