"""Themes are TOML files: those bundled, and the user's own in the config folder."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rich.errors import StyleSyntaxError
from rich.style import Style
from textual.color import Color, ColorParseError
from textual.theme import Theme

from tether_tui.config.files import plain_keys, read_toml
from tether_tui.config.folders import bundled, config_folder
from tether_tui.core.errors import TetherError

DEFAULT_THEME = "dark"
NO_COLOR_THEME = "no-color"

_BASE_COLORS = (
    "primary",
    "secondary",
    "success",
    "warning",
    "error",
    "foreground",
    "background",
    "surface",
    "panel",
)
_NAMED_COLOR = re.compile(r"\$(\w+)")


class Palette:
    """A loaded theme: Textual's part, and a style for each role that `render` gives to text."""

    def __init__(self, theme: Theme, styles: Mapping[str, Style]) -> None:
        self.theme = theme
        self._styles = dict(styles)

    def style(self, roles: str) -> Style:
        if roles not in self._styles:
            self._styles[roles] = sum((self._styles.get(role, Style()) for role in roles.split()), Style())
        return self._styles[roles]


def own_themes_folder() -> Path:
    return config_folder() / "themes"


def theme_files() -> dict[str, Path]:
    """A user's theme takes the place of a bundled one of the same name."""
    return _files_in(bundled("themes")) | _files_in(own_themes_folder())


def load_theme(name: str, *, bundled_only: bool = False) -> Palette:
    files = _files_in(bundled("themes")) if bundled_only else theme_files()
    path = files.get(name.lower())
    if path is None:
        raise TetherError(f"There is no theme named {name!r}.", f"Choose from: {', '.join(sorted(files))}.")
    table = _read(path)
    colors = {key: _color(path, key, value) for key, value in table["colors"].items()}
    styles = {role: _style(path, role, value, colors) for role, value in table["styles"].items()}
    return Palette(_textual_theme(name.lower(), bool(table["dark"]), colors), styles)


def _files_in(folder: Path) -> dict[str, Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return {path.stem.lower(): path for path in paths if re.fullmatch(r"(?i)[\w -]+\.toml", path.name)}


def _read(path: Path) -> dict[str, Any]:
    """The file, laid over the bundled theme that it extends, so that it need only say what differs."""
    table = plain_keys(read_toml(path))
    bases = _files_in(bundled("themes"))
    if path == bases[DEFAULT_THEME]:
        return table
    usual = (
        path.stem.lower() if path.stem.lower() in bases else "dark" if table.get("dark", True) else "light"
    )
    parent = str(table.pop("extends", usual)).lower()
    if parent not in bases:
        raise TetherError(f"{path} extends {parent!r}.", f"It can extend one of: {', '.join(bases)}.")
    merged = _read(bases[parent])
    for key, value in table.items():
        if key not in merged or type(value) is not type(merged[key]):
            raise TetherError(
                f"{path} has a bad entry, {key!r}.", "It takes extends, dark, [colors] and [styles]."
            )
        merged[key] = merged[key] | plain_keys(value) if isinstance(value, dict) else value
    return merged


def _color(path: Path, key: str, value: object) -> str:
    try:
        return "default" if value == "default" else Color.parse(str(value).strip().lower()).hex6
    except ColorParseError as error:
        raise TetherError(
            f"In {path}, {key} = {value!r} is not a colour.", 'Write it like "#7fb0f5".'
        ) from error


def _style(path: Path, role: str, value: object, colors: Mapping[str, str]) -> Style:
    try:
        return Style.parse(_NAMED_COLOR.sub(lambda match: colors.get(match[1], match[0]), str(value)))
    except StyleSyntaxError as error:
        remedy = 'Write it like "bold $primary on #202020".'
        raise TetherError(f"In {path}, {role} = {value!r} is not a style.", remedy) from error


def _textual_theme(name: str, dark: bool, own: Mapping[str, str]) -> Theme:
    colors = {key: "ansi_default" if value == "default" else value for key, value in own.items()}
    variables = {
        "muted": colors["muted"],
        "faint": colors["faint"],
        "border": colors["primary"],
        "border-blurred": colors["faint"],
        "footer-background": colors["background"],
        "footer-key-foreground": colors["primary"],
        "footer-description-foreground": colors["muted"],
        "scrollbar": colors["faint"],
        "scrollbar-background": colors["background"],
        "screen-selection-background": colors["selection"],
        "ansi-background": colors["background"],
        "ansi-foreground": colors["foreground"],
    }
    ansi = own["background"] == "default"
    if ansi:
        variables |= {"input-cursor-text-style": "reverse", "block-cursor-text-style": "reverse"}
    base: dict[str, Any] = {key: colors[key] for key in _BASE_COLORS}
    slug = re.sub(r"[^a-z0-9_-]", "-", name)
    return Theme(slug, accent=colors["primary"], dark=dark, ansi=ansi, variables=variables, **base)
