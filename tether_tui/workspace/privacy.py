"""What git ignores is private. A worker sees it only if it is a dependency, a build or generated source.

So the names here say what may be shown. Whatever they miss stays hidden, and tests that need it say so.
"""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from tether_tui.core.secrets import holds_secret
from tether_tui.workspace.git import git_records
from tether_tui.workspace.ignore import is_cache, is_environment, is_installed, is_secret, named

_MOST_SAMPLED = 200
_MOST_READ = 64_000

_is_dependencies = named(
    *("vendor", "vendored", "third_party", "deps", "bower_components", "jspm_packages", "elm-stuff", "Pods"),
    *("site-packages", "__pypackages__", "eggs", ".yarn", ".pnpm-store", ".pixi", ".dart_tool", ".gradle"),
)
_is_build = named(
    *(
        "build",
        "_build",
        ".build",
        "build-*",
        "cmake-build-*",
        "dist",
        "dist-*",
        "target",
        "out",
        "bin",
        "obj",
    ),
    *("lib", "lib64", "esm", "cjs", "es", "umd", "types", "gen", "generated", "_generated", "__generated__"),
    *(".next", ".nuxt", ".svelte-kit", ".astro", ".stack-work", "zig-out", "*.dist-info"),
)
_is_compiled = named(
    *("*.so", "*.so.*", "*.dylib", "*.dll", "*.pyd", "*.o", "*.a", "*.lib", "*.exe", "*.node", "*.wasm"),
    *("*.class", "*.jar", "*.whl", "*.beam", "*.mo", "*.qm", "*.tsbuildinfo"),
)
_is_made_by_a_tool = named(
    *("*.lock", "*-lock.json", "*-lock.yaml", "go.sum", "go.work.sum", ".pnp.*", "py.typed", ".*-version"),
    *("*version.py", "*version__.py", "version.txt", "VERSION", "*_pb2*.py", "*.pb.*", "*_pb.*", "*.d.ts"),
    *("*.min.*", "*.js.map", "*[._]gen.*", "*.generated.*"),
)
_SOURCE_SUFFIXES = (
    *(".py", ".pyi", ".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx", ".css", ".go", ".rs", ".rb", ".php"),
    *(".c", ".h", ".cc", ".cpp", ".hpp", ".java", ".kt", ".cs", ".swift", ".dart", ".mk", "Makefile"),
)
_COMPILED_FROM = (".ts", ".tsx", ".coffee", ".pyx", ".scss", ".less", ".proto", ".y", ".l", ".pegjs", ".ui")
_SAYS_GENERATED = re.compile(r"(?i)generated|do not (?:edit|modify)|don't (?:edit|change)|auto-?created")
_PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def is_private_file(path: Path) -> bool:
    """For a file that git ignores. A link shows nothing by itself: what it leads to is judged where it is."""
    if is_secret(path.name):
        return True
    if _is_compiled(path.name) or path.is_symlink():
        return False

    is_source = path.name.endswith(_SOURCE_SUFFIXES)
    is_named_so = _is_made_by_a_tool(path.name) or (is_source and "generated" in path.name)
    if not (is_named_so or is_source or os.access(path, os.X_OK)):
        return True

    start = _start_of(path)
    if start.startswith(_PROGRAM_STARTS) or (is_source and not start.strip()):
        return False

    text = start.decode(errors="replace")
    is_generated = is_named_so or (is_source and (_SAYS_GENERATED.search(text[:1000]) or _has_source(path)))
    # A framework also generates the settings file in which the user then keeps passwords.
    return not is_generated or holds_secret(text)


def is_private_folder(path: Path) -> bool:
    """For a folder that git ignores. One with an unknown name is shown if all that it holds could be."""
    name = path.name
    if is_environment(name) or is_installed(path) or _is_dependencies(name) or _is_build(name):
        return False

    files = list(islice(_files_in(path), _MOST_SAMPLED))
    return not files or any(map(is_private_file, files))


def private_around(project: Path, repository: Path) -> Iterator[Path]:
    """The private paths of the rest of a monorepo."""
    options = ("-z", "--others", "--ignored", "--exclude-standard", "--directory")
    records = git_records(repository, "ls-files", *options)
    for record in records:
        path = repository / record
        if path.is_relative_to(project) or project.is_relative_to(path) or is_cache(path.name):
            continue

        is_private = is_private_folder if record.endswith("/") else is_private_file
        if is_private(path):
            yield path


def _files_in(top: Path) -> Iterator[Path]:
    for folder, subfolders, names in os.walk(top):
        subfolders[:] = [name for name in subfolders if not (is_cache(name) or is_environment(name))]
        yield from (Path(folder, name) for name in names if not is_cache(name) and name != ".gitignore")


def _start_of(path: Path) -> bytes:
    """Opening a named pipe would wait for ever."""
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""

    with path.open("rb") as file:
        return file.read(_MOST_READ)


def _has_source(path: Path) -> bool:
    template = path.with_name(f"{path.name}.in")
    sources = (path.with_suffix(suffix) for suffix in _COMPILED_FROM if suffix != path.suffix)
    return any(map(os.path.exists, [template, *sources]))
