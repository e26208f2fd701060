"""Edits, as pure functions of a file's bytes. Nothing outside the part that is replaced ever changes."""

import re
from collections.abc import Iterable, Sequence

from tether_tui.core.errors import EditError
from tether_tui.core.files import File
from tether_tui.judge.languages.breakage import certain_problem
from tether_tui.judge.languages.code import parse
from tether_tui.workspace import limits, matching
from tether_tui.workspace.lines import edits
from tether_tui.workspace.source import DecodedFile, decode, is_binary, line_end, split_lines, with_newlines

_COMMENT = re.compile(r"\s*(?:#|//|/\*|<!--|--|\.\.\.|…|\[|\()")
_ELLIPSIS = re.compile(r"\.\.\.|…")
_LEFT_OUT = re.compile(
    r"\b(?:rest|remain\w*|unchanged|existing|same|other|previous|omitted|original)\b", re.I
)
_SAYS_LEFT_OUT = re.compile(
    r"\b(?:rest|remainder) of (?:the |your )?(?:\w+ )?"
    r"(?:code|file|function|class|method|module|implementation)"
    r"(?:\W*$| (?:is (?:the same|unchanged|omitted)|remains?|stays?|unchanged|here|goes here|as before)\b)"
    r"|\b(?:code|functions|methods|everything else|rest) (?:(?:is|are|remains?|stays?) )?"
    r"(?:unchanged|the same)\W*$"
    r"|\b(?:existing|previous|original) code(?: here)?\W*$",
    re.I,
)
_SHOWN_WIDTH = 200


def edited(path: str, before: File | None, new: str, old: str | None, *, everywhere: bool = False) -> File:
    """Replace the one place that matches `old`. With no `old`, or an empty one, write the whole file."""
    if before is None and old:
        raise EditError(f"{path} does not exist. To create it, leave out `old`.")
    source = _editable(path, before, new)
    lines, new = split_lines(source.text), with_newlines(new.removeprefix("\ufeff"))
    _refuse_placeholder(new, lines)
    if old is None or (not old and not source.text.strip()):
        candidates = [_whole(path, lines, new)]
    elif not old:
        raise EditError(
            "`old` is empty. Give the lines to replace, or leave `old` out to write the whole file."
        )
    elif everywhere and (text := _replace_everywhere(source.text, old, new)):
        candidates = [text]
    else:
        candidates = _replacements(path, lines, with_newlines(old.removeprefix("\ufeff")), new)
    results = [File(_encoded(path, source, text), before.kind if before else "file") for text in candidates]
    if results[0] == before:
        hint = matching.name_hidden(lines, matching.nearest(lines, new.split("\n")), new) if old else ""
        raise EditError(f"That edit changes nothing: {path} already has that text.{hint}")
    return _first_valid(path, before, results)


def splice_lines(before: File, start: int, end: int, new: str) -> File:
    """Replace lines `start` to `end`, counted from 1, keeping the encoding and the line ends."""
    source = DecodedFile.of(before.data)
    text = _spliced(split_lines(source.text), start - 1, end, _bare_lines(with_newlines(new)))
    return File(_encoded("The file", source, text), before.kind)


def _editable(path: str, before: File | None, new: str) -> DecodedFile:
    data = before.data if before else b""
    if max(len(data), len(new)) > limits.MAX_EDIT_BYTES:
        raise EditError(f"{path} is too large to edit: the limit is {limits.MAX_EDIT_BYTES // limits.MB} MB.")
    if is_binary(data) or "\0" in new or (before and before.kind == "symlink"):
        raise EditError(f"Only text can be edited, and {path} or the new content is not text.")
    return DecodedFile.of(data)


def _whole(path: str, lines: Sequence[str], new: str) -> str:
    body = new.strip()
    if "\n" not in body and _looks_escaped(path, body, len(lines)):
        raise EditError(
            "The content is one line with literal \\n in it. Send it again with real line breaks."
        )
    if not lines:
        return new
    return _spliced(lines, 0, len(lines), _bare_lines(new), final_end=new.endswith("\n"))


def _looks_escaped(path: str, line: str, former_lines: int) -> bool:
    """A one-line program may well have `\\n` in a string. Outside quotes, or after `#`, it is a mistake."""
    if "\\n" not in line or path.endswith((".json", ".jsonl")):
        return False
    unquoted = re.sub(r"""\\[^n]|"(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?""", "", line)
    return "\\n" in unquoted or (former_lines > 3 and line.count("\\n") > 2)


def _replacements(path: str, lines: Sequence[str], old: str, new: str) -> list[str]:
    """The exact replacement first. The loose one follows, for when the exact one lacks its indentation."""
    text = with_newlines("".join(lines))
    first = text.find(old)
    if first >= 0 and (second := text.find(old, first + 1)) >= 0:
        raise _ambiguous(path, lines, [text.count("\n", 0, place) for place in (first, second)])
    found = [_replace_exactly(lines, text, first, first + len(old), new)] if first >= 0 else []
    if not found and "\n" not in old.strip() and (place := matching.match_as_seen(text, old, new)):
        found.append(_replace_exactly(lines, text, *place))
    loose = matching.match_loosely(lines, old, new)
    if len(loose.places) == 1:
        start, end = loose.places[0], loose.places[0] + len(loose.old)
        real = [line.rstrip("\r\n") for line in lines[start:end]]
        found.append(_spliced(lines, start, end, matching.reindented(loose, real)))
    if found:
        return found
    if loose.places:
        raise _ambiguous(path, lines, loose.places)
    if place := matching.match_as_seen(text, old, new):
        return [_replace_exactly(lines, text, *place)]
    hint = " Use real line breaks, not \\n." if "\\n" in old and "\n" not in old else ""
    span = matching.nearest(lines, loose.old)
    hint += matching.name_hidden(lines, span, old)
    near = _numbered(lines, span) or "(the file is empty)"
    raise EditError(
        f"`old` matches nothing in {path}, so nothing changed.{hint} The nearest lines are:\n{near}"
    )


