"""A gate that installs as it runs, or that reads through a link, is broken by the sandbox and not red."""

import sys

import pytest

from tests.judge.test_environment import remedy_for, with_set_up
from tests.support import registries
from tests.support.files import write
from tests.support.gates import PRICES, UNITTEST, gate_for


@pytest.mark.parametrize("sandbox", ["bwrap", "subprocess"])
async def test_a_link_to_data_outside_the_project_is_named(tmp_path, sandbox):
    write(tmp_path, {"sets/rates.txt": "0.2", "other/unused.txt": "", "project/README": ""})
    (tmp_path / "project/data").symlink_to("../sets")
    (tmp_path / "project/unused").symlink_to("../other")
    files = with_set_up("assert glob.glob('data/*.txt')", "import glob")

    access = await remedy_for(tmp_path, files, sandbox=sandbox)

    assert access.allow_path == (str(tmp_path / "sets"),)


async def test_a_link_that_no_failure_names_leaves_the_gate_red(tmp_path):
    write(tmp_path, {"sets/rates.txt": "0.2", "project/README": ""})
    (tmp_path / "project/data").symlink_to("../sets")

    assert (await gate_for(tmp_path, PRICES, sandbox="bwrap").baseline()).status == "red"


@pytest.mark.slow
async def test_a_gate_that_installs_as_it_runs_asks_for_the_network(tmp_path):
    registries.wheel(tmp_path / "wheels", "taxes", "")
    with registries.served(tmp_path / "wheels") as address:
        install = f"{sys.executable} -m pip install -q --no-index -f {address} --target /tmp/libraries taxes"
        offline = await gate_for(tmp_path, PRICES, f"{install} && {UNITTEST}", sandbox="bwrap").baseline()
        online = gate_for(tmp_path, PRICES, f"{install} && {UNITTEST}", sandbox="bwrap", network=True)

        assert (offline.status, offline.access.flags) == ("broken", "--network")
        assert (await online.baseline()).status == "red"
