"""jest, vitest and mocha, and the package managers that start them. `probe/node/` reports their tests."""

import json
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tether_tui.judge.languages.javascript import JAVASCRIPT, TSX, TYPESCRIPT
from tether_tui.judge.runners.runner import Imports, Launch, Runner, text_or_empty

SUFFIXES = (*JAVASCRIPT.suffixes, *TYPESCRIPT.suffixes, *TSX.suffixes)
_LOCK_FILES = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun"}
_WITHOUT_SCRIPT = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha"}
_COMPILER_SETTINGS = ("babel.config.*", ".babelrc*", ".swcrc")


def file_of(test: str) -> str:
    """A name can be computed, even from the time or from the code under test. Its file stays the same."""
    return test.partition("::")[0]


def _environment(launch: Launch) -> dict[str, str]:
    if not any(path.endswith(SUFFIXES) for path in launch.sources.paths):
        return {}
    flag = f'--require "{launch.folder}/tether_probe/node/start.cjs" '
    return {"NODE_OPTIONS": flag, "TETHER_NODE_OPTIONS": flag}


def _module_name(path: str) -> str:
    """The last part that tells modules apart. It survives aliases such as `@/`, and `.js` for `.ts`."""
    parts = (part.partition(".")[0] for part in reversed(path.split("/")))
    return next((part for part in parts if part not in ("", "index", "src", "lib", "dist")), "")


def _imported_names(path: str, text: str) -> Iterator[str]:
    for name in re.findall(r"""\b(?:from|import|require)[ (]*["']([^"'\n]+)""", text):
        yield _module_name(posixpath.normpath(f"{path}/../{name}") if name.startswith(".") else name)


def _guess(project: Path) -> str | None:
    package = _package(project)
    manager = _package_manager(project)
    if "no test specified" not in str(_table(package, "scripts").get("test", "no test specified")):
        # `bun test` is Bun's own runner.
        return "bun run test" if manager == "bun" else f"{manager} test"
    installed = _table(package, "dependencies") | _table(package, "devDependencies")
    run = {"npm": "npx", "pnpm": "pnpm exec", "yarn": "yarn", "bun": "bunx"}[manager]
    return next((f"{run} {command}" for name, command in _WITHOUT_SCRIPT.items() if name in installed), None)


def _package_manager(project: Path) -> str:
    """In a workspace, the root says which one it is."""
    for folder in (project, *project.absolute().parents):
        named = str(_package(folder).get("packageManager", "")).partition("@")[0]
        locked = (name for file, name in _LOCK_FILES.items() if (folder / file).is_file())
        if manager := named if named in ("npm", *_LOCK_FILES.values()) else next(locked, ""):
            return manager
        if (folder / "package-lock.json").is_file() or (folder / ".git").exists():
            break
    return "npm"


def _package(folder: Path) -> dict[str, Any]:
    try:
        package = json.loads(text_or_empty(folder / "package.json"))
    except (ValueError, RecursionError):
        return {}
    return package if isinstance(package, dict) else {}


def _table(package: dict[str, Any], key: str) -> dict[str, Any]:
    return table if isinstance(table := package.get(key), dict) else {}


NPM = Runner(
    "npm",
    programs=("npm", "yarn", "pnpm", "bun"),
    guess=_guess,
    environment=_environment,
    shims={"NODE_OPTIONS": ("node",)},
    imports=Imports(SUFFIXES, lambda path: [_module_name(path)], _imported_names),
    settings=(".npmrc",),
    settings_if_used=(".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml"),
)
JEST = Runner(
    "jest",
    programs=("jest", "react-scripts", "craco"),
    family=file_of,
    settings=("jest.config.*", "jest.*.config.*", "jest.setup.*", "jest-preset.*"),
    settings_if_used=(*_COMPILER_SETTINGS, "setuptests.*"),
    sections={"package.json": ("jest",)},
    loading_keys=r"setupFiles\w*|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer)|runner|filter",
)
VITEST = Runner(
    "vitest",
    programs=("vitest",),
    family=file_of,
    prints=("tap",),
    settings=tuple(f"vitest.{name}.*" for name in ("config", "*.config", "setup", "workspace", "projects")),
    settings_if_used=("vite.config.*",),
    sections={"package.json": ("vitest",)},
    loading_keys=r"setupFiles|globalSetup|environment|runner",
)
MOCHA = Runner(
    "mocha",
    programs=("mocha", "_mocha", "ts-mocha"),
    family=file_of,
    prints=("tap",),
    settings=(".mocharc*", "mocha.opts"),
    sections={"package.json": ("mocha",)},
    loading_keys=r"require|file|import|loader",
)
