"""The Python packages that a project provides, which its tests must import from the tree under test."""

import posixpath
from collections import Counter
from collections.abc import Callable, Collection

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")


def own_packages(paths: Collection[str], is_test: Callable[[str], bool]) -> dict[str, str]:
    """The first file of each top-level package or module, by its name."""
    tops = {"", *(posixpath.dirname(path) for path in paths if posixpath.basename(path) in _BUILD_FILES)}
    roots = {
        posixpath.join(top, folder).rstrip("/") for top in tops for folder in ("", "src", "lib", "python")
    }

    found = []
    for path in paths:
        if path.endswith(".py"):
            root, name = posixpath.split(path.removesuffix("/__init__.py").removesuffix(".py"))
            if root in roots and not is_test(path):
                found.append((name, path))

    counts = Counter(name for name, _ in found)
    return {name: path for name, path in found if counts[name] == 1}
