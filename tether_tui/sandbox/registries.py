"""The user's settings for package registries. They can hold tokens, so only an install is given them."""

import os
import re
import shutil
from pathlib import Path

from tether_tui.sandbox.toolchains import too_wide

_VARIABLES = re.compile(
    r"(?i:(?:pip|uv|poetry|pdm|npm_config|pnpm_config|yarn|corepack|cargo_(?:registries|http|net))_\w+)"
    r"|GO(?:PROXY|PRIVATE|NOPROXY|SUMDB|NOSUMDB|INSECURE)|NPM_TOKEN|NODE_AUTH_TOKEN"
)
# These say where to write, or that nothing is to be fetched or locked.
_NOT_FOR_A_LAYER = re.compile(
    r"(?i)cache|store|prefix|target|root|home|_dir$|^pip_user$|frozen|locked|virtualenv"
)
_FILES = (
    ".npmrc",
    ".yarnrc",
    ".yarnrc.yml",
    ".bunfig.toml",
    ".pip/pip.conf",
    ".config/pip/pip.conf",
    ".config/uv/uv.toml",
    ".config/pnpm/rc",
    ".config/pypoetry/config.toml",
    ".config/pypoetry/auth.toml",
    ".config/go/env",
    "Library/Application Support/pip/pip.conf",
    "Library/Application Support/pypoetry/config.toml",
    "Library/Application Support/go/env",
)


def registry_variables() -> dict[str, str]:
    names = (name for name in os.environ if _VARIABLES.fullmatch(name) and not _NOT_FOR_A_LAYER.search(name))
    return {name: os.environ[name] for name in names}


def registry_paths() -> tuple[Path, ...]:
    """The certificates, settings files and local registries that those variables name."""
    words = (word for value in registry_variables().values() for word in re.split(r"[\s,|]+", value))
    paths = (Path(word.removeprefix("file://")) for word in words)
    return tuple(path for path in paths if path.is_absolute() and path.exists() and not too_wide(path))


def registry_files() -> list[str]:
    """Relative to the home folder."""
    return [name for name in _FILES if (Path.home() / name).is_file()]


def copy_registry_files(home: Path) -> None:
    for name in registry_files():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(Path.home() / name, home / name)
