"""The project's files that go into a prompt: its instructions, and the files named with `@path`."""

import posixpath
import re

from tether_tui.core import events as ev
from tether_tui.core.chat import Call
from tether_tui.core.text import clip_tokens, estimate_tokens
from tether_tui.workers.work_area import WorkArea
from tether_tui.workspace.nofollow import parents
from tether_tui.workspace.source import text_of

INSTRUCTION_FILES = ("agents.md", "claude.md")
INSTRUCTIONS_SHARE = 8
ATTACHMENTS_SHARE = 4
"""Each may take one part in this many of the window."""
ASSUMED_WINDOW = 32_768
_WORD = re.compile(r"""[^\s"'=;|&<>()]+""")
_MENTION = re.compile(r"""(?<![^\s(])@(?:"([^"\n]+)"|(\S+))""")


def instructions(area: WorkArea) -> str:
    """`AGENTS.md`, or else `CLAUDE.md`, as the end of a system prompt. The log is told that it was sent."""
    if not (found := _instructions_in(area, "")):
        return ""
    path, whole = found
    text = clip_tokens(whole, _window(area) // INSTRUCTIONS_SHARE)

    sent = (path, estimate_tokens(text), text != whole)
    before = area.log.state.instructions
    if before is None or sent != (before.path, before.tokens, before.shortened):
        area.log.emit(ev.InstructionsSent(*sent))
    return f"\n\nThe project's instructions, from {path}:\n{text}"


def nested_instructions(area: WorkArea, call: Call) -> str:
    """Those of the folders that a call names, as the end of its result. A conversation gets each once."""
    named = f"{call.arguments.get('path', '')} {call.arguments.get('command', '')}"
    paths = (word.removeprefix(f"{area.workspace.project}/") for word in _WORD.findall(named))
    folders = {folder for path in paths for folder in parents(f"{posixpath.normpath(path)}/")}
    known = sorted(folders & area.workspace.originals.folders)

    parts = []
    for path, whole in filter(None, (_instructions_in(area, folder) for folder in known)):
        heading = f"\n\nInstructions for {posixpath.dirname(path)}/, from {path}:\n"
        if not _was_sent(area, heading):
            parts.append(heading + clip_tokens(whole, area.result_tokens // 2))
    return "".join(parts)


def _instructions_in(area: WorkArea, folder: str) -> tuple[str, str] | None:
    """The path and the text."""
    beside = area.workspace.originals.paths_in.get(folder, ())
    paths = {posixpath.basename(path).lower(): path for path in beside}
    for path in (paths[name] for name in INSTRUCTION_FILES if name in paths):
        if text := (_text(area, path) or "").strip():
            return path, text
    return None


def _was_sent(area: WorkArea, heading: str) -> bool:
    for event in reversed(area.log.events):
        if isinstance(event, ev.ConversationStarted | ev.HistoryFolded):
            break
        if isinstance(event, ev.CallFinished) and heading in event.result:
            return True
    return False


def attachments(area: WorkArea, message: str) -> list[str]:
    """Each file that `message` names with `@path`, under its name. Any other `@word` is only text."""
    texts: dict[str, str] = {}
    for quoted, bare in _MENTION.findall(message):
        path = posixpath.normpath(quoted or bare.rstrip(".,;:!?)'\"") or ".")
        if (text := _text(area, path)) is not None:
            texts[path] = text
        elif "/" in path and posixpath.splitext(path)[1]:
            area.log.emit(ev.Noted(f"@{path} is no text file of the project, so it is not attached.", True))
    room = _window(area) // ATTACHMENTS_SHARE // max(len(texts), 1)
    for path, text in texts.items():
        area.log.emit(ev.Noted(f"Attached {path}{', shortened to fit' * (estimate_tokens(text) > room)}."))
    return [f"{path}:\n```\n{clip_tokens(text, room).rstrip()}\n```" for path, text in texts.items()]


def _text(area: WorkArea, path: str) -> str | None:
    """Only files of the private copy are read, so neither a link nor `..` can reach a secret."""
    files = {*area.workspace.files(), *area.changes}
    file = area.current(path) if path in files else None
    if file and file.kind == "symlink":
        path = posixpath.normpath(posixpath.join(posixpath.dirname(path), file.data.decode(errors="replace")))
        file = area.current(path) if path in files else None
    return text_of(file) or None


def _window(area: WorkArea) -> int:
    model = area.log.state.model
    return min(model.window or ASSUMED_WINDOW, 4 * ASSUMED_WINDOW) if model else ASSUMED_WINDOW
