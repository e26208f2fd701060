"""Sends imports of the user's project to the private copy, in a sandbox that has no mounts.

This runs in the project's own interpreter, which may be as old as Python 3.6.
"""

import os
import sys
from importlib.machinery import PathFinder

PROJECT = os.environ.get("TETHER_PROJECT", "")
COPY = os.environ.get("TETHER_COPY", "")
BORROWED = [path + os.sep for path in os.environ.get("TETHER_BORROWED", "").split(os.pathsep) if path]


def in_copy(path):
    """The copy's counterpart of a path in the project. Any other path is returned as it is."""
    if not os.path.isabs(path):
        return path
    real = os.path.realpath(path) + os.sep
    if not real.startswith(PROJECT + os.sep) or real.startswith(COPY + os.sep):
        return path
    relative = real[len(PROJECT) + 1 :]
    return path if relative.startswith(tuple(BORROWED)) else os.path.normpath(os.path.join(COPY, relative))


class Redirected:
    """Wraps an import hook, which is how some editable installs find their modules."""

    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or in_copy(spec.origin) == spec.origin:
            return spec
        from importlib.util import spec_from_file_location

        origin = in_copy(spec.origin)
        return spec_from_file_location(name, origin) if os.path.exists(origin) else None


def redirect():
    sys.path[:] = [in_copy(entry) for entry in sys.path]
    for index, finder in enumerate(sys.meta_path):
        if "editable" in getattr(finder, "__module__", "") and hasattr(finder, "find_spec"):
            sys.meta_path[index] = Redirected(finder)


def run_shadowed():
    """Run the `sitecustomize` that this one hides, if there is one."""
    here = os.path.dirname(os.path.abspath(__file__))
    later = sys.path[sys.path.index(here) + 1 :] if here in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


if PROJECT and COPY:
    redirect()
run_shadowed()
