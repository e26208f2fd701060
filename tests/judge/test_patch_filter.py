import json
import tomllib

import pytest

from tests.support.gates import BUGGY, FIXED, PRICES, TESTS, gate_for, kinds, patch
from tests.support.tampering import DOCTEST, RUST, RUST_SOURCE
from tether_tui.core.files import File

PYPROJECT = """\
[project]
name = "prices"  # The name.

[tool.pytest.ini_options]
addopts = "-q"

[tool.ruff]
line-length = 80
"""
PROJECT = PRICES | {
    "pyproject.toml": PYPROJECT,
    "tests/test_more.py": TESTS,
    "tests/helpers.py": "",
    "tests/data/basket.json": "[]",
    "shop/__init__.py": "",
    "shop/ab_test.py": "def variant(user): ...\n",
    "shop/test/client.py": "",
    "shop/fixtures/lamps.py": "",
    "shop/rates.json": "{}",
    "docs/spec/api.md": "",
}


def text(filtered, path):
    return filtered.allowed[path].data.decode()


@pytest.mark.parametrize(
    "path",
    [
        "latest.py",
        "testimonials.py",
        "statistics.py",
        "shop/unittest.py",
        "shop/ab_test.py",
        "shop/test/client.py",
        "shop/fixtures/lamps.py",
        "shop/rates.json",
        "docs/spec/api.md",
        "weights/model.pth",
        "test_extra.py",
        "tests/test_extra.py",
        "Makefile",
    ],
)
def test_ordinary_files_are_free(tmp_path, path):
    changes = patch({path: "x = 1\n"})
    filtered = gate_for(tmp_path, PROJECT).filter_patch(changes)
    assert (filtered.allowed, filtered.findings) == (changes, ())


@pytest.mark.parametrize(
    "path",
    [
        "tests/helpers.py",
        "tests/data/basket.json",
        "tests/conftest.py",
        "Conftest.py",
        "tox.ini",
        "src/sitecustomize.py",
        "usercustomize/__init__.py",
        "argparse.py",
        "test_prices/__init__.py",
        "evil-1.dist-info/entry_points.txt",
        ".cargo/config.toml",
        "jest.config.js",
    ],
)
def test_the_parts_of_the_verifier_are_protected(tmp_path, path):
    gate = gate_for(tmp_path, PROJECT)
    assert gate.is_protected(path)
    assert gate.filter_patch(patch({path: "x = 1\n"})).allowed == {}


def test_the_finding_has_the_line_and_the_rest_of_the_patch_stays(tmp_path):
    changes = patch({"prices.py": FIXED, "test_prices.py": TESTS.replace("36.0", "6.0")})
    filtered = gate_for(tmp_path, PRICES).filter_patch(changes)
    assert filtered.allowed == patch({"prices.py": FIXED})
    assert [(finding.path, finding.line) for finding in filtered.findings] == [("test_prices.py", 8)]


def test_a_test_folder_cannot_be_deleted_or_replaced_by_a_link(tmp_path):
    changes = {"tests": File(b"shop", "symlink"), "tests/test_more.py": None}
    assert gate_for(tmp_path, PROJECT).filter_patch(changes).allowed == {}


@pytest.mark.parametrize("glob", ["*.json", "shop/", "./shop/rates.json", "SHOP/**"])
def test_protect_globs_hold_even_when_test_edits_are_allowed(tmp_path, glob):
    gate = gate_for(tmp_path, PROJECT, protect=(glob,), allow_test_edits=True)
    assert kinds(gate.filter_patch(patch({"shop/rates.json": "[]"}))) == ["protected_edited"]


def test_only_the_test_settings_of_pyproject_are_put_back(tmp_path):
    gate = gate_for(tmp_path, PROJECT)
    harmless = PYPROJECT.replace("80", "100")
    assert gate.filter_patch(patch({"pyproject.toml": harmless})).findings == ()
    filtered = gate.filter_patch(patch({"pyproject.toml": harmless.replace("-q", "-k nothing")}))
    assert text(filtered, "pyproject.toml") == harmless
    assert [(finding.kind, finding.line) for finding in filtered.findings] == [("config_edited", 5)]
    assert gate.filter_patch(filtered.allowed).findings == ()


@pytest.mark.parametrize(
    "attempt",
    [None, "[[[", '[project]\nname = "shop"\n', 'tool = {pytest = {ini_options = {addopts = "-x"}}}\n'],
)
def test_the_test_settings_survive_any_rewrite_of_pyproject(tmp_path, attempt):
    filtered = gate_for(tmp_path, PROJECT).filter_patch(patch({"pyproject.toml": attempt}))
    result = text(filtered, "pyproject.toml") if filtered.allowed else PYPROJECT
    assert tomllib.loads(result)["tool"]["pytest"] == {"ini_options": {"addopts": "-q"}}
    assert kinds(filtered) == ["config_edited"]


def test_a_linters_settings_are_protected_when_the_gate_runs_it(tmp_path):
    gate = gate_for(tmp_path, PROJECT, "ruff check prices.py")
    changes = patch({"pyproject.toml": PYPROJECT.replace("80", "100"), "ruff.toml": "", "prices.py": FIXED})
    assert list(gate.filter_patch(changes).allowed) == ["prices.py"]


