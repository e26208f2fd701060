"""One test has several spellings: `tests/test_a.py::A::b`, `tests.test_a.A.b`, `test_a.A.b`."""

from __future__ import annotations


def dotted(name: str) -> str:
    """The spelling with dots, less any parameters, and with a dot at each end so that parts compare whole."""
    name = name.strip().partition("[")[0]
    path, _, rest = name.partition("::")
    path = path[:-3] if path.endswith(".py") else path
    return "." + ".".join(filter(None, [*path.replace("/", ".").split("."), *rest.split("::")])) + "."


def full_name(test: str, path: str) -> str:
    """An id begins wherever the runner began to look. This begins at the project's root."""
    name, module = dotted(test), dotted(path)
    for start in range(len(module) - 1):
        if module[start] == "." and name.startswith(module[start:]):
            return module[:start] + name
    return name


def names_test(node: str, test: str, path: str) -> bool:
    """Does `node` name this test? Without parameters it names the test for all of them."""
    parameters = node.partition("[")[2]
    return full_name(test, path).endswith(dotted(node)) and parameters in ("", test.partition("[")[2])


def names_group(node: str, test: str, path: str) -> bool:
    """Does `node` name a folder, file or class that holds this test?"""
    return dotted(node) in full_name(test, path)[:-1]
