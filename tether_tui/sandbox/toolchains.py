"""Finding the interpreters and compilers that a gate needs, wherever they are installed."""

import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.sandbox.profile import Toolchain, profile

_EDITABLE_PATH = re.compile(r"""^(/.*)$|['"](/[^'"\n]+)['"]""", re.MULTILINE)
_MAX_LINKS = 16


def toolchain_homes() -> Iterator[tuple[Toolchain, Path]]:
    """The profile's toolchains that are installed here."""
    for toolchain in profile().toolchains:
        folder = os.path.expanduser(os.environ.get(toolchain.variable) or toolchain.folder)
        if os.path.isdir(folder):
            yield toolchain, Path(folder).absolute()


def find_toolchains(tree: Tree, gates: Sequence[str]) -> set[Path]:
    """Existing paths that commands must see. Only the user's gates can add one, never a model's command."""
    found = {Path(sys.prefix), Path(sys.base_prefix), *_through_links(Path(sys.executable))}
    found.update(folder / part for toolchain, folder in toolchain_homes() for part in toolchain.parts)
    for folder in _listed("PATH"):
        found.update((folder, *_installation(folder), *_linked_programs(folder)))
    for name in ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "JAVA_HOME", "GOROOT"):
        found.update(_listed(name))
    for path in _named_in(gates, tree.project):
        found.update(_through_links(path))
    lent = {tree.project / path for path in tree.borrowed}
    if tree.repository:
        lent.add(tree.repository / ".venv")
    links = (tree.project / name for name in (".venv", "venv"))
    found.update(link.resolve() for link in links if os.path.exists(link / "pyvenv.cfg"))
    for prefix in found | lent:
        found.update(_python_needs(prefix))
    paths = {Path(os.path.normpath(path)) for path in found if os.path.exists(path)}
    return {path for path in paths if not _too_wide(path)}


def _too_wide(path: Path) -> bool:
    return Path.home().resolve().is_relative_to(path.resolve()) or str(path) in ("/tmp", "/var", "/run")


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if os.path.isabs(entry)]


def _named_in(gates: Iterable[str], project: Path) -> Iterator[Path]:
    for gate in gates:
        try:
            words = shlex.split(gate)
        except ValueError:
            words = gate.split()
        for word in words:
            path = os.path.expanduser(word.rpartition("=")[2])
            if path.startswith(("/", "../")) and not path.startswith(("/dev/", "/proc/")):
                yield Path(os.path.normpath(project / path))


def _installation(programs: Path) -> list[Path]:
    """What goes with a `bin` folder. Its parent may hold anything, as `~/.local` does."""
    prefix = programs.parent
    if programs.name not in ("bin", "condabin"):
        return []
    if os.path.exists(prefix / "pyvenv.cfg") or os.path.exists(prefix / "conda-meta"):
        return [prefix]
    if _too_wide(prefix) or not os.path.isdir(prefix / "lib"):
        return [programs]
    return [programs, *(prefix / part for part in ("lib", "lib64", "libexec", "include"))]


def _linked_programs(folder: Path) -> Iterator[Path]:
    """pipx, uv and npm install a program elsewhere, and put only a symlink on PATH."""
    if str(folder).startswith(profile().system) and folder != Path("/usr/local/bin"):
        return
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink() and "/" in os.readlink(entry.path) and entry.is_file():
                yield from _through_links(Path(entry.path))


def _through_links(program: Path) -> Iterator[Path]:
    """A program, each symlink on the way to it, and what is installed with them."""
    for _ in range(_MAX_LINKS):
        yield from (program, *_installation(program.parent))
        if not os.path.islink(program):
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))


def _python_needs(prefix: Path) -> Iterator[Path]:
    """A Python environment's interpreter, and the folders that its editable installs point at."""
    if not os.path.exists(prefix / "bin/python"):
        return
    yield from _through_links(prefix / "bin/python")
    for packages in prefix.glob("lib/python*/site-packages"):
        for file in (*packages.glob("*.pth"), *packages.glob("_*editable*.py")):
            try:
                text = file.read_text(encoding="utf-8", errors="replace")
            except OSError:
                continue
            paths = (Path(line.strip() or quoted) for line, quoted in _EDITABLE_PATH.findall(text))
            # Tether's own checkout is of no use to a gate, and holds the reference fixes.
            yield from (path for path in paths if path != bundled("tasks").parent)
