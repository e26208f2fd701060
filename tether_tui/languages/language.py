"""The description of one language: its tree-sitter grammar, and what the grammar calls each kind of node."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class SyntaxProblem:
    line: int
    message: str


@dataclass(frozen=True)
class Language:
    """Each tuple of node types lists the types of one kind, by their names in the grammar."""

    name: str
    """Also the word that follows the opening fence of a Markdown code block."""
    suffixes: tuple[str, ...]
    grammar: str
    """`module:function`, imported on first use."""
    line_comment: str
    functions: tuple[str, ...]
    classes: tuple[str, ...]
    constants: tuple[str, ...]
    strings: tuple[str, ...]
    numbers: tuple[str, ...]
    comments: tuple[str, ...]
    imports: str
    """A tree-sitter query that captures the name of each imported module as `@module`."""
    compiler: Callable[[str, SyntaxProblem | None], SyntaxProblem | None] | None = None
    """A second opinion on the syntax. It gets the text and the grammar's finding, and has the last word."""
