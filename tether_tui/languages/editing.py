"""What it takes, in each language, to put a rewritten function back into its file."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Editing:
    preamble: tuple[str, ...]
    """The node types of the statements that open a file. A new import goes after the last of them."""
    standard_imports: Mapping[str, str] = field(default_factory=dict)
    """For each well-known module, the line that imports it."""
    braces: bool = True
    """False if indentation marks the blocks. Such a function can begin with a docstring."""


EDITING = {
    "python": Editing(
        ("import_statement", "import_from_statement", "future_import_statement"),
        {name: f"import {name}" for name in sys.stdlib_module_names},
        braces=False,
    ),
}
"""By the name of the language."""
