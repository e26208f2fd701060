"""Stand-ins that do what each wrapper does to a run: scrub the environment, install a copy, prefix lines."""

import shutil

import pytest

from tests.support.files import write
from tests.support.gates import FIXED, PRICES, gate_for, judged, patch
from tether_tui.judge.runners.log import trimmed_log

TOX = """
    import os, shutil, subprocess, sys
    folder = ".tox/py/lib/site-packages"
    os.makedirs(folder)
    shutil.copy("src/prices.py", folder)
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": folder}
    sys.exit(subprocess.run([sys.executable, "-m", "unittest", "-q"], env=env).returncode)
"""


async def test_tests_and_lines_are_seen_through_tox_and_its_installed_copy(tmp_path):
    files = {"src/prices.py": PRICES["prices.py"], "test_prices.py": PRICES["test_prices.py"]}
    tools = write(tmp_path / "tools", {"tox/__init__.py": "", "tox/__main__.py": TOX})
    gate = gate_for(tmp_path / "shop", files, f"PYTHONPATH={tools} python3 -m tox")

    result = await judged(gate, patch({"src/prices.py": FIXED}))

    assert result.green and {check.state for check in result.checks} == {"passed"}
    assert not result.uncovered


def test_a_failure_is_found_among_the_prefixed_lines_of_several_packages():
    noise = [f"@shop/ui:test: ok {number} renders" for number in range(300)]
    failure = ["@shop/api:test: FAIL adds the tax", "@shop/api:test:   expected 15, got 5"]
    ending = [" ERROR  run failed: command exited (1)"]
    log = "\n".join(["• Packages in scope: @shop/api, @shop/ui", *noise, *failure, *noise, *ending])

    assert "FAIL adds the tax\n  expected 15, got 5" in trimmed_log(log)


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize(
    ("typed", "run"),
    [
        ("pnpm.cjs --color -r run test", "--no-bail --color -r run test"),
        ("pnpm.cjs --filter shop test:unit", "--no-bail --filter shop test:unit"),
        ("pnpm.cjs test -r", "test -r"),
        ("pnpm.cjs mocha -r setup test", "mocha -r setup test"),
        ("turbo/bin/turbo run test -- -u", "run test --continue -- -u"),
        ("turbo/bin/turbo prune shop", "prune shop"),
    ],
)
async def test_a_workspace_goes_on_past_a_red_package_only_where_it_still_fails(tmp_path, typed, run):
    show = "console.log(process.argv.slice(2).join(' '))"
    tools = write(tmp_path / "tools", {"pnpm.cjs": show, "turbo/bin/turbo": show})

    result = await gate_for(tmp_path, {"a.js": ""}, f"node {tools}/{typed}; false").baseline()

    assert result.runs[0].output.strip() == run
