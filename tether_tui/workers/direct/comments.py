"""Carrying the user's comments and layout over to code that a model wrote without them."""

import difflib

from tree_sitter import Node

from tether_tui.judge.languages.code import first_line, last_line, text_of, walk
from tether_tui.workers.direct.source import CodeFile, Unit, docstring_in, indent_of, statements


def keep_comments(unit: Unit, rewritten: CodeFile) -> list[str]:
    """The lines of `rewritten`, in which only `unit` has changed.

    A line that means the same as before is exactly as the user wrote it. The user's comments stay where
    they were, and the model's own are dropped.
    """
    lines, old = unit.source.lines, unit.lines
    new = Unit(rewritten, unit.start, unit.end + len(rewritten.lines) - len(lines))
    old_code, new_code = _code_lines(unit), _code_lines(new)
    old_at, new_at = list(old_code), list(new_code)
    matcher = difflib.SequenceMatcher(
        None, [*map(_gist, old_code.values())], [*map(_gist, new_code.values())], False
    )

    def before(index: int) -> list[str]:
        """The comments and blank lines above the user's `index`th line of code."""
        return old[old_at[index - 1] + 1 if index else 0 : old_at[index]]

    merged: list[str] = []
    for tag, old_from, old_to, new_from, new_to in matcher.get_opcodes():
        replaced = range(old_from, old_to)
        written = [new_code[line] for line in new_at[new_from:new_to]]
        if tag == "equal":
            merged += [line for index in replaced for line in (*before(index), old[old_at[index]])]
        elif len(replaced) == len(written):
            for index, line in zip(replaced, written, strict=True):
                remark = old[old_at[index]][len(old_code[old_at[index]]) :]
                merged += [*before(index), line + (remark if remark.strip() else "")]
        else:
            indent = indent_of(written[0]) if written else None
            for index in replaced:
                remarks = [*before(index), old[old_at[index]][len(old_code[old_at[index]]) :]]
                kept = [remark.strip() for remark in remarks if remark.strip()]
                merged += [(indent or indent_of(old[old_at[index]])) + remark for remark in kept]
            merged += written
    return [*lines[: unit.start - 1], *merged, *lines[unit.start + max(old_at, default=-1) :]]


def keep_docstrings(original: CodeFile, rewritten: CodeFile) -> list[str]:
    """The lines of `rewritten`, with the user's docstrings in place of whatever the model made of them."""
    lines, users = list(rewritten.lines), _bodies(original)
    for name, body in reversed(_bodies(rewritten).items()):
        first, docstring = statements(body)[0], users.get(name) and docstring_in(users[name])
        start = first_line(first) - 1
        if docstring and len(indent_of(rewritten.lines[start])) == first.start_point[1]:
            opening, *rest = original.lines[first_line(docstring) - 1 : last_line(docstring)]
            end = last_line(first) if docstring_in(body) else start
            lines[start:end] = [indent_of(rewritten.lines[start]) + opening.lstrip(), *rest]
    return lines


def _bodies(source: CodeFile) -> dict[str, Node]:
    """Each block that can begin with a docstring, in the order of the text."""
    assert source.module
    found = {each.full_name: each.node.child_by_field_name("body") for each in source.module.definitions}
    return {
        name: body for name, body in ({"": source.module.root} | found).items() if body and statements(body)
    }


def _gist(line: str) -> str:
    """Spacing does not count, unless the line holds a string, where it may matter."""
    return line if "'" in line or '"' in line else indent_of(line) + "".join(line.split())


def _code_lines(unit: Unit) -> dict[int, str]:
    """The lines that hold code, by their index in the unit, without their comments."""
    code, in_string = dict(enumerate(unit.lines)), lines_in_strings(unit)
    for node in _nodes_of(unit):
        index = first_line(node) - unit.start
        *above, last = text_of(node).rstrip().split("\n") if node.is_extra else [""]
        # A comment with code after it on its line counts as a part of that code.
        if last and index in code and code.get(index + len(above), "").rstrip().endswith(last):
            code[index] = code[index].encode()[: node.start_point[1]].decode().rstrip()
            code |= dict.fromkeys(range(index + 1, index + len(above) + 1), "")
    return {index: line for index, line in code.items() if line.strip() or index + unit.start in in_string}


def lines_in_strings(unit: Unit) -> set[int]:
    """The numbers of the lines that begin inside a string."""
    strings = (node for node in _nodes_of(unit) if "string" in node.type)
    return {number for node in strings for number in range(first_line(node) + 1, last_line(node) + 1)}


def _nodes_of(unit: Unit) -> list[Node]:
    top = unit.source.module.root.children if unit.source.module else ()
    near = (node for node in top if first_line(node) <= unit.end and last_line(node) >= unit.start)
    return [inner for node in near for inner in walk(node)]
