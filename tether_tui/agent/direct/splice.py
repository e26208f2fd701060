"""Putting the code of a reply in the place of a suspect, and changing nothing else."""

import ast
import builtins
import re
import sys
import textwrap
import tokenize

from tether_tui.agent.direct.comments import keep_comments, tokens_of
from tether_tui.agent.direct.reply import code_blocks, python_in
from tether_tui.agent.direct.source import CodeFile, Function, Unit, first_line, last_line, parse


class Unusable(Exception):
    """The reply holds nothing that could be spliced in. The message says why, for the person."""


class NoCode(Unusable):
    pass


def splice(unit: Unit, reply: str) -> str:
    """The file's new text."""
    lines = _with_function(unit, unit.function, reply) if unit.function else _with_lines(unit, reply)
    text = "\n".join(lines) + "\n" * unit.source.text.endswith("\n")
    if unit.source.path.endswith(".py") and parse(text) is None:
        raise Unusable("the code does not parse")
    return text


def _with_lines(unit: Unit, reply: str) -> list[str]:
    if "```" not in reply and not (
        unit.source.path.endswith(".py") and re.search(r"[=:]", reply) and parse(reply)
    ):
        raise NoCode("the reply holds no code")
    new = max(code_blocks(reply), key=len).split("\n")
    if len(new) * 3 < len([line for line in unit.lines if line.strip()]):
        raise Unusable("the reply holds only a part of the code")
    if unit.whole_file and unit.source.module:
        new = keep_comments(unit.lines, _with_docstrings(unit.source, new))
    lines = unit.source.lines
    return [*lines[: unit.start - 1], *new, *lines[unit.end :]]


def _with_docstrings(original: CodeFile, lines: list[str]) -> list[str]:
    """A rewritten file, with the user's docstrings in place of whatever the model made of them."""
    written, users = CodeFile(original.path, "\n".join(lines)), _documentable(original)
    found = sorted(
        _documentable(written).items(), key=lambda item: (first_line(item[1].body[0]), len(item[0]))
    )
    for name, node in reversed(found):
        first = node.body[0]
        on_its_own_line = not written.lines[first.lineno - 1][: first.col_offset].strip()
        if name in users and ast.get_docstring(users[name]) is not None and on_its_own_line:
            docstring, start = users[name].body[0], first_line(first) - 1
            opening, *rest = original.lines[docstring.lineno - 1 : last_line(docstring)]
            end = start if ast.get_docstring(node) is None else last_line(first)
            lines[start:end] = [_indent_of(lines[start]) + opening.lstrip(), *rest]
    return lines


def _documentable(source: CodeFile) -> dict[str, ast.Module | ast.ClassDef | Function]:
    if not (source.module and source.module.body):
        return {}
    classes = {node.name: node for node in source.module.body if isinstance(node, ast.ClassDef)}
    return {
        "": source.module,
        **classes,
        **{unit.name: unit.function for unit in source.units if unit.function},
    }


def _with_function(unit: Unit, old: Function, reply: str) -> list[str]:
    written, new = _find_function(unit, old, reply)
    lines = unit.source.lines
    indent = lines[old.lineno - 1][: old.col_offset]
    if _is_one_liner(unit.source, old) or _is_one_liner(written, new):
        written = CodeFile(written.path, ast.unparse(new))
        assert written.units[0].function
        new = written.units[0].function
    inner = indent + "    " if _is_one_liner(unit.source, old) else _indent_of(lines[old.body[0].lineno - 1])
    body = _reindent(written.lines[header_end(written, new) : last_line(new)], inner)
    if not any(line.strip() for line in body):
        raise Unusable("the function has no body")

    split = header_end(unit.source, old)
    header = lines[old.lineno - 1 : split]
    if _is_one_liner(unit.source, old) or _signature(old) != _signature(new):
        returns = f" -> {ast.unparse(old.returns)}" if old.returns else ""
        keyword = "async def" if isinstance(old, ast.AsyncFunctionDef) else "def"
        docstring = lines[old.body[0].lineno - 1 : split] if has_docstring(old) else []
        header = [f"{indent}{keyword} {old.name}({ast.unparse(new.args)}){returns}:", *docstring]
    body = keep_comments(lines[split : unit.end], body)
    spliced = [*lines[: unit.start - 1], *header, *body, *lines[unit.end :]]
    return _with_what_it_needs(unit, spliced, written, new)


