import subprocess
import sys

import pytest

from tests.support.cli import tether
from tests.support.sessions import fixed, save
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


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("re", ["resume", "read", "replay"]), ("fork k", ["k3v9x2"]), ("run --max", ["--max-steps"])],
)
def test_a_shell_completes_commands_ids_and_options(typed, offered):
    save(fixed("k3v9x2"))
    save(fixed("m7p2qa"))
    words = {"COMP_WORDS": f"tether {typed}", "COMP_CWORD": str(len(typed.split()))}
    done = tether(env={"_TETHER_COMPLETE": "bash_complete", **words})

    assert done.stdout.split() == [f"plain,{word}" for word in offered]
