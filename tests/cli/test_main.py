import subprocess
import sys

import pytest

from tether_tui.cli.main import SUMMARIES

PROBE = """
import sys
from tether_tui.cli.main import cli
for args in {}:
    cli.main([*args, "--help"], standalone_mode=False)
print("heavy:", sorted({{"textual", "openai", "pygments", "httpx2"}} & set(sys.modules)))
"""


@pytest.mark.parametrize("commands", [[[]], [[name] for name in SUMMARIES]], ids=["tether", "every command"])
def test_help_imports_nothing_heavy(commands):
    done = subprocess.run([sys.executable, "-c", PROBE.format(commands)], capture_output=True, text=True)

    assert done.stdout.count("Usage:") == len(commands), done.stderr
    assert done.stdout.endswith("heavy: []\n")
