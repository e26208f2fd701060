"""Python."""

import ast
import sys
import warnings

from tether_tui.judge.languages.language import Editing, Language, SyntaxProblem


def _compile(text: str, found: SyntaxProblem | None) -> SyntaxProblem | None:
    """The grammar overlooks bad indentation, and Tether's Python refuses newer syntax, so both are asked."""
    tree = None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
            compile(tree, "<source>", "exec", dont_inherit=True)
    except SyntaxError as error:
        if found or tree or isinstance(error, IndentationError):
            return SyntaxProblem(error.lineno or 1, error.msg)
    except (ValueError, RecursionError, MemoryError):
        return SyntaxProblem(1, "it is nested too deeply, or holds a null byte")
    return None


PYTHON = Language(
    name="python",
    suffixes=(".py", ".pyi", ".pyw"),
    grammar="tree_sitter_python:language",
    line_comment="#",
    functions=("function_definition",),
    classes=("class_definition",),
    constants=("assignment",),
    strings=("string",),
    numbers=("integer", "float"),
    comments=("comment",),
    imports="""
        (import_statement name: [(dotted_name) @module (aliased_import name: (_) @module)])
        (import_from_statement module_name: (_) @module)
    """,
    editing=Editing(
        ("import_statement", "import_from_statement", "future_import_statement"),
        {name: f"import {name}" for name in sys.stdlib_module_names},
        braces=False,
    ),
    compiler=_compile,
)
