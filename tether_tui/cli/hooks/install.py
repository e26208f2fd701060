"""Adds Tether's hooks to an agent's settings for one project, and takes them out again."""

import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from tether_tui.config.files import write_atomically
from tether_tui.core.errors import TetherError
from tether_tui.workspace.git import git

_OURS = re.compile(r"tether(?:[-_]tui)?'? hook (?:start|stop)\b")
_SECONDS = 900


@dataclass(frozen=True)
class Dialect:
    """How one agent spells its hooks."""

    file: str
    starts: tuple[str, ...] = ("SessionStart", "UserPromptSubmit")
    stop: str = "Stop"
    timeout: int = _SECONDS
    block: str = "block"
    notice: str = "systemMessage"
    """The key of a message for the user."""
    next_step: str = ""
    shared_file: str = ""
    """The settings that a team commits, if `file` is a personal one."""


DIALECTS = {
    "claude": Dialect(".claude/settings.local.json", shared_file=".claude/settings.json"),
    "codex": Dialect(".codex/hooks.json", next_step="Codex skips a hook until you trust it in /hooks."),
    "gemini": Dialect(
        ".gemini/settings.json",
        ("SessionStart", "BeforeAgent"),
        "AfterAgent",
        _SECONDS * 1000,
        next_step="Gemini CLI runs them only in a trusted folder.",
    ),
    "qwen": Dialect(".qwen/settings.json", next_step="Qwen Code runs it only in a trusted folder."),
    # Vibe has no hook for the start of a session, so the base is pinned before its first call.
    "vibe": Dialect(
        ".vibe/hooks.toml",
        ("pre_tool",),
        "post_agent",
        block="deny",
        notice="system_message",
        next_step="Vibe runs them only in a trusted folder.",
    ),
}


def dialect_of(agent: str) -> Dialect:
    if agent not in DIALECTS:
        raise TetherError(
            f"Tether has no hook for {agent!r}.",
            f"Choose from {', '.join(DIALECTS)}. Other agents work under `tether run --agent`.",
        )
    return DIALECTS[agent]


def install(project: Path, agent: str, options: Sequence[str]) -> Path:
    """Replaces Tether's earlier hooks. `options` go on the hooks' command lines."""
    dialect = dialect_of(agent)
    program = ["tether"] if shutil.which("tether") else [sys.executable, "-P", "-m", "tether_tui"]
    verbs = dict.fromkeys(dialect.starts, "start") | {dialect.stop: "stop"}
    commands = {
        event: shlex.join([*program, "hook", verb, "--for", agent, *options]) for event, verb in verbs.items()
    }
    _rewrite(project / dialect.file, dialect, commands)
    if dialect.shared_file:
        _remove_ours(project / dialect.shared_file, dialect)  # They would run twice.
        _keep_out_of_git(project, dialect.file)
    return project / dialect.file


def uninstall(project: Path, agent: str) -> list[Path]:
    """The files that had the hooks."""
    dialect = dialect_of(agent)
    paths = (project / file for file in (dialect.file, dialect.shared_file) if file)
    return [path for path in paths if _remove_ours(path, dialect)]


def _remove_ours(path: Path, dialect: Dialect) -> bool:
    if not (path.exists() and _OURS.search(path.read_text(errors="replace"))):
        return False
    _rewrite(path, dialect, {})
    return True


def _keep_out_of_git(project: Path, file: str) -> None:
    """Claude Code has git ignore its personal settings only when it makes that file itself."""
    exclude = git(project, "rev-parse", "--git-path", "info/exclude")
    if exclude is None or git(project, "check-ignore", "--no-index", file):
        return

    path = project / os.fsdecode(exclude.rstrip(b"\n"))
    path.parent.mkdir(exist_ok=True)
    with path.open("a") as rules:
        rules.write(f"\n**/{file}\n")


def _rewrite(path: Path, dialect: Dialect, commands: dict[str, str]) -> None:
    data = path.read_bytes() if path.exists() else b""
    edit = _edit_toml if path.suffix == ".toml" else _edit_json
    try:
        text = edit(data.decode("utf-8-sig").replace("\r\n", "\n"), commands, dialect.timeout)
    except (ValueError, TypeError, AttributeError) as error:
        reason = error if isinstance(error, ValueError) else "its hooks do not have the usual shape"
        raise TetherError(
            f"{path} cannot be edited, and was left as it is: {reason}.",
            "Correct it and remove any comments from JSON, or add the hooks by hand (see docs/ci.md).",
        ) from error
    if not text.strip() and not path.is_symlink():
        path.unlink()
        with suppress(OSError):
            path.parent.rmdir()
        return
    mode = path.stat().st_mode if data else 0o644
    path.parent.mkdir(exist_ok=True)
    write_atomically(path.resolve(), text.replace("\n", "\r\n" if b"\r\n" in data else "\n").encode())
    path.chmod(mode)


def _is_ours(hook: Any) -> bool:
    return bool(_OURS.search(str(hook.get("command"))))


def _edit_json(text: str, commands: dict[str, str], timeout: int) -> str:
    settings = json.loads(text) if text.strip() else {}
    events = settings.setdefault("hooks", {})
    for event, groups in list(events.items()):
        for group in list(groups) if isinstance(groups, list) else ():
            if any(map(_is_ours, group.get("hooks", ()))):
                group["hooks"] = [hook for hook in group["hooks"] if not _is_ours(hook)]
                if not group["hooks"]:
                    groups.remove(group)
                if not groups:
                    del events[event]
    for event, command in commands.items():
        hook = {"type": "command", "command": command, "timeout": timeout}
        events.setdefault(event, []).append({"hooks": [hook]})
    if not events:
        del settings["hooks"]
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    ending = "\n" if text.endswith("\n") or not text else ""
    return (
        json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + ending
        if settings
        else ""
    )


def _edit_toml(text: str, commands: dict[str, str], timeout: int) -> str:
    document = tomlkit.parse(text)
    hooks = document.setdefault("hooks", tomlkit.aot())
    for index in reversed([index for index, hook in enumerate(hooks) if _is_ours(hook)]):
        del hooks[index]
    for event, command in commands.items():
        hooks.append({"name": f"tether-{event}", "type": event, "command": command, "timeout": timeout})
    if not hooks:
        del document["hooks"]
    return tomlkit.dumps(document).rstrip("\n") + "\n"