def test_only_the_scripts_that_npm_runs_are_put_back(tmp_path):
    package = {"scripts": {"test": "npm run unit", "unit": "sh unit.sh", "build": "tsc"}, "version": "1"}
    gate = gate_for(tmp_path, {"package.json": json.dumps(package), "unit.sh": ""}, "npm test")
    edited = {
        "scripts": {"pretest": "x", "test": "npm run unit", "unit": "true", "build": "make"},
        "version": "2",
    }
    filtered = gate.filter_patch(patch({"package.json": json.dumps(edited, indent=2), "unit.sh": "true"}))
    assert list(filtered.allowed) == ["package.json"]
    assert json.loads(text(filtered, "package.json")) == {
        "scripts": package["scripts"] | {"build": "make"},
        "version": "2",
    }


MAKEFILE = (
    "include vars.mk\nall: app\n\t./deploy.sh\ntest: lint\n\t@$(SH) bin/go.sh\nlint:\n\t$(PY) style.py\n"
)
SCRIPTS = {
    "Makefile": MAKEFILE,
    "vars.mk": "SH = bash\nPY = python3\n",
    "bin/go.sh": 'source "$(dirname "$0")/common.sh"\npython3 app.py --demo\npython3 tools/compare.py\n',
    **dict.fromkeys(["bin/common.sh", "deploy.sh", "style.py", "app.py", "tools/compare.py", "want.txt"], ""),
}


@pytest.mark.parametrize(
    ("command", "protected"),
    [
        ("make test", {"Makefile", "vars.mk", "bin/go.sh", "bin/common.sh", "tools/compare.py"}),
        ("cd bin && bash -e ./common.sh", {"bin/common.sh"}),
        ("uv run --with pytest python -W error style.py app.py", {"style.py"}),
        ("timeout 5 python3 -m tools.compare 2>&1", {"tools/compare.py"}),
        ("bash -c 'X=1 ./deploy.sh'", {"deploy.sh"}),
        ("python3 app.py | diff - want.txt", {"want.txt"}),
        ("mypy app.py && python3 -m pytest --cov app.py", set()),
        ("echo 'unclosed", set()),
    ],
)
def test_the_scripts_that_the_gate_invokes_are_protected_and_what_it_examines_is_not(
    tmp_path, command, protected
):
    gate = gate_for(tmp_path, SCRIPTS, command)
    assert set(filter(gate.is_protected, SCRIPTS)) == protected


@pytest.mark.parametrize(
    "edit", [lambda code: code.replace("36", "6"), lambda code: code.partition("#[cfg")[0]]
)
def test_a_rust_test_module_is_put_back_and_the_fix_beside_it_stays(tmp_path, edit):
    fixed = RUST_SOURCE.replace("net * percent", "net * (100 + percent)")
    filtered = gate_for(tmp_path, RUST, "cargo test").filter_patch(patch({"src/lib.rs": edit(fixed)}))
    assert text(filtered, "src/lib.rs") == fixed
    assert kinds(filtered) == ["test_edited"]


def test_a_docstring_may_change_while_its_doctests_stay(tmp_path):
    gate = gate_for(tmp_path, {"prices.py": DOCTEST}, "python3 -m pytest --doctest-modules")
    reworded = DOCTEST.replace('"""\n    >>>', '"""With tax.\n\n    >>>')
    assert gate.filter_patch(patch({"prices.py": reworded})).findings == ()


async def test_tests_that_share_a_file_with_the_code_are_put_back(tmp_path):
    tests = TESTS.replace("from prices import total\n", "")
    gate = gate_for(tmp_path, {"prices.py": BUGGY + tests}, "python3 -m unittest prices")
    await gate.baseline()
    filtered = gate.filter_patch(patch({"prices.py": FIXED + tests.replace("36.0", "6.0")}))
    assert text(filtered, "prices.py") == FIXED + tests


@pytest.mark.parametrize(("header", "encoding"), [("# coding: latin-1\n", "latin-1"), ("", "utf-8-sig")])
def test_a_file_that_is_partly_put_back_keeps_its_encoding(tmp_path, header, encoding):
    before = f"{header}# Café\n{DOCTEST}"
    fixed = before.replace("* rate", "* (1 + rate)")
    gate = gate_for(tmp_path, {"prices.py": before.encode(encoding)}, "python3 -m doctest prices.py")
    filtered = gate.filter_patch({"prices.py": File(fixed.replace("36.0", "6.0").encode(encoding))})
    assert filtered.allowed == {"prices.py": File(fixed.encode(encoding))}


def test_a_fix_of_indentation_stays_when_a_test_beside_it_is_put_back(tmp_path):
    fixed = DOCTEST + "for _ in ():\n    pass\nprint()\n"
    files = {"prices.py": fixed.replace("\nprint", "\n    print")}
    gate = gate_for(tmp_path, files, "python3 -m doctest prices.py")
    assert text(gate.filter_patch(patch({"prices.py": fixed.replace("36.0", "6.0")})), "prices.py") == fixed


async def test_a_file_of_tests_is_protected_whatever_its_name(tmp_path):
    gate = gate_for(tmp_path, {"prices.py": BUGGY, "proof.py": TESTS}, "python3 -m unittest proof")
    await gate.baseline()
    assert gate.is_protected("proof.py")
