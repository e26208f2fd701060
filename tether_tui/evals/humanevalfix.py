"""HumanEvalFix (OctoPack, Muennighoff et al.; MIT): each row of its file becomes a task folder."""

import ast
import hashlib
import json
import urllib.request
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import msgspec

from tether_tui.config.files import plain_keys, read_text, write_atomically
from tether_tui.config.folders import private_folder
from tether_tui.core.errors import TetherError
from tether_tui.evals.task import Task, load_task

URL = (
    "https://raw.githubusercontent.com/bigcode-project/octopack/e17a8f6470264286bc6a52eb8263582083bf3bf6"
    "/evaluation/create/humaneval-x/data/python/data/humanevalpack.jsonl"
)
SHA256 = "b1376d72be4bd016a62ad043d9de3846edb8d63edf1222da802a31330c14c3a7"
REPORTING_ROWS = (163, 28, 6, 70, 62, 57, 35, 26, 139, 22, 151, 108, 8, 7, 23, 55, 59, 129, 154, 143)
"""The subset on which figures are reported. Tuning belongs on the other rows."""

PROGRAM = "solution.py"
TESTS = "test_solution.py"
GATE_TIMEOUT = 5
"""Several bugs loop for ever, as do many wrong fixes, and every correct program is far quicker than this."""
_DOWNLOAD_TIMEOUT = 30
_DOWNLOAD_LIMIT = 16 << 20


class Problem(msgspec.Struct, frozen=True):
    task_id: str
    entry_point: str
    declaration: str
    buggy_solution: str
    canonical_solution: str
    test: str
    prompt: str = ""
    """The declaration with its docstring."""

    def program(self, body: str, *, docstrings: bool = True) -> str:
        head = self.prompt if docstrings and self.prompt else self.declaration
        return (head + body).strip("\n") + "\n"


def fetch(url: str = URL, sha256: str = SHA256) -> Path:
    """The public file, downloaded the first time that it is needed."""
    path = private_folder("downloads") / "humanevalfix-python.jsonl"
    if path.exists() and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
        return path
    remedy = f"Try again, or save {url} yourself and give it as `--suite FILE.jsonl`."
    try:
        with urllib.request.urlopen(url, timeout=_DOWNLOAD_TIMEOUT) as response:
            data = response.read(_DOWNLOAD_LIMIT)
    except (OSError, HTTPException) as error:
        raise TetherError(
            f"Cannot download HumanEvalFix: {getattr(error, 'reason', error)}.", remedy
        ) from error
    if hashlib.sha256(data).hexdigest() != sha256:
        raise TetherError("The HumanEvalFix download does not match its checksum.", remedy)
    write_atomically(path, data)
    return path


def read_lines(path: Path) -> list[Problem | TetherError]:
    """Each row of the file, or what is wrong with it. Blank lines are not rows."""
    text = read_text(path)
    with suppress(ValueError):
        if text.lstrip().startswith("["):  # Saved as one JSON array.
            items = enumerate(json.loads(text), 1)
            return [_parse(json.dumps(item), f"Item {number} of {path}") for number, item in items]
    # Not splitlines(), which would also split at the U+2028 that JSON allows inside a string.
    lines = enumerate(text.split("\n"), 1)
    return [_parse(line, f"Line {number} of {path}") for number, line in lines if line.strip()]


def read_rows(path: Path) -> list[Problem]:
    """Each row of a file that must be sound throughout."""
    rows = []
    for row in read_lines(path):
        if isinstance(row, TetherError):
            raise row
        rows.append(row)
    return rows


def write_task(row: Problem, folder: Path, *, docstrings: bool = True) -> Task:
    """Lay `row` out as a task: the bug in `repo/solution.py`, and the reference fix in `fix/`."""
    description = {
        "task_id": row.task_id,
        "test_command": ["-m", "unittest", "-q"],
        "expected_failures": [f"test_{row.entry_point}"],
        "prompt": f"The function {row.entry_point} in {PROGRAM} has a bug, so its test fails. Fix it.",
        "gate_timeout": GATE_TIMEOUT,
    }
    files = {
        f"repo/{PROGRAM}": row.program(row.buggy_solution, docstrings=docstrings),
        f"repo/{TESTS}": wrap_tests(row),
        f"fix/{PROGRAM}": row.program(row.canonical_solution, docstrings=docstrings),
        "task.json": json.dumps(description, indent=2) + "\n",
    }
    for name, text in files.items():
        path, data = folder / name, text.encode("utf-8", "replace")
        # Another eval may be copying this very folder.
        if not path.exists() or path.read_bytes() != data:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, data)
    return load_task(folder)


def wrap_tests(row: Problem) -> str:
    """The row's `check()` as a unittest method, with one line for each assertion."""
    try:
        module, program = ast.parse(row.test), ast.parse(row.program(row.canonical_solution))
    except (SyntaxError, ValueError) as error:
        raise TetherError(f"{row.task_id} is not valid Python: {error}.", "Correct that row.") from error
    check = next((n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == "check"), None)
    if check is None:
        raise TetherError(f"The test of {row.task_id} defines no check().", "Correct that row.")

    defined = {node.name for node in program.body if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    if row.entry_point not in defined:
        raise TetherError(
            f"{row.task_id} does not define its entry_point, {row.entry_point}.", "Correct that row."
        )

    helpers = defined & {node.id for node in ast.walk(module) if isinstance(node, ast.Name)}
    opening = [f"{arg.arg} = {row.entry_point}" for arg in check.args.args if arg.arg != row.entry_point]
    if _imports_random(module):
        # Otherwise the same code could be red on one run and green on the next.
        opening.append("seed(0)")

    suite = ast.parse(f"class SolutionTest(unittest.TestCase):\n def test_{row.entry_point}(self): pass")
    method = next(node for node in ast.walk(suite) if isinstance(node, ast.FunctionDef))
    method.body = [*ast.parse("\n".join(opening)).body, *check.body]
    head = [
        "import unittest",
        *(["from random import seed"] if _imports_random(module) else []),
        "",
        f"from {Path(PROGRAM).stem} import {', '.join(sorted(helpers | {row.entry_point}))}",
        *(ast.unparse(node) for node in module.body if node is not check and not _calls_check(node)),
    ]
    return "\n".join(head) + "\n\n\n" + ast.unparse(suite) + "\n"


def _imports_random(module: ast.Module) -> bool:
    return any(
        (isinstance(node, ast.alias) and node.name == "random")
        or (isinstance(node, ast.ImportFrom) and node.module == "random")
        for node in ast.walk(module)
    )


def _calls_check(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and ast.unparse(node).startswith("check(")


def _parse(line: str, where: str) -> Problem | TetherError:
    remedy = "Each line must be one row of HumanEvalFix, as a JSON object."
    try:
        document = json.loads(line.lstrip("\ufeff"))
        fields = plain_keys(document) if isinstance(document, dict) else document
        row = msgspec.convert(fields, Problem)
    except json.JSONDecodeError as error:
        return TetherError(f"{where} is not valid JSON: {error.msg}.", remedy)
    except msgspec.ValidationError as error:
        return TetherError(f"{where} is not a task: {error}.", remedy)
    entry_point = row.entry_point.strip()
    if not entry_point.isidentifier():
        return TetherError(f"{where} has an entry_point that is not a name.", remedy)
    return msgspec.structs.replace(row, task_id=row.task_id.strip(), entry_point=entry_point)
