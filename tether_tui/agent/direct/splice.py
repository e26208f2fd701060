"""Putting the code of a reply in the place of a suspect, and changing nothing else."""

import re
import textwrap

from tether_tui.agent.direct.comments import keep_comments, keep_docstrings, lines_in_strings
from tether_tui.agent.direct.helpers import with_helpers
from tether_tui.agent.direct.reply import code_blocks, code_in
from tether_tui.agent.direct.source import CodeFile, Function, Unit, indent_of, statements, tokens
from tether_tui.languages.code import first_line, parse, text_of

_ANNOTATIONS = ("type", ":", ",")
"""Ignored when parameters are compared, so the user's annotations stay if the model leaves them out."""


class Unusable(Exception):
    """The reply holds nothing that could be spliced in. The message says why, for the person."""


class NoCode(Unusable):
    pass


def splice(unit: Unit, reply: str) -> str:
    """The file's new text."""
    lines = _with_function(unit, reply) if isinstance(unit, Function) else _with_lines(unit, reply)
    return _checked(unit.source, lines).text


def _checked(old: CodeFile, lines: list[str]) -> CodeFile:
    new = CodeFile(old.path, "\n".join(lines) + "\n" * old.text.endswith("\n"))
    code = parse(new.path, new.text)
    if code and code.language.compiler and code.syntax_problem:
        raise Unusable("the code does not parse")
    return new


def _with_lines(unit: Unit, reply: str) -> list[str]:
    source = unit.source
    if "```" not in reply and not (re.search(r"[=:]", reply) and CodeFile(source.path, reply).module):
        raise NoCode("the reply holds no code")
    new = max(code_blocks(reply), key=len).split("\n")
    if len(new) * 3 < len([line for line in unit.lines if line.strip()]):
        raise Unusable("the reply holds only a part of the code")
    lines = [*source.lines[: unit.start - 1], *new, *source.lines[unit.end :]]
    if not (unit.whole_file and source.module):
        return lines
    return keep_comments(unit, _checked(source, keep_docstrings(source, _checked(source, lines))))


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
    return with_helpers(old, new, keep_comments(old, _checked(source, text.removesuffix("\n").split("\n"))))


def _find_function(old: Function, reply: str) -> Function:
    """The reply's version of the function: under its own name, under another, or as a bare body."""
    path, name, blocks = old.source.path, old.definition.name, code_blocks(reply)
    parsed = [code for block in blocks if (code := code_in(block, path))]
    for source in reversed(parsed):
        if found := _named(source, name):
            return max(reversed(found), key=lambda function: function.name == old.name)
    known = {other.definition.name for other in old.source.units}
    for other in (function for source in parsed for function in source.units):
        alias = other.definition.name
        if alias not in known and "test" not in alias and _arity(other) == _arity(old):
            renamed = re.sub(rf"(?<![\w.]){re.escape(alias)}(?= *\()", name, other.source.text)
            if found := _named(CodeFile(path, renamed), name):
                return found[0]
    body = textwrap.dedent(blocks[0])
    if re.search(r"^\s*(return|yield)\b", body, re.MULTILINE) and not re.search(r"^def ", body, re.MULTILINE):
        whole = f"{old.signature}\n{textwrap.indent(body, '    ')}"
        if found := _named(CodeFile(path, whole), name):
            return found[0]
    if "def " in reply:
        raise Unusable(f"the reply holds no {name} that parses")
    raise NoCode("the reply holds no code")


def _named(source: CodeFile, name: str) -> list[Function]:
    return [function for function in source.units if function.definition.name == name]


def _arity(function: Function) -> int:
    return len(statements(function.parameters)) if function.parameters else 1


def _body_for(old: Function, new: Function) -> str:
    """The code of `new`, indented as `old` is. Lines inside a string stay as they are."""
    (margin, step), (new_margin, new_step) = _indentation(old), _indentation(new)
    first, *rest = new.source.between(new.code_start, new.definition.node.end_byte).split("\n")
    if first.strip() and not first.lstrip().startswith("#"):
        first = f"\n{margin}{step}{first.lstrip('; ')}"
    moved, in_string = [first], lines_in_strings(new)
    for number, line in enumerate(rest, new.end - len(rest) + 1):
        if number not in in_string and line.strip():
            width = max(0, len(indent_of(line).expandtabs(4)) - len(new_margin.expandtabs(4)))
            levels, spaces = divmod(width, len(new_step.expandtabs(4)))
            line = margin + step * levels + " " * spaces + line.strip()
        moved.append(line)
    return "\n".join(moved)


def _indentation(function: Function) -> tuple[str, str]:
    """The white space before the function, and what one more level adds to it."""
    margin, inside = indent_of(function.lines[0]), statements(function.body)
    inner = indent_of(function.source.lines[first_line(inside[0]) - 1]) if inside else ""
    return margin, inner[len(margin) :] or "    "
