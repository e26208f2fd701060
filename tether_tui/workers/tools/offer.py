"""Which tools a session offers."""

from tether_tui.core.settings import Settings
from tether_tui.workers.tools.base import Tool
from tether_tui.workers.tools.bash import BASH
from tether_tui.workers.tools.edit import EDIT
from tether_tui.workers.tools.read import READ
from tether_tui.workers.tools.test import TEST


def offered_tools(settings: Settings, *, isolated: bool) -> list[Tool]:
    """Without isolation a shell is the user's whole account, so `bash` must be asked for by name."""
    tools = [READ, EDIT, BASH, TEST]
    if settings.tools is None:
        return [tool for tool in tools if isolated or tool is not BASH]
    return [tool for tool in tools if tool.name in settings.tools]
