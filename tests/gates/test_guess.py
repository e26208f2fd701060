import pytest

from tests.support.files import write
from tests.support.gates import PLAIN_TESTS, PRICES, TESTS
from tether_tui.gates.runners.guess import guess_gate


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (PRICES, "python3 -m unittest -q"),
        ({"tests/test_a.py": TESTS}, "python3 -m unittest discover -q -s tests"),
        ({"tests/test_a.py": TESTS, "tests/__init__.py": ""}, "python3 -m unittest -q"),
        ({"tests/test_a.py": PLAIN_TESTS}, "python3 -m pytest -q"),
        (PRICES | {"pyproject.toml": "[tool.pytest]"}, "python3 -m pytest -q"),
        ({"manage.py": "", "shop/tests.py": TESTS}, "python3 manage.py test"),
        ({"package.json": '\ufeff{"scripts": {"test": "jest"}}'}, "npm test"),
        ({"package.json": "[]", "a.test.mjs": ""}, "node --test"),
        ({"Cargo.toml": ""}, "cargo test"),
        ({"Makefile": "check: all\n"}, "make check"),
        ({"README.md": ""}, None),
    ],
)
def test_the_projects_test_command_is_guessed(tmp_path, files, command):
    assert guess_gate(write(tmp_path, files)) == command


def test_the_projects_own_environment_is_preferred(tmp_path):
    write(tmp_path, PRICES | {".venv/bin/python": ""})
    (tmp_path / ".venv/bin/python").chmod(0o755)
    assert guess_gate(tmp_path) == ".venv/bin/python -m unittest -q"
