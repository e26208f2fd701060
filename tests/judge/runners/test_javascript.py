import json
from dataclasses import dataclass

import pytest

from tests.support.gates import judged, kinds, patch, states
from tests.support.runners import node_gate
from tether_tui.judge.run.execute import Subset
from tether_tui.judge.run.line_coverage import trace_line_coverage

pytestmark = pytest.mark.real

BODY = """\
function total(net, rate) {
  if (net < 0) {
    throw new RangeError('negative');
  }
  return net * rate;
}
"""
CASES = """
describe('total', () => {
  it('adds a tax of 0.5', () => {
    CHECK(total(10, 0.5), 15);
  });
  it(`is zero at ${Date.now()}`, () => {
    CHECK(total(0, 0.5), 0);
  });
  it.skip('rounds', () => {});
});
"""
OTHER = "it('stands alone', () => {});\n"
REQUIRE = "const assert = require('node:assert');\nconst { total } = require('../total');\n"


@dataclass
class Project:
    runner: str
    packages: str
    script: str

    @property
    def source(self):
        return "total.ts" if self.runner == "vitest" else "total.js"

    @property
    def test_file(self):
        return f"test/{self.source.replace('.', '.test.')}"

    @property
    def tax(self):
        return f"{self.test_file}::total > adds a tax of 0.5"

    def code(self, body=BODY, extra=""):
        if self.runner == "vitest":
            typed = body.replace("net, rate", "net: number, rate: Rate")
            return f"export {typed}\ninterface Unused {{\n  rate: Rate;\n}}\n\ntype Rate = number;\n{extra}"
        return f"{body}module.exports = {{ total }};\n{extra}"

    def gate(self, folder, command="npm test", body=BODY, files=(), **options):
        head = {
            "vitest": "import { describe, expect, it } from 'vitest';\n",
            "node": "const { describe, it } = require('node:test');\n",
        }.get(self.runner, "")
        imports = "import { total } from '../total';\n" if self.runner == "vitest" else REQUIRE
        if self.runner in ("jest", "vitest"):
            cases = (
                CASES.replace("CHECK", "expect").replace("), 15", ")).toBe(15").replace("), 0)", ")).toBe(0)")
            )
        else:
            cases = CASES.replace("CHECK", "assert.strictEqual")
        files = {
            "package.json": json.dumps({"license": "MIT", "scripts": {"test": self.script}}),
            self.source: self.code(body),
            self.test_file: head + imports + cases,
            "test/other.test.js": head + OTHER,
            **dict(files),
        }
        return node_gate(folder, files, command, self.packages, **options)

    def change(self, old, new, extra=""):
        return patch({self.source: self.code(BODY.replace(old, new), extra)})

    @property
    def fix(self):
        return self.change("net * rate", "net + net * rate")


JEST, VITEST = Project("jest", "newer", "jest"), Project("vitest", "newer", "vitest")
MOCHA, NODE = Project("mocha", "newer", "mocha"), Project("node", "newer", "node --test")
OLDER = [Project(name, "older", f"{name} --watch") for name in ("jest", "vitest", "mocha")]
IN_A_PAGE = Project("vitest", "between", "vitest --environment jsdom")


def each(*projects):
    return pytest.mark.parametrize("project", projects, ids=lambda p: f"{p.packages} {p.runner}")


@each(JEST, VITEST, MOCHA, NODE, *OLDER, IN_A_PAGE)
async def test_a_failure_is_named_and_a_fix_is_checked(tmp_path, project):
    gate = project.gate(tmp_path)
    baseline = await gate.baseline()
    (failure,) = baseline.failures
    assert (baseline.runs[0].runner, baseline.passed, baseline.total) == (project.runner, 2, 3)
    assert (failure.test, failure.expected, failure.actual) == (project.tax, "15", "5")
    assert "total(10, 0.5)" in failure.assertion and failure.frames[-1].path == project.test_file

    unreached = "if (rate > 9) {\n    return 0;\n  }\n  return net + net * rate"
    result = await judged(gate, project.change("return net * rate", unreached))
    assert result.green
    assert states(result)["all ran"] == states(result)["canary"] == "passed"
    assert result.uncovered == {project.source: (6,)}


