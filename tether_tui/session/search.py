"""Finding text in sessions' goals, transcripts and changed paths, whatever its letter case."""

import operator
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from io import BytesIO

import msgspec

from tether_tui.core import events as ev
from tether_tui.core.result import Result
from tether_tui.core.text import one_line
from tether_tui.session.codec import LineDecoder, encode_line

_BEFORE = 16
_EXCERPT = 200


def search(sessions: Iterable[Result], text: str) -> Iterator[tuple[Result, str]]:
    """Each session that holds `text`, with an excerpt. Logs are read only as the matches are asked for."""
    wanted = text.lower()
    as_logged = encode_line(wanted)[1:-2]

    for session in sessions:
        excerpt = _excerpt((session.goal, *session.changed), wanted)
        if excerpt is None:
            excerpt = _excerpt(_candidates(session.log, as_logged), wanted)
        if excerpt is not None:
            yield session, excerpt


def _excerpt(texts: Iterable[str], wanted: str) -> str | None:
    for text in texts:
        found = text.lower().find(wanted)
        if found >= 0:
            line_start = text.rfind("\n", 0, found) + 1
            start = max(found - _BEFORE, line_start)
            excerpt = one_line(text[start : start + _EXCERPT], _EXCERPT)
            return excerpt if start == line_start else f"…{excerpt}"
    return None


def _candidates(log: str, as_logged: bytes) -> Iterator[str]:
    """The texts of the events whose bytes match. Most logs have none, and are never decoded."""
    try:
        with open(log, "rb", buffering=0) as file:
            data = file.read()
    except OSError:
        return

    lowered = data.lower() if as_logged.isascii() else data.decode(errors="replace").lower().encode()
    if as_logged not in lowered:
        return

    for line, lowered_line in zip(BytesIO(data), BytesIO(lowered), strict=True):
        if as_logged in lowered_line:
            with suppress(ValueError, msgspec.ValidationError):
                yield from _texts(_decoder().decode(line))


@cache
def _decoder() -> LineDecoder[ev.Event]:
    return LineDecoder(reduce(operator.or_, ev.EVENT_TYPES))


def _texts(event: ev.Event) -> list[str]:
    """What a transcript shows of `event`. Prompts, settings and field names would match every session."""
    match event:
        case ev.ReplyFinished():
            return [event.reply.text, event.reply.thinking]
        case ev.CallStarted():
            return [str(value) for value in event.call.arguments.values()]
        case ev.CallFinished():
            return [event.output, event.result]
        case ev.FilesChanged():
            return [text for diff in event.diffs for text in (diff.path, diff.hunks)]
        case ev.GateFinished():
            return [f"{failure.test} {failure.message}" for failure in event.result.failures]
        case ev.SessionEnded():
            return [event.verdict.message]
        case ev.NudgeQueued() | ev.QuestionAsked() | ev.Noted() | ev.ModelTold():
            return [event.text]
        case ev.TextStreamed() | ev.OutputStreamed():
            return [event.text]
    return []
