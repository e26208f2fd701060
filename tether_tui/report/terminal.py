"""The escape sequences that ask a terminal for a desktop notification and for a window title."""

from collections.abc import Mapping

from tether_tui.core.result import Result
from tether_tui.core.text import one_line
from tether_tui.session.notify import Notice

_READ_OSC_777 = ("foot", "rxvt", "ghostty", "wezterm")
_MARKS = {"queued": "○", "running": "◐", "completed": "✓", "review": "⚑", "failed": "✗"}


def notification(notice: Notice, environment: Mapping[str, str]) -> str:
    """Terminals differ in which sequence they read, and ignore the others."""
    name = " ".join(environment.get(key, "") for key in ("TERM", "TERM_PROGRAM")).lower()
    if "kitty" in name or "KITTY_WINDOW_ID" in environment:
        sequence = f"\x1b]99;;{notice.title}. {notice.text}\x1b\\"
    elif any(terminal in name for terminal in _READ_OSC_777) or "VTE_VERSION" in environment:
        sequence = f"\x1b]777;notify;{notice.title};{notice.text.replace(';', ',')}\x1b\\"
    else:
        sequence = f"\x1b]9;{notice.title}. {notice.text}\x1b\\"

    if "TMUX" in environment:
        escaped = sequence.replace("\x1b", "\x1b\x1b")
        return f"\x1bPtmux;{escaped}\x1b\\"
    return sequence


def window_title(text: str) -> str:
    return f"\x1b]2;{one_line(text)}\x1b\\"


def session_title(result: Result) -> str:
    mark = "● Needs you:" if result.waiting else _MARKS.get(result.status, "■")
    return f"{mark} {one_line(result.goal, 50)} · tether"
