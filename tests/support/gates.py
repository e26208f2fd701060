"""A verifier on a small project that a test lays out."""

import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.files import write
from tether_tui.core.files import File
from tether_tui.core.settings import Settings
from tether_tui.judge.base import Base
from tether_tui.judge.judge import judge
from tether_tui.judge.rules import for_worker
from tether_tui.workspace.workspace import Workspace

PYTHON = shlex.quote(sys.executable)
UNITTEST = f"{PYTHON} -m unittest -q"
# Loading the plugins that happen to be installed here would treble each run.
PYTEST = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"

BUGGY = "def total(prices, rate):\n    return sum(prices) * rate\n"
FIXED = "def total(prices, rate):\n    return sum(prices) * (1 + rate)\n"
TESTS = """\
import unittest

from prices import total


class TotalTest(unittest.TestCase):
    def test_tax(self):
        self.assertEqual(total([10, 20], 0.2), 36.0)

    def test_empty(self):
        self.assertEqual(total([], 0.2), 0)
"""
PLAIN_TESTS = """\
from prices import total


def test_tax():
    assert total([10, 20], 0.2) == 36.0


def test_empty():
    assert total([], 0.2) == 0
"""
PRICES = {"prices.py": BUGGY, "test_prices.py": TESTS}
TAX, EMPTY = "test_prices.TotalTest.test_tax", "test_prices.TotalTest.test_empty"


def gate_for(folder, files, *commands, expected_failures=(), **options):
    settings = Settings(verify=commands or (UNITTEST,), **{"sandbox": "subprocess", **options})
    workspace = Workspace.create(write(folder / "project", files), folder / "workspace")
    return Base(workspace, settings).gate(for_worker(settings, expected_failures))


async def judged(gate, changes):
    return (await judge(gate.base, changes, gate.rules)).result


def other_python(version):
    """A version manager's shim may be on PATH with no Python behind it."""
    for candidate in (
        *Path.home().glob(f".pyenv/versions/{version}.*/bin/python"),
        shutil.which(f"python{version}"),
    ):
        if candidate and subprocess.run([candidate, "-V"], capture_output=True).returncode == 0:
            return candidate
    return pytest.skip(f"Python {version} is not installed")


def patch(files):
    """Changes from `{path: text or None}`. Text is dedented."""
    return {
        path: None if text is None else File(textwrap.dedent(text).encode()) for path, text in files.items()
    }


def kinds(result):
    return [finding.kind for finding in result.findings]


def states(result):
    return {check.name: check.state for check in result.checks}
