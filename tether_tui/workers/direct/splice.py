"""Putting the code of a reply in the place of a suspect, and changing nothing else."""

import re
import textwrap

from tether_tui.judge.languages.breakage import certain_problem
from tether_tui.judge.languages.code import first_line, parse, text_of
from tether_tui.workers.direct.comments import keep_comments, keep_docstrings, lines_in_strings
from tether_tui.workers.direct.helpers import with_helpers
from tether_tui.workers.direct.reply import code_blocks, code_in, find_definition
from tether_tui.workers.direct.source import CodeFile, Function, Unit, indent_of, statements, tokens

_ANNOTATIONS = ("type", "type_annotation", ":", ",")
"""Ignored when parameters are compared, so the user's annotations stay if the model leaves them out."""


class Unusable(Exception):
    """The reply holds nothing that could be spliced in. The message says why, for the person."""


class NoCode(Unusable):
    pass


def splice(unit: Unit, reply: str) -> str:
    """The file's new text."""
    lines = _with_function(unit, reply) if isinstance(unit, Function) else _with_lines(unit, reply)
    return checked(unit.source, lines).text


def checked(old: CodeFile, lines: list[str]) -> CodeFile:
    """The file with these lines, unless they break its syntax."""
    new = CodeFile(old.path, "\n".join(lines) + "\n" * old.text.endswith("\n"))
    code = parse(new.path, new.text)
    if code and code.syntax_problem and (code.language.compiler or certain_problem(code)):
        raise Unusable("the code does not parse")
    return new


def _with_lines(unit: Unit, reply: str) -> list[str]:
    source = unit.source
    if "```" not in reply and not (re.search(r"[=:]", reply) and CodeFile(source.path, reply).parses):
        raise NoCode("the reply holds no code")
    new = max(code_blocks(reply), key=len).split("\n")
    if len(new) * 3 < len([line for line in unit.lines if line.strip()]):
        raise Unusable("the reply holds only a part of the code")
    if not unit.whole_file:  # Models move an excerpt to the margin.
        margin = min((indent_of(line) for line in unit.lines if line.strip()), key=len, default="")
        new = textwrap.indent(textwrap.dedent("\n".join(new)), margin).split("\n")
    lines = [*source.lines[: unit.start - 1], *new, *source.lines[unit.end :]]
    if not source.module:
        return lines
    if unit.whole_file and not source.editing.braces:
        lines = keep_docstrings(source, checked(source, lines))
    return keep_comments(unit, checked(source, lines))


def _with_function(old: Function, reply: str) -> list[str]:
    """Only the body is replaced, and the parameters if their names or defaults have changed."""
    source, new = old.source, _find_function(old, reply)
    if new.code_start >= new.body.end_byte:
        raise Unusable("the function has no body")
    head = source.between(0, old.code_start)
    ours, theirs = old.parameters, new.parameters
    if ours and theirs and [*tokens(ours, _ANNOTATIONS)] != [*tokens(theirs, _ANNOTATIONS)]:
        after = source.between(ours.end_byte, old.code_start)
        head = source.between(0, ours.start_byte) + text_of(theirs) + after
    text = head + _body_for(old, new) + source.between(old.definition.node.end_byte, None)
    return with_helpers(old, new, keep_comments(old, checked(source, text.removesuffix("\n").split("\n"))))


def _find_function(old: Function, reply: str) -> Function:
    """The reply's version of the function: under its own name, under another, or as a bare body."""
    path, editing, name, blocks = old.source.path, old.source.editing, old.own_name, code_blocks(reply)
    parsed = [
        code for block in blocks for around in editing.wrappers if (code := code_in(block, path, around))
    ]
    for source in reversed(parsed):
        if found := _named(source, name):
            return max(reversed(found), key=lambda function: function.name == old.name)
    known = {other.own_name for other in old.source.units} | old.names
    for other in (function for source in parsed for function in source.units):
        alias = other.own_name
        if alias not in known and not re.search("(?i)test|^main$", alias) and _arity(other) == _arity(old):
            renamed = re.sub(rf"(?<![\w.]){re.escape(alias)}(?= *[(=<])", name, other.source.text)
            if found := _named(CodeFile(path, renamed), name):
                return found[0]
    body = textwrap.dedent(blocks[0])
    defines = re.search(r"^(def|function|func|fn|pub fn) ", body, re.MULTILINE)
    if re.search(r"^\s*(return|yield)\b", body, re.MULTILINE) and not defines:
        whole = old.signature + (" {\n%s\n}" if editing.braces else "\n%s") % textwrap.indent(body, "    ")
        if found := [
            each for around in editing.wrappers for each in _named(CodeFile(path, around % whole), name)
        ]:
            return found[0]
    if defines or find_definition(reply, name) >= 0:
        raise Unusable(f"the reply holds no {name} that parses")
    raise NoCode("the reply holds no code")


def _named(source: CodeFile, name: str) -> list[Function]:
    return [function for function in source.units if function.own_name == name]


def _arity(function: Function) -> int:
    return len(statements(function.parameters)) if function.parameters else 1


def _body_for(old: Function, new: Function) -> str:
    """The code of `new`, indented as `old` is. Lines inside a string stay as they are."""
    margin, new_margin = indent_of(old.lines[0]), indent_of(new.lines[0])
    new_step = _indent_step(new) or "    "
    step = _indent_step(old) or new_step
    first, *rest = new.source.between(new.code_start, new.definition.node.end_byte).split("\n")
    if not old.source.editing.braces and first.strip() and not first.lstrip().startswith("#"):
        first = f"\n{margin}{step}{first.lstrip('; ')}"
    moved, in_string = [first], lines_in_strings(new)
    for number, line in enumerate(rest, new.end - len(rest) + 1):
        if number not in in_string and line.strip():
            width = max(0, len(indent_of(line).expandtabs(4)) - len(new_margin.expandtabs(4)))
            levels, spaces = divmod(width, len(new_step.expandtabs(4)))
            line = margin + step * levels + " " * spaces + line.strip()
        moved.append(line)
    return "\n".join(moved)


def _indent_step(function: Function) -> str:
    """The white space that its body has more than its first line. Empty if it is all on one line."""
    margin, inside = indent_of(function.lines[0]), statements(function.body)
    inner = indent_of(function.source.lines[first_line(inside[0]) - 1]) if inside else ""
    return inner[len(margin) :]
