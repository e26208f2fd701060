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
    wrappers: tuple[str, ...] = ("%s",)
    """What a function may need around it in order to parse. A model often writes a method with no class."""
    try_line: str = ""
    """The line that opens a block whose errors are caught, if the language has such blocks."""
    copies_imports: bool = True
    """False if a reply's own imports cannot be added, because an unused or repeated one is an error."""


_GO_PACKAGES = (
    "bufio bytes cmp context encoding/json errors fmt io maps math math/big math/bits net/url os "
    "path/filepath reflect regexp slices sort strconv strings sync time unicode unicode/utf8"
)
_JAVASCRIPT = Editing(
    ("import_statement",), wrappers=("%s", "class _ {\n%s\n}", "_ = {\n%s\n}"), try_line="try {"
)

EDITING = {
    "python": Editing(
        ("import_statement", "import_from_statement", "future_import_statement"),
        {name: f"import {name}" for name in sys.stdlib_module_names},
        braces=False,
        try_line="try:",
    ),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _JAVASCRIPT),
    "go": Editing(
        ("package_clause", "import_declaration"),
        {path.rpartition("/")[2]: f'import "{path}"' for path in _GO_PACKAGES.split()},
        copies_imports=False,
    ),
    "rust": Editing(("use_declaration",)),
}
"""By the name of the language. In a language that is not here, only runs of lines are rewritten."""