def _replace_everywhere(text: str, old: str, new: str) -> str:
    """Empty unless `old` is there several times. One place is left to the usual, looser matching."""
    lines = split_lines(text)
    places = re.compile("\r?\n".join(map(re.escape, with_newlines(old).split("\n"))))
    replaced, count = places.subn(lambda _: new.replace("\n", _newline_near(lines, 0)), text)
    return replaced if count > 1 else ""


def _replace_exactly(lines: Sequence[str], text: str, start: int, end: int, new: str) -> str:
    """`start` and `end` are places in `text`, which is `lines` with plain newlines."""
    first, last = text.count("\n", 0, start), text.count("\n", 0, end)
    head = text[text.rfind("\n", 0, start) + 1 : start]
    # The rest of the last line lies outside the match, and keeps its own line end.
    tail = "".join(lines[last : last + 1])[end - text.rfind("\n", 0, end) - 1 :]
    *whole, part = (head + new).split("\n")
    middle = _with_ends(lines[first:last], whole, _newline_near(lines, first))
    return "".join([*lines[:first], *middle, part, tail, *lines[last + 1 :]])


def _spliced(
    lines: Sequence[str], start: int, end: int, new: Sequence[str], *, final_end: bool = False
) -> str:
    middle = _with_ends(lines[start:end], new, _newline_near(lines, start))
    if middle and lines and not line_end(lines[-1]) and end >= len(lines):
        if start >= len(lines):
            middle.insert(0, _newline_near(lines, start))
        if not final_end:
            middle[-1] = middle[-1].rstrip("\r\n")
    return "".join([*lines[:start], *middle, *lines[end:]])


def _with_ends(old: Sequence[str], new: Sequence[str], newline: str) -> list[str]:
    """Give `new` line ends. In a file that mixes them, a line that stays keeps its own."""
    ends = [line_end(line) or newline for line in old]
    if len(set(ends)) <= 1:
        return [line + newline for line in new]
    new_ends: list[str] = []
    position = 0
    for edit in edits([line.rstrip("\r\n") for line in old], new):
        new_ends += ends[position : edit.start]
        new_ends += [ends[min(edit.start, len(ends) - 1)]] * (edit.new_end - edit.new_start)
        position = edit.end
    return [line + end for line, end in zip(new, new_ends + ends[position:], strict=True)]


def _newline_near(lines: Sequence[str], index: int) -> str:
    nearby = [*lines[index : index + 1], *lines[max(0, index - 2) : index]]
    return next(filter(None, map(line_end, nearby)), "\n")


def _bare_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _encoded(path: str, source: DecodedFile, text: str) -> bytes:
    try:
        return source.encode(text)
    except UnicodeEncodeError as error:
        character = ascii(text[error.start])
        raise EditError(
            f"{path} is in {source.encoding}, which cannot hold {character}. Use an escape."
        ) from error


def _refuse_placeholder(new: str, lines: Iterable[str]) -> None:
    existing = {line.strip() for line in lines}
    if not existing:
        return
    for line in (line.strip() for line in new.split("\n")):
        if len(line) > _SHOWN_WIDTH or line in existing or not _COMMENT.match(line):
            continue
        remark = line.strip("#/*<!->[]() \t")
        elides = (_ELLIPSIS.match(remark) or _ELLIPSIS.search(remark[-3:])) and _LEFT_OUT.search(remark)
        is_code = re.match(r"(?:\.\.\.\w|[\[(].*[,=])", line)
        if not is_code and (elides or _SAYS_LEFT_OUT.search(remark)):
            raise EditError(
                f"`{line}` stands in for code, which would be lost. Nothing changed. "
                "Write the code out in full, or use `old` to replace only the lines that change."
            )


def _first_valid(path: str, before: File | None, results: Sequence[File]) -> File:
    """The first result that does not break the file's syntax."""
    for result in results:
        if result != before and not _syntax_problem(path, result):
            return result
    if before and _syntax_problem(path, before):
        return results[0]
    problem = _syntax_problem(path, results[0])
    raise EditError(f"That would leave {path} with a syntax error, so nothing changed. {problem}")


def _syntax_problem(path: str, file: File) -> str:
    code = parse(path, decode(file.data))
    if not (code and (problem := certain_problem(code))):
        return ""
    line = "".join(code.text.split("\n")[problem.line - 1 : problem.line])
    return f"Line {problem.line}: {problem.message}\n{line[:_SHOWN_WIDTH]}".rstrip()


def _ambiguous(path: str, lines: Sequence[str], places: Sequence[int]) -> EditError:
    spans = (range(max(0, place - 1), min(len(lines), place + 2)) for place in places)
    shown = "\n…\n".join(_numbered(lines, span) for span in dict.fromkeys(spans))
    return EditError(
        f"`old` matches more than one place in {path}, so nothing changed. "
        f"Add a neighbouring line to tell them apart:\n{shown}"
    )


def _numbered(lines: Sequence[str], span: range) -> str:
    return "\n".join(f"{index + 1}| {lines[index][:_SHOWN_WIDTH].rstrip()}" for index in span)