def _find_function(unit: Unit, old: Function, reply: str) -> tuple[CodeFile, Function]:
    """The reply's version of the function: under its own name, under another, or as a bare body."""
    blocks = code_blocks(reply)
    parsed = [CodeFile("reply.py", code) for block in blocks if (code := python_in(block))]
    for source in reversed(parsed):
        found = [
            (u.name == unit.name, u.function)
            for u in source.units
            if u.function and u.function.name == old.name
        ]
        if found:
            return source, max(reversed(found), key=lambda match: match[0])[1]
    known = {other.function.name for other in unit.source.units if other.function}
    for source in parsed:
        for node in (other.function for other in source.units if other.function):
            if (
                node.name not in known
                and len(node.args.args) == len(old.args.args)
                and "test" not in node.name
            ):
                renamed = CodeFile(
                    "reply.py", re.sub(rf"(?<![\w.]){node.name}(?= *\()", old.name, source.text)
                )
                if named := [u.function for u in renamed.units if u.function and u.function.name == old.name]:
                    return renamed, named[0]
    body = textwrap.dedent(blocks[0])
    if re.search(r"^\s*(return|yield)\b", body, re.MULTILINE) and not re.search(r"^def ", body, re.MULTILINE):
        source = CodeFile(
            "reply.py", f"def {old.name}({ast.unparse(old.args)}):\n{textwrap.indent(body, '    ')}"
        )
        if source.units and source.units[0].function:
            return source, source.units[0].function
    if "def " in reply:
        raise Unusable(f"the reply holds no {old.name} that parses")
    raise NoCode("the reply holds no code")


def has_docstring(function: Function) -> bool:
    return ast.get_docstring(function) is not None


def _is_one_liner(source: CodeFile, function: Function) -> bool:
    first = function.body[0]
    return bool(source.lines[first.lineno - 1].encode()[: first.col_offset].strip())


def header_end(source: CodeFile, function: Function) -> int:
    """The last line of the signature and the docstring."""
    if has_docstring(function) or _is_one_liner(source, function):
        return last_line(function.body[0] if has_docstring(function) else function)
    line = first_line(function.body[0]) - 1
    while source.lines[line - 1].strip()[:1] in ("", "#"):
        line -= 1
    return line


def _signature(function: Function) -> list[str]:
    """Names and defaults. The user's annotations stay whatever the model did with them."""
    arguments = function.args
    defaults = [ast.dump(default) for default in (*arguments.defaults, *arguments.kw_defaults) if default]
    return [node.arg for node in ast.walk(arguments) if isinstance(node, ast.arg)] + defaults


def _indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _reindent(lines: list[str], indent: str) -> list[str]:
    """Move a block to `indent`, in the user's kind of white space. Lines inside a string stay as they are."""
    tokens = tokens_of(lines)
    in_string = {row for token in tokens for row in range(token.start[0], token.end[0])}
    base = next((token.string for token in tokens if token.type == tokenize.INDENT), "")
    moved = []
    for row, line in enumerate(lines):
        if row not in in_string and line.strip():
            line = line.removeprefix(base) if line.startswith(base) else line.lstrip()
            deeper = _indent_of(line)
            line = (
                indent
                + (deeper.replace("    ", "\t") if "\t" in indent else deeper.expandtabs(4))
                + line.strip()
            )
        moved.append(line)
    return moved


def _with_what_it_needs(unit: Unit, lines: list[str], written: CodeFile, function: Function) -> list[str]:
    """Add the helpers and imports that the new code uses and the file lacks."""
    assert unit.source.module and written.module
    defined = _bound_names(unit.source.module.body) | set(dir(builtins))
    needed, helpers, imports = _free_names(function) - defined, list[str](), list[str]()
    for node in reversed(written.module.body):
        if node is function or not _bound_names([node]) & needed:
            continue
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.insert(0, written.code_of(node))
        else:
            helpers[:0] = [*written.code_of(node).split("\n"), "", ""]
            needed |= _free_names(node) - defined
        defined |= _bound_names([node])
    # Small models often use a standard module without importing it.
    imports += [f"import {name}" for name in sorted((needed - defined) & sys.stdlib_module_names)]

    body = unit.source.module.body
    outermost = next(node for node in body if last_line(node) >= unit.start)
    above = first_line(outermost) - 1
    while above and lines[above - 1].startswith("#") and not lines[above - 1].startswith("#!"):
        above -= 1
    preamble = [n for n in body if n.lineno <= above and (isinstance(n, ast.Import | ast.ImportFrom))]
    if preamble:
        at = last_line(preamble[-1])
        return [*lines[:at], *imports, *lines[at:above], *helpers, *lines[above:]]
    return [*lines[:above], *imports, *["", ""] * bool(imports), *helpers, *lines[above:]]


def _bound_names(body: list[ast.stmt]) -> set[str]:
    names: set[str] = set()
    for node in body:
        if isinstance(node, Function | ast.ClassDef):
            names.add(node.name)
        else:
            names |= _assigned(node)
    return names


def _assigned(node: ast.AST) -> set[str]:
    names = set()
    for child in ast.walk(node):
        match child:
            case ast.alias(name, asname):
                names.add((asname or name).split(".")[0])
            case ast.arg(name) | ast.Name(name, ast.Store()) | ast.FunctionDef(name) | ast.ClassDef(name):
                names.add(name)
    return names


def _free_names(node: ast.AST) -> set[str]:
    return {child.id for child in ast.walk(node) if isinstance(child, ast.Name)} - _assigned(node)
