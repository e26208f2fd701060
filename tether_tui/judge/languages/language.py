"""The description of one language: its tree-sitter grammar, and what the grammar calls each kind of node."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class SyntaxProblem:
    line: int
    message: str


@dataclass(frozen=True)
class Editing:
    """What it takes to put a rewritten function back into its file."""

    preamble: tuple[str, ...]
    """The node types of the statements that open a file. A new import goes after the last of them."""
    standard_imports: Mapping[str, str] = field(default_factory=dict)
    """For each well-known module, the line that imports it."""
    braces: bool = True
    """False if indentation marks the blocks. Such a function can begin with a docstring."""
    wrappers: tuple[str, ...] = ("%s",)
    """What a function may need around it in order to parse. A model often writes a method with no class."""
    copies_imports: bool = True
    """False if a reply's own imports cannot be added, because an unused or repeated one is an error."""


@dataclass(frozen=True, eq=False)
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
    editing: Editing | None = None
    """Without it, the direct strategy rewrites only runs of lines."""
    compiler: Callable[[str, SyntaxProblem | None], SyntaxProblem | None] | None = None
    """A second opinion on the syntax. It gets the text and the grammar's finding, and has the last word."""
