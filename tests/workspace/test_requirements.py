import pytest

from tether_tui.core.files import File
from tether_tui.workspace.requirements import declared

PYPROJECT = """\
[project]
name = "My_Shop"
dependencies = ["a[b] >=1 ; python_version < '4'", "c @ https://example.com/c.zip", "local"]
optional-dependencies.all = ["my-shop[tests]"]
[dependency-groups]
dev = ["d", {include-group = "tests"}]
[tool.uv.sources]
local = {path = "../local"}
[tool.poetry.group.dev.dependencies]
python = "^3.11"
e = {version = "^1", extras = ["f"]}
"""
PACKAGE = '{"dependencies": {"@a/b": "^1", "c": "workspace:*"}, "devDependencies": {"d": "user/repo"}}'
GO_MOD = (
    "module shop\nrequire a.com/a v1.0.0\nrequire (\n\tb.com/b v0.1.0 // indirect\n\t// c.com/c v1.0.0\n)\n"
)


@pytest.mark.parametrize(
    ("path", "text", "wanted"),
    [
        ("pyproject.toml", PYPROJECT, ["", "", "a[b] >=1 ; python_version < '4'", "d", "e[f]"]),
        ("requirements/dev.txt", "# Tools\n-r base.txt\na==1 \\\n  --hash=sha256:0\n-e .\n", ["", "a==1"]),
        ("web/package.json", PACKAGE, ["", "@a/b", "c"]),
        ("go.mod", GO_MOD, ["a.com/a@v1.0.0", "b.com/b@v0.1.0"]),
        ("Cargo.toml", '[dependencies]\na = "1"\n[target.x.dev-dependencies]\nb = {git = "x"}\n', ["", "a"]),
        ("tests/__fixtures__/app/package.json", PACKAGE, []),
        ("package.json", '{"dependencies": ["half', []),
        ("package.json", '{"dependencies": {"a": 1}}', []),
    ],
)
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_only_a_registrys_packages_are_asked_for(path, text, wanted, saved):
    assert sorted(each.wanted for each in declared(path, File(saved(text)))) == wanted
