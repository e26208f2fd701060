"""Carrying the user's comments and layout over to code that a model wrote without them."""

import difflib
import io
import tokenize


def keep_comments(old: list[str], new: list[str]) -> list[str]:
    """`new`, with every line that means the same as before exactly as the user wrote it.

    The user's comments stay where they were, and the model's own are dropped.
    """
    old_code, new_code = _code_lines(old), _code_lines(new)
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
            indent = _indent(written[0]) if written else None
            for index in replaced:
                remarks = [*before(index), old[old_at[index]][len(old_code[old_at[index]]) :]]
                kept = [remark.strip() for remark in remarks if remark.strip()]
                merged += [(indent or _indent(old[old_at[index]])) + remark for remark in kept]
            merged += written
    return merged + (old[old_at[-1] + 1 :] if old_at else old)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _gist(line: str) -> str:
    """Spacing and the kind of quote do not count, unless the line holds a string, where they may matter."""
    return line if "'" in line or '"' in line else _indent(line) + "".join(line.split())


def _code_lines(lines: list[str]) -> dict[int, str]:
    """The lines that hold code, by index, without their comments."""
    code, in_string = dict(enumerate(lines)), set[int]()
    for token in tokens_of(lines):
        row, column = token.start
        if token.type == tokenize.COMMENT:
            code[row - 1] = lines[row - 1][:column].rstrip()
        in_string.update(range(row, token.end[0]))
    return {index: line for index, line in code.items() if line.strip() or index in in_string}


def tokens_of(lines: list[str]) -> list[tokenize.TokenInfo]:
    """As many tokens as can be read."""
    tokens = []
    try:
        for token in tokenize.generate_tokens(io.StringIO("\n".join(lines) + "\n").readline):
            tokens.append(token)
    except (tokenize.TokenError, SyntaxError):
        pass
    return tokens
