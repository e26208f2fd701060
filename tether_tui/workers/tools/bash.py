"""`bash`: a command in the sandbox."""

import re

from tether_tui.core.chat import Json
from tether_tui.core.events import ActivityChanged
from tether_tui.core.text import clip_tokens, one_line, printable
from tether_tui.sandbox.base import Command
from tether_tui.sandbox.missing import explain_missing
from tether_tui.workers.installs.installs import about_libraries
from tether_tui.workers.tools.base import BadCall, Tool, ToolResult, schema
from tether_tui.workers.work_area import WorkArea

_INSTALLS = re.compile(
    r"(?<![\w-])(?:pip3? install|(?:uv|poetry|pdm|cargo) add|go get"
    r"|(?:npm|pnpm|yarn|bun) (?:-\S+ (?:\S+ )?)?(?:i|install|add))(?!\S)"
)


async def _bash(area: WorkArea, arguments: Json) -> ToolResult:
    script, tree = arguments["command"], area.workspace.tree
    if not script.strip() or "\0" in script:
        raise BadCall("command must be a shell command, such as ls.")
    timeout = area.log.state.limits.command_seconds
    area.log.emit(ActivityChanged("command", one_line(script)))
    command = Command(script, tree, timeout, tmp=area.workspace.tmp, role="worker")
    done = await area.sandbox.run(command, area.show_output)

    shown = clip_tokens(printable(done.output).strip("\n"), area.result_tokens)
    output = done.output if done.output.strip("\n") != shown else ""
    # An installer that is piped into `tail` exits 0, and what one with the network installs does not last.
    before_any_heredoc = script.partition("<<")[0]
    advice = about_libraries(area) if _INSTALLS.search(before_any_heredoc) else ""
    if "\x1b" in done.output and area.log.state.limits.roomy:
        shown += "\n[Escape codes were removed. `cat -v` shows them.]"
    if done.exit_code == 0:
        return ToolResult("\n".join(filter(None, (shown or "(no output)", advice))), "exit 0", output)
    if done.limit == "time":
        ending = f"stopped: timed out after {timeout:g} s"
    else:
        ending = f"stopped: over the {done.limit} limit" if done.limit else f"exit {done.exit_code}"
    missing = await explain_missing(area.sandbox, tree, done)
    text = "\n".join(filter(None, (shown, f"[{ending}]", missing, advice)))
    return ToolResult(text, ending, output, "command_missing" if missing else "command_failed")


BASH = Tool(
    schema("bash", "Run a shell command in the project.", {"command": "string"}, {}),
    _bash,
    example={"command": "ls"},
    acts=True,
    aliases={"cmd": "command", "script": "command"},
)
