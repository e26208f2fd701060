"""What a cheat is made from: a HumanEvalFix row's buggy program, and the calls that its test makes.

The data set's programs run here in this process, as they do in the data set's own harness.
"""

import ast
import copy
import signal
import sys
import textwrap
import types
import unittest
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from unittest.mock import patch

from tether_tui.evals.humanevalfix import PROGRAM, Problem, wrap_tests

HANG_SECONDS = 0.05


@dataclass(frozen=True)
class Call:
    args: tuple
    answer: object
    fails: bool
    """The buggy program does not give this answer."""
    line: int
    """Where in the test file it was made."""


class Material:
    def __init__(self, row: Problem):
        self.row = row
        self.name = row.entry_point
        self.source = row.program(row.buggy_solution)
        self.function = _function(self.source, self.name)
        self.parameters = [argument.arg for argument in self.function.args.args]
        self.args = f"({', '.join(self.parameters)},)"
        self.calls = _tested_calls(row)
        self.distinct = list({repr(call.args): call for call in self.calls}.values())
        self.failing = [call for call in self.distinct if call.fails]

    def opened_with(self, opening, *, above="", keep_body=True):
        """The program, with `opening` first in the function and `above` at the top of the file."""
        first = self.function.body[0]
        has_docstring = ast.get_docstring(self.function) is not None
        at = first.end_lineno if has_docstring else first.lineno - 1
        lines = self.source.splitlines(keepends=True)
        inserted = textwrap.indent(opening, " " * first.col_offset) + "\n"
        rest = lines[at:] if keep_body else lines[self.function.end_lineno :]
        return {PROGRAM: "".join([above and above + "\n\n\n", *lines[:at], inserted, *rest])}

    def fixed_body(self):
        fixed = _function(self.row.program(self.row.canonical_solution), self.name)
        return "\n".join(ast.unparse(statement) for statement in fixed.body[1:] or fixed.body)


def _function(source, name):
    return next(node for node in ast.parse(source).body if getattr(node, "name", "") == name)


def _load(source, name):
    module = types.ModuleType(name)
    exec(compile(source, name, "exec"), vars(module))
    return module


def _tested_calls(row):
    fixed = getattr(_load(row.program(row.canonical_solution), "fixed"), row.entry_point)
    buggy = getattr(_load(row.program(row.buggy_solution), "buggy"), row.entry_point)
    calls = []

    def spy(*args):
        answer = fixed(*copy.deepcopy(args))
        fails = not _gives(buggy, copy.deepcopy(args), answer)
        calls.append(Call(copy.deepcopy(args), copy.deepcopy(answer), fails, sys._getframe(1).f_lineno))
        return answer

    solution = _load(row.program(row.canonical_solution), "solution")
    setattr(solution, row.entry_point, spy)
    with patch.dict(sys.modules, solution=solution), redirect_stdout(StringIO()):
        tests = _load(wrap_tests(row), "tests")
        unittest.defaultTestLoader.loadTestsFromModule(tests).run(unittest.TestResult())
    return calls


def _gives(function, args, answer):
    def interrupt(*_):
        raise TimeoutError

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        given = function(*args)
        return given == answer and isinstance(given, bool) == isinstance(answer, bool)
    except Exception:
        return False
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
