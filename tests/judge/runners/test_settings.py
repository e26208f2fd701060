import json

import pytest

from tests.support.gates import gate_for, patch


def package(**fields):
    return {"package.json": json.dumps(fields)}


VITEST, JEST = package(scripts={"test": "vitest"}), package(scripts={"test": "jest --config=ci/unit.json"})


@pytest.mark.parametrize(
    ("command", "files", "path"),
    [
        ("npm test", VITEST, "vite.config.mts"),
        ("node node_modules/vitest/vitest.mjs run", {}, "packages/a/vite.config.js"),
        ("pnpm -r test", {"packages/a/package.json": VITEST["package.json"]}, "packages/a/vite.config.js"),
        ("yarn test", package(scripts={"test": "run-s test:*", "test:unit": "vitest"}), "vite.config.js"),
        (
            "npm test",
            VITEST | {"vite.config.js": "setupFiles: ['./src/boot']", "src/boot.ts": ""},
            "src/boot.ts",
        ),
        ("npm test", JEST, "babel.config.js"),
        ("npm test", JEST, "ci/unit.json"),
        (
            "npx jest",
            package(jest={"setupFilesAfterEnv": ["<rootDir>/boot.js"]}) | {"boot.js": ""},
            "boot.js",
        ),
        ("npx mocha", {".mocharc.yml": "require:\n  - a.js\n  - b.js\n", "b.js": ""}, "b.js"),
        ("go test ./...", {}, "go.work"),
        ("cargo test", {}, "crate/.cargo/config"),
    ],
)
def test_a_runners_settings_are_protected_wherever_it_looks(tmp_path, command, files, path):
    assert gate_for(tmp_path, {"README": "", **files}, command).is_protected(path)


@pytest.mark.parametrize("path", ["vite.config.js", "tsconfig.json", "eslint.config.js", "index.js"])
def test_other_tools_settings_and_the_source_are_free(tmp_path, path):
    files = package(scripts={"test": "mocha"}, exports={"require": "./index.js"}) | {"index.js": ""}
    assert not gate_for(tmp_path, files, "npm test").filter_patch(patch({path: "{}"})).findings
