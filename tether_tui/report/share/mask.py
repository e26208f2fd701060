"""Masks the home folder, and anything shaped like a key, before a session is shared.

The events are masked, not the finished document: escaping and highlighting would split a key into pieces.
"""

import os
import re
from collections.abc import Sequence
from typing import Any

import msgspec

from tether_tui.core import events as ev
from tether_tui.core.text import printable

MASK = "[masked]"
_SECRET_NAME = r"(?:key|token|secret|passw(?:or)?d|pwd|credentials?)"
_KNOWN_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:"
    r"(?:sk|xai|glpat|xox[a-z]|pypi)-(?=[\w-]{0,200}[A-Z0-9])[\w-]{12,}"
    r"|(?:[sr]k_live|[sr]k_test|gsk|gh[pousr]|github_pat|whsec)_\w{12,}"
    r"|(?:hf|npm)_[A-Za-z0-9]{20,}"
    r"|AIza[\w-]{20,}|A[KS]IA[A-Z0-9]{16}"
    r"|eyJ[\w-]{8,200}\.[\w-]{8,}+\.[\w-]*"
    r")",
    re.ASCII,
)
_AFTER_A_NAME = re.compile(
    rf"""(?P<name>{_SECRET_NAME}(?:\\?["'])?(?:: ?\w{{1,9}})? {{0,20}}[:=] {{0,20}}|"""
    rf"""--[\w-]{{0,20}}{_SECRET_NAME} |"""
    r"""\b(?:bearer|basic) )(?P<quote>\\?["']|)(?P<value>[^\s"'`\\,;&()\[\]{}<>]{6,}+)(?![(\[])""",
    re.IGNORECASE,
)
_LOGIN = re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{1,200}(?=@)")
_LONG_WORD = re.compile(r"[A-Za-z0-9]{32,}")
_PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----.*?(?:-----END|\Z)", re.DOTALL)
_BASE64_LINE = re.compile(r"(?<![\\\w])\+?[A-Za-z0-9/][A-Za-z0-9+/=]{15,}|(?<=\\n)[A-Za-z0-9+/=]{16,}")
_A_HOME = re.compile(r"/(?:home|Users)/[^/]+|/root(?=/|$)|[A-Za-z]:\\Users\\[^\\]+")
_DELTAS = (ev.TextStreamed, ev.OutputStreamed, ev.RequestSent)


def masked(events: Sequence[ev.Event]) -> list[ev.Event]:
    """The events that are shown to people, with every text in them printable and masked."""
    projects = [event.job.project for event in events if isinstance(event, ev.SessionStarted)]
    mask = Mask(projects)
    shown = (event for event in events if not isinstance(event, _DELTAS))
    return [mask.value(event) for event in shown]


class Mask:
    def __init__(self, projects: Sequence[str] = ()) -> None:
        """A log may come from another machine, whose home folder is then the start of its project's path."""
        homes = {os.path.expanduser("~").rstrip("/")}
        homes |= {found[0] for project in projects if (found := _A_HOME.match(project))}
        paths = "|".join(map(re.escape, sorted(filter(None, homes), key=len, reverse=True))) or "(?!)"
        # Other agents name a project's folder after its path, with dashes for the slashes.
        dashed = "".join(
            rf"|{re.escape(home.replace('/', '-'))}(?=-)" for home in homes if home.count("/") > 1
        )
        self._homes = re.compile(rf"(?:(?<![\w.])|(?<=\\n))(?:(?:{paths})(?![\w-]){dashed})")
        named = (value for name, value in os.environ.items() if _is_secret_name(name))
        self._secrets = sorted((value for value in named if _could_be_secret(value)), key=len, reverse=True)

    def value(self, value: Any) -> Any:
        match value:
            case str():
                return self.text(value)
            case msgspec.Struct():
                fields = msgspec.structs.asdict(value)
                return type(value)(**{name: self.value(item) for name, item in fields.items()})
            case dict():
                return {self.value(key): self._entry(key, item) for key, item in value.items()}
            case list() | tuple():
                return type(value)(map(self.value, value))
        return value

    def text(self, text: str) -> str:
        text = printable(text)
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        text = _PRIVATE_KEY.sub(lambda block: _BASE64_LINE.sub(_keep_diff_sign, block[0]), text)
        text = _KNOWN_SHAPES.sub(MASK, text)
        text = _AFTER_A_NAME.sub(_mask_named, text)
        text = _LOGIN.sub(rf"\1{MASK}", text)
        text = _LONG_WORD.sub(lambda word: MASK if _looks_random(word[0]) else word[0], text)
        return self._homes.sub("~", text)

    def _entry(self, key: Any, item: Any) -> Any:
        hidden = isinstance(item, str) and _is_secret_name(str(key)) and _could_be_secret(item)
        return MASK if hidden else self.value(item)


def _is_secret_name(name: str) -> bool:
    return re.search(rf"{_SECRET_NAME}$", name, re.IGNORECASE) is not None


def _could_be_secret(value: str) -> bool:
    """Not a path, as in `PWD`, a plain word, or a dotted name in code."""
    is_code = re.fullmatch(r"[A-Za-z_]+\d?(\.\w+)*", value)
    return len(value) >= 8 and not value.startswith(("/", "~", "$")) and not is_code and " " not in value


def _mask_named(found: re.Match[str]) -> str:
    name, value = found["name"], found["value"]
    # `token = "word"` is usually a parser's. A password may be any word.
    is_password = "passw" in name.lower() and (found["quote"] or name.isupper())
    has_digit = any(character.isdigit() for character in value)
    secret = (is_password and not value.startswith("$")) or (has_digit and _could_be_secret(value))
    return f"{name}{found['quote']}{MASK}" if secret else found[0]


def _keep_diff_sign(line: re.Match[str]) -> str:
    return "+" * line[0].startswith("+") + MASK


def _looks_random(word: str) -> bool:
    """Commit hashes have one letter case, and long names in code have few digits."""
    return word not in (word.lower(), word.upper()) and len(re.findall(r"\d+", word)) >= 3
