import pytest

from tests.support.files import write
from tests.support.gates import PLAIN_TESTS, PRICES, TESTS
from tether_tui.judge.runners.guess import guess_gate

SCRIPT = {"package.json": '{"scripts": {"test": "vitest"}}'}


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
        (SCRIPT | {"pnpm-lock.yaml": ""}, "pnpm test"),
        (SCRIPT | {"yarn.lock": ""}, "yarn test"),
        (SCRIPT | {"bun.lock": ""}, "bun run test"),
        (
            {"package.json": '{"packageManager": "pnpm@9.1.0", "scripts": {"test": "x"}}', "yarn.lock": ""},
            "pnpm test",
        ),
        ({"package.json": '{"devDependencies": {"vitest": "3"}}'}, "npx vitest run"),
        ({"package.json": '{"scripts": 1, "devDependencies": {"jest": "30"}}', "yarn.lock": ""}, "yarn jest"),
        ({"go.mod": "module a"}, "go test ./..."),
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


def test_a_package_of_a_workspace_uses_the_roots_package_manager(tmp_path):
    write(tmp_path, {"pnpm-lock.yaml": "", "packages/a/package.json": SCRIPT["package.json"]})
    assert guess_gate(tmp_path / "packages/a") == "pnpm test"
