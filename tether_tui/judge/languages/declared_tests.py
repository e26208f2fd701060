"""The tests that a file declares, as its source shows them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from tree_sitter import Node

from tether_tui.judge.languages.code import Code, first_line, last_line, text_of

_TEST_CALL = re.compile(r"[xf]?(it|test|specify)\b")
_GROUP_CALL = re.compile(r"[xf]?(describe|suite|context)\b|test\.describe")
_GO_TEST = re.compile(r"Test|Example|Fuzz")
_RUST_TEST = re.compile(r"#\[(\w+::)*(test|rstest|test_case)\b")
_RUST_TEST_ONLY = re.compile(rf"#\[cfg\((all\()?test\b|{_RUST_TEST.pattern}")


@dataclass(frozen=True)
class DeclaredTest:
    groups: tuple[str, ...]
    """The classes, modules or `describe` blocks around it."""
    name: str
    node: Node = field(compare=False, repr=False)

    @cached_property
    def parts(self) -> list[Node]:
        """The test with its decorators or attributes."""
        return with_decorators(self.node)

    @property
    def lines(self) -> range:
        return range(first_line(self.parts[0]), last_line(self.node) + 1)


@lru_cache(maxsize=64)
def declared_tests(code: Code | None) -> list[DeclaredTest]:
    return list(_tests(code.root, ())) if code else []


def plain_tests(code: Code | None, runner: str) -> Iterator[DeclaredTest]:
    """The tests that `runner` is sure to collect, whatever its settings."""
    if code is None or "__test__" in code.text or "load_tests" in code.text:
        return
    for test in declared_tests(code):
        owner = _owner(with_decorators(test.node)[0])
        if test.node.type == "call_expression":
            is_plain = not test.groups and re.match(r"""(test|it)\(["'][^"'\\]+["']""", text_of(test.node))
            yield from [test] if is_plain and test.node.start_point[1] == 0 else []
        elif test.node.type != "function_definition" or text_of(test.node).startswith("async"):
            continue
        elif owner == code.root:
            yield from [test] if runner == "pytest" else []
        elif owner and owner.type == "class_definition" and _owner(with_decorators(owner)[0]) == code.root:
            is_found = runner == "pytest" and _is_test_block(owner) and "def __init__" not in text_of(owner)
            yield from [test] if is_found or _is_test_case(owner) else []


def test_blocks(code: Code | None) -> list[Node]:
    """The outermost definitions that exist only for testing, in a file that may hold other code too."""
    found: list[Node] = []
    for node in code.nodes("attribute_item") if code and "#[" in code.text else ():
        if _RUST_TEST_ONLY.match(text_of(node)) and not (found and node.start_byte < found[-1].end_byte):
            while node.type.endswith(("attribute_item", "comment")) and node.next_named_sibling:
                node = node.next_named_sibling
            found.append(node)
    return found + list(filter(_is_test_block, top_definitions(code)))


def top_definitions(code: Code | None) -> list[Node]:
    """Python's classes and functions at the top of the file."""
    nodes = (
        node.child_by_field_name("definition") or node for node in (code.root.named_children if code else ())
    )
    return [node for node in nodes if node.type in ("class_definition", "function_definition")]


def with_decorators(node: Node) -> list[Node]:
    if node.parent and node.parent.type == "decorated_definition":
        return [node.parent]
    parts = [node]
    while (before := parts[0].prev_named_sibling) and before.type == "attribute_item":
        parts.insert(0, before)
    return parts


def name_of(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def _tests(parent: Node, groups: tuple[str, ...]) -> Iterator[DeclaredTest]:
    pending = [(child, groups) for child in reversed(parent.named_children)]
    while pending:
        node, groups = pending.pop()
        name = name_of(node)
        if node.type == "call_expression" and (arguments := node.child_by_field_name("arguments")):
            callee = text_of(node.child_by_field_name("function"))
            if arguments.named_child_count > 1 and _GROUP_CALL.match(callee):
                groups = (*groups, text_of(arguments.named_children[0]).strip("\"'`"))
            elif arguments.named_child_count > 1 and _TEST_CALL.match(callee):
                yield DeclaredTest(groups, text_of(arguments.named_children[0]).strip("\"'`"), node)
                continue
        elif _is_test_function(node):
            yield DeclaredTest(groups, name, node)
            continue
        elif node.type in ("class_definition", "mod_item"):
            groups = (*groups, name)
        pending += [(child, groups) for child in reversed(node.named_children)]


def _is_test_function(node: Node) -> bool:
    match node.type:
        case "function_definition":
            decorators = (
                text_of(each) for each in with_decorators(node)[0].children if each.type == "decorator"
            )
            return name_of(node).startswith("test") and not any("fixture" in each for each in decorators)
        case "function_declaration" | "method_declaration":
            return bool(_GO_TEST.match(name_of(node))) and text_of(node).startswith("func ")
        case "function_item":
            return any(_RUST_TEST.match(text_of(part)) for part in with_decorators(node))
    return False


def _is_test_block(node: Node) -> bool:
    if node.type == "class_definition":
        return name_of(node).startswith("Test") or _is_test_case(node)
    return _is_test_function(node)


def _is_test_case(node: Node) -> bool:
    return "TestCase" in text_of(node.child_by_field_name("superclasses"))


def _owner(node: Node) -> Node | None:
    return node.parent.parent if node.parent and node.parent.type == "block" else node.parent
