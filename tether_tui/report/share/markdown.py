"""A short account of a session, for a pull request. No text from the session can become markup."""

import re
from collections.abc import Iterator, Sequence

from tether_tui.core.events import Event
from tether_tui.core.files import FileDiff
from tether_tui.core.state import State, fold_all
from tether_tui.core.text import and_more, clip, one_line, plural
from tether_tui.report.share import overview

# GitHub takes 65,536 characters in a pull request's description.
_PATCH_ROOM = 40_000
_PROSE_ROOM = 3_000
_MOST_ITEMS = 12
_OPEN_LINES = 60
"""A longer patch is folded."""

_MARKS = {"good": "✓", "bad": "✗", "warn": "○"}
_SPECIAL = re.compile(
    # These would notify a person, close an issue, or become a link. Inside code they do not.
    r"(?P<link>(?:\w{2,9}://|www\.)[^\s`]+|(?<!\w)[@#][\w/-]+)"
    r"|[\\`*\[\]|~$#<>&]|(?<![^\W_])_|_(?![^\W_])"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def to_markdown(events: Sequence[Event]) -> str:
    return "\n\n".join(_blocks(fold_all(events))) + "\n"


def _blocks(state: State) -> Iterator[str]:
    yield f"## {_inline(overview.headline(state))}"
    if state.verdict and state.verdict.message:
        yield _quote(state.verdict.message)
    yield "**Goal**"
    yield _quote(state.job.goal.strip() or "No goal was recorded.")
    if state.summary:
        yield "**The worker's own summary**"
        yield _quote(state.summary)
    if state.settings.verify:
        yield "**Gate**"
        yield _fenced("\n".join(state.settings.verify), "sh")
    yield "\n".join(f"- **{name}:** {_inline(value)}" for name, value in overview.facts(state).items())
    for section in overview.sections(state):
        yield f"**{section.title}**"
        if section.is_verbatim:
            yield _fenced("\n".join(section.items), "text")
        else:
            yield _list([f"{_MARKS[section.role]} {item}" for item in section.items])
    yield from _patch(list(state.patch.values()))


def _patch(diffs: list[FileDiff]) -> Iterator[str]:
    if not diffs:
        yield "**Patch:** none."
        return
    added, removed = sum(diff.added for diff in diffs), sum(diff.removed for diff in diffs)
    title = f"Patch: {plural(len(diffs), 'file')}, +{added} −{removed}"
    shown, others, room = [], [], _PATCH_ROOM
    for diff in diffs:
        if diff.hunks and len(text := _file(diff)) <= room:
            shown.append(text)
            room -= len(text)
        else:
            others.append(f"{diff.path} ({diff.status}): {diff.note or 'too long to show here'}")
    body = ([_fenced("".join(shown), "diff")] if shown else []) + ([_list(others)] if others else [])
    if sum(text.count("\n") for text in shown) > _OPEN_LINES:
        yield from (f"<details><summary>{title}</summary>", *body, "</details>")
    else:
        yield from (f"**{title}**", *body)


def _file(diff: FileDiff) -> str:
    old = "/dev/null" if diff.status == "added" else f"a/{diff.path}"
    new = "/dev/null" if diff.status == "deleted" else f"b/{diff.path}"
    return f"--- {old}\n+++ {new}\n" + diff.hunks.removesuffix("\n") + "\n"


def _list(items: list[str]) -> str:
    more = [and_more(len(items) - _MOST_ITEMS)] if len(items) > _MOST_ITEMS else []
    return "\n".join(f"- {_inline(item)}" for item in [*items[:_MOST_ITEMS], *more])


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n" + text.removesuffix("\n") + f"\n{fence}"


def _quote(text: str) -> str:
    lines = (_inline(line, _PROSE_ROOM) for line in clip(text.strip(), _PROSE_ROOM).split("\n"))
    return "\n".join(f"> {line}  " if line else ">" for line in lines).rstrip()


def _inline(text: str, limit: int = 300) -> str:
    def escaped(found: re.Match[str]) -> str:
        if link := found["link"]:
            # Two code spans that touch would be read as one.
            return f"`{link}`" + " " * (found.string[found.end() : found.end() + 1] in ("@", "#"))
        return _ENTITIES.get(found[0], f"\\{found[0]}")

    line = _SPECIAL.sub(escaped, one_line(text, limit))
    # At the start of a line, these would begin a list or underline a heading.
    return re.sub(r"^(\d*)((?<=\d)[.)]|(?<!\d)[-+=])", r"\1\\\2", line)
