"""Tests that live in a source file: Rust's test modules, doctests, and test classes beside their code."""

import re
from collections import Counter
from collections.abc import Iterable

from tree_sitter import Node

from tether_tui.judge.languages.code import Code
from tether_tui.judge.languages.declared_tests import name_of, test_blocks, with_decorators
from tether_tui.judge.languages.statements import is_docstring

Regions = dict[str, slice]
"""Where each named piece of test code is in the text."""

_RUST_EXAMPLE = re.compile(r"^ *//[/!] ```.*\n(?: *//[/!](?! ```).*\n)* *//[/!] ```$", re.MULTILINE)
_EXAMPLE = re.compile(r"^ *>>> .*(?:\n(?! *(?:\"\"\"|''')) *\S.*)*", re.MULTILINE)


def restore_tests(before: Code, after: Code) -> str:
    if after.syntax_problem and after.language.compiler:
        return after.text  # It cannot pass as it is, and the syntax error is more useful to the model.
    old, new = (
        regions(code, ((name_of(node), node) for node in test_blocks(code))) for code in (before, after)
    )
    text = put_back(before.text, old, after.text, new)
    for name in (name for name in old if name not in new):
        text = text.rstrip("\n") + "\n\n" + before.text[old[name]] + "\n"
    lost = [example for example in _RUST_EXAMPLE.findall(before.text) if example not in text]
    altered = [match for match in _RUST_EXAMPLE.finditer(text) if match[0] not in before.text]
    for example, match in reversed(list(zip(lost, altered, strict=False))):
        text = text[: match.start()] + example + text[match.end() :]
    return text


def restore_doctests(before: Code, after: Code) -> str:
    """A docstring is free to change while it keeps its examples."""
    old, new = _docstrings(before), _docstrings(after)
    altered = {
        name: old[name]
        for name in old.keys() & new.keys()
        if not _examples(before.text[old[name]]) <= _examples(after.text[new[name]])
    }
    return put_back(before.text, altered, after.text, new)


def put_back(before: str, old: Regions, after: str, new: Regions) -> str:
    for name in sorted(old.keys() & new.keys(), key=lambda name: -new[name].start):
        after = after[: new[name].start] + before[old[name]] + after[new[name].stop :]
    return after


def regions(code: Code, named: Iterable[tuple[str, Node]]) -> Regions:
    """Each node with its decorators and its indentation. Nodes that share a name are numbered."""
    data, found = code.text.encode(errors="replace"), {}
    namesakes: Counter[str] = Counter()
    for name, node in named:
        namesakes[name] += 1
        head = data[: with_decorators(node)[0].start_byte].decode().rstrip(" \t")
        found[f"{name} {namesakes[name]}"] = slice(len(head), len(data[: node.end_byte].decode()))
    return found


def _examples(docstring: str) -> set[str]:
    return {" ".join(example.rstrip("\"'\n").split()) for example in _EXAMPLE.findall(docstring)}


def _docstrings(code: Code) -> Regions:
    bodies = [
        ("", code.root),
        *((each.full_name, each.node.child_by_field_name("body")) for each in code.definitions),
    ]
    firsts = (
        (name, next((n for n in body.named_children if not n.is_extra), None))
        for name, body in bodies
        if body
    )
    return regions(code, ((name, node) for name, node in firsts if node and is_docstring(node)))
