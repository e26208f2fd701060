"""Tests that live in a source file: Rust's test modules, doctests, and test classes beside their code."""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from tether_tui.gates.sources import parse

Regions = dict[str, tuple[int, int]]
"""Where each named piece of test code starts and ends."""

_RUST_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|r(#*)".*?(?:"\1|\Z)|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])'"""
    r"|(?P<mark>#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?test\b))|(?P<sign>[{};])",
    re.DOTALL,
)
_RUST_NAME = re.compile(r"\b(?:mod|fn|use|impl|struct|const) +[\w:]+")
_RUST_EXAMPLE = re.compile(r"^ *//[/!] ```.*\n(?: *//[/!](?! ```).*\n)* *//[/!] ```$", re.MULTILINE)
_EXAMPLE = re.compile(r"^ *>>> .*(?:\n(?! *(?:\"\"\"|''')) *\S.*)*", re.MULTILINE)


def restore_rust(before: str, after: str) -> str:
    after = _restore(before, _rust_tests(before), after, _rust_tests(after), append=True)
    old, new = _RUST_EXAMPLE.findall(before), list(_RUST_EXAMPLE.finditer(after))
    lost = [example for example in old if example not in after]
    altered = [match for match in new if match[0] not in before]
    for example, match in reversed(list(zip(lost, altered, strict=False))):
        after = after[: match.start()] + example + after[match.end() :]
    return after


def restore_doctests(before: str, after: str) -> str:
    """A docstring is free to change while it keeps its examples."""
    old, new = _docstrings(before), _docstrings(after)
    altered = {
        name: span
        for name, span in old.items()
        if name in new and not _examples(before[slice(*span)]) <= _examples(after[slice(*new[name])])
    }
    return _restore(before, altered, after, new, append=False)


def restore_python_tests(before: str, after: str) -> str:
    if after and not parse(after).body:
        return after  # It cannot pass as it is, and the syntax error is the more useful thing to hear.
    return _restore(before, _python_tests(before), after, _python_tests(after), append=True)


def _restore(before: str, old: Regions, after: str, new: Regions, *, append: bool) -> str:
    for name in sorted(old.keys() & new.keys(), key=new.__getitem__, reverse=True):
        start, end = new[name]
        after = after[:start] + before[slice(*old[name])] + after[end:]
    for name in old if append else ():
        if name not in new:
            after = after.rstrip("\n") + "\n\n" + before[slice(*old[name])].rstrip("\n") + "\n"
    return after


def _rust_tests(text: str) -> Regions:
    regions: Regions = {}
    namesakes: Counter[str] = Counter()
    for start, end in _marked_items(text):
        name = "".join(_RUST_NAME.findall(text, start, end)[:1])
        namesakes[name] += 1
        regions[f"{name} {namesakes[name]}"] = (start, end)
    return regions


def _marked_items(text: str) -> Iterator[tuple[int, int]]:
    start, depth = None, 0
    for token in _RUST_TOKEN.finditer(text):
        if start is None:
            start = token.start() if token["mark"] else None
        elif token["sign"]:
            depth += {"{": 1, "}": -1, ";": 0}[token["sign"]]
            if depth <= 0:
                yield start, token.end()
                start, depth = None, 0


def _examples(docstring: str) -> set[str]:
    return {" ".join(example.rstrip("\"'\n").split()) for example in _EXAMPLE.findall(docstring)}


def _docstrings(text: str) -> Regions:
    regions: Regions = {}
    pending: list[tuple[str, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef]] = [
        ("", parse(text))
    ]
    for name, node in pending:
        if ast.get_docstring(node) is not None:
            regions[name] = _span(text, node.body[0].lineno, node.body[0].end_lineno)
        pending += [
            (f"{name}.{child.name}", child)
            for child in node.body
            if isinstance(child, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        ]
    return regions


def _python_tests(text: str) -> Regions:
    regions: Regions = {}
    for node in parse(text).body:
        if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) and is_test_definition(
            node
        ):
            first = min(part.lineno for part in (node, *node.decorator_list))
            regions[node.name] = _span(text, first, node.end_lineno)
    return regions


def is_test_definition(node: ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    if isinstance(node, ast.ClassDef):
        return node.name.startswith("Test") or any("TestCase" in ast.unparse(base) for base in node.bases)
    is_fixture = any("fixture" in ast.unparse(decorator) for decorator in node.decorator_list)
    return node.name.startswith("test") and not is_fixture


def _span(text: str, first: int, last: int | None) -> tuple[int, int]:
    lines = text.split("\n")
    return sum(len(line) + 1 for line in lines[: first - 1]), len("\n".join(lines[:last]))
