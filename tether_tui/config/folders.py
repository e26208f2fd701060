"""The folders that Tether reads and writes. `TETHER_HOME` moves them all."""

import os
from pathlib import Path

_APP = "tether"
_PACKAGE = Path(__file__).resolve().parent.parent


def state_folder() -> Path:
    """Sessions, evals and downloads."""
    return _folder("state")


def config_folder() -> Path:
    """`config.toml` and the user's own themes."""
    return _folder("config")


def _folder(kind: str) -> Path:
    if home := os.environ.get("TETHER_HOME"):
        return Path(home).expanduser().absolute()
    import platformdirs

    return platformdirs.user_state_path(_APP) if kind == "state" else platformdirs.user_config_path(_APP)


def private_folder(*parts: str) -> Path:
    """A folder of the state folder, made if need be, that only its owner can enter."""
    folder = state_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for part in parts:
        folder /= part
        folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def bundled(name: str) -> Path:
    """`tasks`, `themes`, `sandbox` or `Modelfile`: inside the package in a wheel, beside it in a checkout."""
    packaged = _PACKAGE / "_bundled" / name
    return packaged if packaged.exists() else _PACKAGE.parent / name
