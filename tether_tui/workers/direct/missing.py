"""Functions and methods that the failing tests ask for, and that do not exist yet. Only in Python."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from tether_tui.core.gate import Failure
from tether_tui.judge.languages.code import Definition, first_line
from tether_tui.judge.languages.table import is_python
from tether_tui.workers.direct.source import CodeFile, Function, indent_of

_LACKS_METHOD = re.compile(r"(?:'(\w+)' object|type object '(\w+)') has no attribute '(\w+)'")
_LACKS_FUNCTION = (
    re.compile(r"module '(?P<module>[\w.]+)' has no attribute '(?P<name>\w+)'"),
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"),
)
_SPECIAL_METHODS = {
    r"'(\w+)' object is not iterable": "__iter__(self)",
    r"argument of type '(\w+)' is not (?:a container or )?iterable": "__contains__(self, item)",
    r"object of type '(\w+)' has no len": "__len__(self)",
    r"'(\w+)' object is not subscriptable": "__getitem__(self, key)",
    r"'(\w+)' object does not support item assignment": "__setitem__(self, key, value)",
    r"'(\w+)' object is not callable": "__call__(self, *args)",
    r"'(\w+)' object does not support the context manager": "__enter__(self)",
    r"unhashable type: '(\w+)'": "__hash__(self)",
    r"'<' not supported between instances of '(\w+)'": "__lt__(self, other)",
    r"""^['"]<[\w.]+\.(\w+) object at 0x""": "__repr__(self)",
}


@dataclass(frozen=True)
class MissingFunction(Function):
    """Its `source` is the real file with a stub added, so it is rewritten like any other function."""


def missing_functions(failures: Sequence[Failure], sources: Sequence[CodeFile]) -> list[MissingFunction]:
    found: dict[tuple[str, str], MissingFunction] = {}
    for failure in failures:
        for source in sources:
            if is_python(source.path) and source.module:
                found |= {stub.key: stub for stub in _stubs(failure, source)}
    return list(found.values())


def _stubs(failure: Failure, source: CodeFile) -> Iterator[MissingFunction]:
    assert source.module
    classes = {each.name: each for each in source.module.definitions if each.kind == "class"}
    for owner, signature in _methods_asked_for(failure):
        if owner in classes:
            yield from _with_method(source, classes[owner], signature)

    file = PurePosixPath(source.path)
    module = file.parent.name if file.stem == "__init__" else file.stem
    for pattern in _LACKS_FUNCTION:
        asked = pattern.search(failure.message)
        # A name with capitals is a class or a constant.
        if asked and asked["module"].rpartition(".")[2] == module and asked["name"].islower():
            stub = ["", "", f"def {asked['name']}(*args):", "    raise NotImplementedError"]
            yield from _with_stub(source, len(source.lines), stub)


def _methods_asked_for(failure: Failure) -> Iterator[tuple[str, str]]:
    """Each as a class's name and a signature."""
    for pattern, signature in _SPECIAL_METHODS.items():
        if asked := re.search(pattern, failure.actual or failure.message):
            yield asked[1], signature

    asked = _LACKS_METHOD.search(failure.message)
    # An attribute that is read and not called is more likely to be data that some method should set.
    if asked and failure.frames and f".{asked[3]}(" in failure.frames[-1].code:
        yield asked[1] or asked[2], f"{asked[3]}(self, *args)"


def _with_method(source: CodeFile, owner: Definition, signature: str) -> Iterator[MissingFunction]:
    name = signature.partition("(")[0]
    body = owner.node.child_by_field_name("body")
    if body is None or any(unit.name == f"{owner.name}.{name}" for unit in source.units):
        return

    indent = indent_of(source.lines[first_line(body) - 1])
    step = indent.removeprefix(indent_of(source.lines[owner.start - 1]))
    stub = ["", f"{indent}def {signature}:", f"{indent}{step}raise NotImplementedError"]
    yield from _with_stub(source, owner.end, stub)


def _with_stub(source: CodeFile, after: int, stub: list[str]) -> Iterator[MissingFunction]:
    lines = [*source.lines[:after], *stub, *source.lines[after:]]
    stubbed = CodeFile(source.path, "\n".join(lines) + "\n")
    for unit in stubbed.units:
        if unit.start == after + len(stub) - 1:
            yield MissingFunction(stubbed, unit.start, unit.end, unit.definition)
