"""Which tools a session offers."""

from collections.abc import Sequence

from tether_tui.core.settings import Settings
from tether_tui.core.state import State
from tether_tui.workers.tools.base import Tool
from tether_tui.workers.tools.bash import BASH
from tether_tui.workers.tools.edit import EDIT, EDIT_ALL
from tether_tui.workers.tools.read import READ
from tether_tui.workers.tools.search import SEARCH
from tether_tui.workers.tools.test import TEST


def offered_tools(settings: Settings, *, isolated: bool) -> list[Tool]:
    """Without isolation a shell is the user's whole account, so `bash` must be asked for by name."""
    tools = [READ, SEARCH, EDIT, BASH, TEST]
    if settings.tools is None:
        return [tool for tool in tools if isolated or tool is not BASH]
    return [tool for tool in tools if tool.name in settings.tools]


def for_window(tools: Sequence[Tool], state: State) -> list[Tool]:
    """Each schema is read on every cold request, so a small window gets only what it cannot do without."""
    if state.limits.roomy:
        tools = [EDIT_ALL if tool is EDIT else tool for tool in tools]
    elif state.settings.tools is None:
        tools = [tool for tool in tools if tool is not SEARCH]
    # A caller's own tool comes later, and takes the place of a built-in one of its name.
    return list({tool.name: tool for tool in tools}.values())