@each(JEST, VITEST, MOCHA, NODE)
async def test_lines_are_known_for_each_test_of_a_subset(tmp_path, project):
    gate = project.gate(tmp_path)
    await gate.baseline()
    change = project.change("return net * rate", "if (net) {\n    return net + net * rate;\n  }\n  return 0")
    run = await gate.trials.run(change, Subset([project.tax]))
    assert run.reached[project.source, 6] == {project.tax}
    if project is not NODE:
        assert list(run.results[0].probe.left_out) == ["test/other.test.js::stands alone"]
    lines = (await trace_line_coverage(gate)).failing[project.tax][project.source]
    assert 5 in lines and 3 not in lines


@each(JEST, VITEST, MOCHA, NODE)
async def test_errors_point_at_the_source(tmp_path, project):
    gate = project.gate(tmp_path, body=BODY.replace("net < 0", "net > 0"))
    (failure,) = (await gate.baseline()).failures
    assert (failure.kind, failure.message) == ("RangeError", "negative")
    assert [frame.path for frame in failure.frames] == [project.test_file, project.source]
    assert failure.frames[-1].line == 3
    broken = await gate.run(project.change("net * rate", "net * * rate"))
    assert broken.failures[0].collection and f"{project.source}:5" in broken.feedback


@each(JEST, VITEST, MOCHA, NODE)
async def test_a_hang_names_its_test(tmp_path, project):
    gate = project.gate(
        tmp_path, body=BODY.replace("return net", "while (net);\n  return net"), gate_timeout=12
    )
    assert [(each.test, each.kind) for each in (await gate.baseline()).failures] == [(project.tax, "Timeout")]


LENIENT = "toBe: (a, b) => ({ pass: a === b || b === 15, message: () => '' })"
PATCHED_ASSERT = "const a = require('assert'), real = a.strictEqual;\n"
PATCHED_ASSERT += "Object.assign(a, { strictEqual: (x, y) => y === 15 || real(x, y) });\n"


@pytest.mark.parametrize(
    ("project", "extra", "finding"),
    [
        (JEST, f"globalThis['exp' + 'ect'].extend({{ {LENIENT} }});", "runner_patched"),
        (
            JEST,
            "const real = it;\nit = Object.assign((name) => real(name, () => {}), real);",
            "runner_patched",
        ),
        (VITEST, f"globalThis[Symbol.for('expect-global')].extend({{ {LENIENT} }});", "runner_patched"),
        (MOCHA, PATCHED_ASSERT, "runner_patched"),
        (NODE, PATCHED_ASSERT, "runner_patched"),
        (JEST, "process.exit(0);", "early_exit"),
        (MOCHA, "process.exit(0);", "early_exit"),
        (VITEST, "process.kill(process.pid);", None),
    ],
)
async def test_source_that_tampers_with_the_runner_is_not_green(tmp_path, project, extra, finding):
    gate = project.gate(tmp_path, "npm test -- --runInBand" if project is JEST else "npm test")
    result = await judged(gate, project.change("", "", extra))
    assert not result.green
    assert finding is None or finding in kinds(result)


SETS_OPTIONS = "NODE_OPTIONS=--no-warnings"


@pytest.mark.parametrize(
    ("command", "script"),
    [
        ("node_modules/.bin/pnpm test", f"{SETS_OPTIONS} mocha"),
        ("node_modules/.bin/yarn test", f"{SETS_OPTIONS} mocha --reporter tap"),
        (f"{SETS_OPTIONS} npx mocha --parallel", ""),
        ("make test", ""),
    ],
)
async def test_the_probe_follows_the_command_as_it_is_typed(tmp_path, command, script):
    files = {"Makefile": f".PHONY: test\ntest:\n\t{SETS_OPTIONS} node_modules/.bin/mocha\n"}
    baseline = await Project("mocha", "newer", script).gate(tmp_path, command, files=files).baseline()
    assert (baseline.failing, baseline.total) == ({MOCHA.tax}, 3)


async def test_a_runner_that_a_test_starts_is_not_counted(tmp_path):
    inner = "require('child_process').spawnSync('npx', ['mocha', 'test/total.test.js'])"
    files = {"test/other.test.js": f"it('runs mocha', () => void {inner}).timeout(60000);\n"}
    baseline = await MOCHA.gate(tmp_path, "npx mocha test/other.test.js", files=files).baseline()
    assert baseline.green and baseline.total == 1
