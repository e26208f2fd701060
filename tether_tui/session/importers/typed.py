"""Tells what the user typed from what agents and editors put into the user's turn."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

_KNOWN_TAG = r"ide_\w+|system-reminder|local-command-\w+|\w+_context|[\w-]+-hook|(?:skill|file)(?= name=)"
_OPENING = re.compile(rf"^[ \t]*<({_KNOWN_TAG})(?: [^<>\n]*)?>", re.MULTILINE)
# Any part that is all one tag of several words is a note too, such as <task-notification>.
_WHOLE_NOTE = re.compile(
    r"<[a-z]+[-_: ][\w: -]+>.*</[\w: -]+>|</?image\b[^<>]*>|<skill>.*"
    r"|(?:# AGENTS\.md instructions|\[Request interrupted by user|Here is .{,30}user's editor context).*",
    re.DOTALL,
)
_COMMAND = re.compile(r"<command-name>/?([^<]*)</command-name>")
_SKILL = re.compile(r'<skill name="([^"]+)"')
_AFTER_EDITOR_CONTEXT = re.compile(r"^## My request(?: for \w+)?:", re.MULTILINE)
_ATTACHED_FILES = "--- Content from referenced "


@dataclass
class UserTurn:
    typed: list[str] = field(default_factory=list)
    command: str = ""
    """A slash command with its arguments. It may be one that the agent handles without its model."""
    notes: list[str] = field(default_factory=list)


def read_turn(parts: Iterable[str]) -> UserTurn:
    turn = UserTurn()
    in_attachments = False
    for part in parts:
        own, marker, attached = ("", "", part) if in_attachments else part.partition(_ATTACHED_FILES)
        _read_part(own, turn)
        if marker or in_attachments:
            in_attachments = True
            turn.notes.append(marker + attached)
    return turn


def _read_part(part: str, turn: UserTurn) -> None:
    if part.lstrip().startswith("# ") and (request := _AFTER_EDITOR_CONTEXT.search(part)):
        turn.notes.append(part[: request.start()])
        part = part[request.end() :].strip()

    skill = _SKILL.match(part)
    text = _without_notes(part, turn.notes)
    if skill:
        turn.typed.append(f"/skill:{skill[1]} {text}".strip())
    elif text.lstrip().startswith("<command-") and (name := _COMMAND.search(text)):
        arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
        turn.command = f"/{name[1]} {arguments}".strip()
    elif _WHOLE_NOTE.fullmatch(text.strip()):
        turn.notes.append(text)
    elif text.strip():
        turn.typed.append(text)


def _without_notes(text: str, notes: list[str]) -> str:
    kept = []
    position = 0
    while opening := _OPENING.search(text, position):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[position : opening.start()])
        position = end + len(closing)
        notes.append(text[opening.start() : position])

    return "".join([*kept, text[position:]]).strip() if kept else text
