import json

import pytest

from tests.support.gates import PYTHON, gate_for, judged, kinds, patch
from tests.support.runners import go_gate, needs, node_gate

pytestmark = pytest.mark.real

TYPED = 'a: int = "one"\nb: list[int] = ["two"]\n'
ESLINT = "module.exports = [{ rules: { 'no-var': 'error', eqeqeq: 'warn' } }];\n"
VET = 'package a\n\nimport "fmt"\n\nfunc A() {\n\tfmt.Printf("%d", "one")\n\tfmt.Printf("%d", "two")\n}\n'


@pytest.mark.parametrize(
    ("command", "files", "first", "rule", "settings"),
    [
        (
            f"{PYTHON} -m ruff check .",
            {"a.py": "import os\nimport sys\n"},
            "a.py:1",
            "F401",
            {"ruff.toml": 'lint.ignore = ["F401"]\n'},
        ),
        (
            f"{PYTHON} -m ruff check --output-format=full .",
            {"a.py": "import os\nimport sys\n"},
            "a.py:1",
            "F401",
            {"pyproject.toml": '[tool.ruff]\nexclude = ["a.py"]\n'},
        ),
        (
            f"{PYTHON} -m mypy a.py",
            {"a.py": TYPED},
            "a.py:1",
            "assignment",
            {"setup.cfg": "[mypy]\nignore_errors = True\n"},
        ),
        (
            "npx pyright",
            {"a.py": TYPED},
            "a.py:1",
            "reportAssignmentType",
            {"pyrightconfig.json": '{"ignore": ["a.py"]}'},
        ),
        (
            "npm run lint",
            {
                "a.js": "var a = 1;\nvar b = a == 2;\n",
                "eslint.config.js": ESLINT,
                "package.json": json.dumps({"scripts": {"lint": "eslint ."}}),
            },
            "a.js:1",
            "no-var",
            {"eslint.config.js": "module.exports = [{}];\n"},
        ),
        (
            "npx tsc --noEmit",
            {
                "a.ts": "const a: number = 'one';\nconst b: (n: number) => void = (s: string) => {};\n",
                "tsconfig.json": '{"compilerOptions": {"types": [], "lib": ["es5"]}}',
            },
            "a.ts:1",
            "TS2322",
            {"tsconfig.json": '{"compilerOptions": {"noCheck": true}}'},
        ),
        pytest.param(
            "go vet ./...", {"go.mod": "module a\n", "a.go": VET}, "a.go:6", "", {}, marks=needs("go")
        ),
    ],
    ids=["ruff", "ruff in full", "mypy", "pyright", "eslint", "tsc", "go vet"],
)
async def test_each_diagnostic_is_a_record_and_settings_are_protected(
    tmp_path, command, files, first, rule, settings
):
    gate = {"np": node_gate, "go": go_gate}.get(command[:2], gate_for)(tmp_path, files, command)
    baseline = await gate.baseline()
    assert (baseline.status, baseline.problems, len(baseline.failures)) == ("red", 2, 2)
    assert (baseline.failures[0].test, baseline.failures[0].kind) == (first, rule)
    assert "found 2 problems" in baseline.feedback
    assert [each.kind for each in gate.filter_patch(patch(settings)).findings] == ["config_edited"] * len(
        settings
    )

    path, _, number = first.partition(":")
    lines = files[path].split("\n")
    lines[int(number) - 1] = ""
    assert (await gate.run(patch({path: "\n".join(lines)}))).problems == 1
    clean = await judged(gate, patch({path: "package a\n" if path == "a.go" else "\n"}))
    assert clean.green and not kinds(clean)
