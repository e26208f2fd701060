"""Finding the interpreters and compilers that a gate needs, wherever they are installed."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from tether_tui.config.folders import bundled
from tether_tui.core.files import Tree
from tether_tui.core.settings import Settings
from tether_tui.sandbox.profile import Toolchain, profile

_EDITABLE_PATH = re.compile(r"""^(/.*)$|['"](/[^'"\n]+)['"]""", re.MULTILINE)
_MAX_LINKS = 16
CREDENTIAL = re.compile(rb"(?m)^.*\b(?:token|secret-key|password)\s*=.*$")
"""A line of a toolchain's settings that commands must not see."""


def toolchain_homes() -> Iterator[tuple[Toolchain, Path]]:
    """The profile's toolchains that are installed here."""
    for toolchain in profile().toolchains:
        folder = os.path.expanduser(os.environ.get(toolchain.variable) or toolchain.folder)
        if toolchain.variable == "GOMODCACHE" and not os.environ.get("GOMODCACHE") and _listed("GOPATH"):
            folder = str(_listed("GOPATH")[0] / "pkg/mod")
        if os.path.isdir(folder):
            yield toolchain, Path(folder).absolute()


def settings_files() -> list[Path]:
    parts = (folder / part for toolchain, folder in toolchain_homes() for part in toolchain.parts)
    return [part for part in parts if part.is_file()]


def writable_caches(tree: Tree) -> list[Path]:
    """The dependency caches that this project's build tool cannot use without writing locks into them."""
    homes = [
        (t, folder)
        for t, folder in toolchain_homes()
        if any((tree.project / n).exists() for n in t.writable_for)
    ]
    return [
        folder / part for toolchain, folder in homes for part in toolchain.parts if (folder / part).is_dir()
    ]


def allowed_variables(settings: Settings) -> dict[str, str]:
    """What `--env` lets in. A name that is not exported stays unset."""
    parts = (variable.partition("=") for variable in settings.env)
    return {
        name: value if sign else os.environ[name] for name, sign, value in parts if sign or name in os.environ
    }


def virtualenv(tree: Tree, settings: Settings) -> Path | None:
    """The one that the user named or activated, and otherwise the project's own."""
    named = allowed_variables(settings).get("VIRTUAL_ENV")
    if named is not None:
        return tree.project / named if named else None
    active = os.environ.get("VIRTUAL_ENV", "")
    # Tether's own environment is active in order to run Tether, and conda's base is active by default.
    if active and Path(active) != Path(sys.prefix):
        return Path(active)
    if os.environ.get("CONDA_DEFAULT_ENV", "base") == "base":
        for folder in (
            root / name for root in (tree.project, tree.repository) if root for name in (".venv", "venv")
        ):
            if os.path.exists(folder / "pyvenv.cfg") and os.path.exists(folder / "bin/python"):
                return folder
    return Path(active) if active else None


def program_files(argv: Sequence[str]) -> tuple[Path, ...]:
    """What a program needs in `Command.readable`: its installation, and the paths among its arguments."""
    program = shutil.which(argv[0])
    named = [program or argv[0], *argv[1:]]
    found = {link for word in named if os.path.isabs(word) for link in _through_links(Path(word))}
    found |= {path for prefix in found for path in _python_needs(prefix)}
    return tuple(sorted(path for path in _usable(found) if not str(path).startswith(profile().system)))


def _package_root(path: Path) -> Path:
    """An npm package finds its dependencies anywhere up to the outermost `node_modules`."""
    return next((parent for parent in reversed(path.parents) if parent.name == "node_modules"), path)


def find_toolchains(tree: Tree, settings: Settings) -> set[Path]:
    """Existing paths that commands must see. Only the user can add one, never a model's command."""
    found = {Path(sys.prefix), Path(sys.base_prefix), *_through_links(Path(sys.executable))}
    found.update(folder / part for toolchain, folder in toolchain_homes() for part in toolchain.parts)
    for folder in _listed("PATH"):
        found.update((folder, *_installation(folder), *_linked_programs(folder)))
    for name in ("PYTHONPATH", "NODE_PATH", "LD_LIBRARY_PATH", "VIRTUAL_ENV", "JAVA_HOME", "GOROOT"):
        found.update(_listed(name))
    for path in _named_in(settings.verify, tree.project):
        found.update(_through_links(path))
    found.update(filter(None, [virtualenv(tree, settings)]))
    lent = {tree.project / path for path in tree.borrowed if os.path.isdir(f"{tree.project}/{path}")}
    if tree.repository:
        lent.add(tree.repository / ".venv")
    links = (tree.project / name for name in (".venv", "venv"))
    found.update(link.resolve() for link in links if os.path.exists(link / "pyvenv.cfg"))
    found.add((tree.project / "node_modules").resolve())
    for prefix in found | lent:
        found.update(_python_needs(prefix))
    return _usable(found)


def _usable(found: Iterable[Path]) -> set[Path]:
    paths = {Path(os.path.normpath(path)) for path in found if os.path.exists(path)}
    return {path for path in paths if not too_wide(path)}


def too_wide(path: Path) -> bool:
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
    if too_wide(prefix) or not os.path.isdir(prefix / "lib"):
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
        yield from (program, _package_root(program), *_installation(program.parent))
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
