"""Tests that need an ignored file are a broken environment, and the flag that it names mends that."""

import pytest

from tests.judge.test_environment import remedy_for, with_set_up
from tests.support.gates import UNITTEST, gate_for

IGNORED = {".gitignore": "secrets.json\nlocal_settings.py\ndata/", "secrets.json": "{}"}
IGNORED |= {"local_settings.py": "HOST = 'mine'", "data/sets/a.csv": "1"}


@pytest.mark.parametrize("sandbox", ["bwrap", "subprocess"])
@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("open('secrets.json').close()", "secrets.json"),
        ("import local_settings", "local_settings.py"),
        ("open('data/sets/a.csv').close()", "data"),
    ],
)
async def test_the_private_path_is_named(tmp_path, sandbox, code, name):
    access = await remedy_for(tmp_path, with_set_up(code) | IGNORED, sandbox=sandbox)
    assert [path.rpartition("/")[2] for path in access.allow_path] == [name]


async def test_a_file_that_the_user_lacks_too_is_a_real_failure(tmp_path):
    gate = gate_for(tmp_path, with_set_up("open('data/other.csv')") | IGNORED, UNITTEST)
    assert (await gate.baseline()).status == "red"
