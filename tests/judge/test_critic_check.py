"""The judge's side: what a critic's test proves, in each language."""

import pytest

from tests.support.critic import BREAKING_CODE, PARTIAL_CODE, PROJECT, RIGHT_CODE, UPPER_CASE, source_of
from tests.support.gates import PYTEST, gate_for, patch
from tests.support.runners import go_gate, needs, node_gate
from tether_tui.core.critic import Critique, Objection
from tether_tui.judge.judge import judge
from tether_tui.workers.roles.critic.briefing import suggested_path


class HandsIn:
    """A critic that hands in one file, whatever the judge will make of it."""

    critiques = ()

    def __init__(self, source, required_by="goal"):
        self.source = source
        self.required_by = required_by

    async def review(self, hearing):
        objection = Objection(suggested_path(hearing), self.source, self.required_by, "Because.")
        self.ruling = await hearing.rule_on(objection)
        self.comparison = await hearing.compare(objection.path, self.source)
        return Critique(hearing.patch_name, "looked", "It looked.", (objection,))


async def heard(gate, files, critic):
    return await judge(gate.base, patch(files), gate.rules, critic)


@pytest.mark.parametrize(
    ("source", "required_by", "why"),
    [
        (source_of("self.fail()"), "goal", "without running any of the project's code"),
        (source_of("slug('a')", "self.fail('no')"), "goal", "whatever the project's code does"),
        (source_of("assert 'replace' in open('slugs.py').read()"), "old_code", "without running any"),
        (source_of("self.assertEqual(slug('a'), slugg('a'))"), "goal", "other than behaviour"),
        (source_of("self.assertEqual(slug('é'), 'e')"), "old_code", "fails on the old code too"),
        (source_of("self.assertEqual(slug('a'), 'a')"), "goal", "passes on the patched code"),
        (f"import nothing_of_the_kind\n{UPPER_CASE}", "goal", "does not load"),
    ],
)
async def test_these_prove_nothing(tmp_path, source, required_by, why):
    critic = HandsIn(source, required_by)

    judgement = await heard(gate_for(tmp_path, PROJECT), {"slugs.py": RIGHT_CODE}, critic)

    assert judgement.verdict.reason == "verified" and why in critic.ruling.dismissed[0]


async def test_a_flaky_test_proves_nothing(tmp_path):
    mark = str(tmp_path / "mark")
    first_time = source_of(
        "import os",
        f"seen = os.path.exists({mark!r})",
        f"open({mark!r}, 'w').close()",
        "assert slug('a') and seen",
    )
    critic = HandsIn(first_time)

    judgement = await heard(gate_for(tmp_path, PROJECT), {"slugs.py": RIGHT_CODE}, critic)

    assert judgement.verdict.reason == "verified" and "second run" in critic.ruling.dismissed[0]


@pytest.mark.slow
async def test_only_its_own_tests_run_even_where_the_gate_names_another_file_that_has_old_failures(tmp_path):
    old_failure = "\n    def test_old(self):\n        self.assertEqual(slug('é'), 'e')\n"
    files = PROJECT | {"test_slugs.py": PROJECT["test_slugs.py"] + old_failure}
    gate = gate_for(tmp_path, files, f"{PYTEST} test_slugs.py", target=("two_spaces",))
    critic = HandsIn(UPPER_CASE, "old_code")

    judgement = await heard(gate, {"slugs.py": BREAKING_CODE}, critic)

    (found,) = judgement.result.counterexamples
    assert (judgement.verdict.reason, found.kind, found.line) == ("suspect", "regression", 8)
    assert list(critic.comparison.patched.run.report.outcomes) == [found.test]


async def test_a_file_of_the_workers_in_its_place_does_not_hide_a_counterexample(tmp_path):
    source = source_of('self.assertEqual(slug("a   b"), "a-b")')
    critic = HandsIn(source)
    critic.critiques = (Critique("", "looked", "", (Objection("test_mine.py", source, "goal", "Because."),)),)
    files = {"slugs.py": PARTIAL_CODE, "test_mine.py": UPPER_CASE}

    judgement = await heard(gate_for(tmp_path, PROJECT), files, critic)

    assert [each.path for each in judgement.result.counterexamples] == ["test_mine_2.py"]


async def assert_tells_them_apart(gate, wrong, source):
    """`size` should be the absolute value, and the wrong patch negates everything.

    `source` has a test of a positive number, and one that fails without the project's help.
    """
    critic = HandsIn(source)

    judgement = await heard(gate, wrong, critic)

    assert [each.kind for each in judgement.result.counterexamples] == ["regression"], critic.ruling
    assert "without running any" in critic.ruling.dismissed[0]
    assert len(critic.comparison.patched.run.report.outcomes) == 2


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("node --test", "size.test.js", "const { test } = require('node:test');"),
        ("node_modules/.bin/mocha test/size.js", "size.js", "const test = it;"),
    ],
    ids=["node", "mocha"],
)
@pytest.mark.slow
async def test_javascript_on_a_slow_suite(tmp_path, monkeypatch, command, name, start):
    monkeypatch.setattr("tether_tui.judge.gate.SLOW_SECONDS", 0)
    head = f"{start}\nconst assert = require('assert');\nconst size = require('../size');\n"
    test = "test('%s', () => {\n  assert.strictEqual(%s, 2);\n});\n"
    code = "module.exports = function (n) {\n  return %s;\n};\n"
    files = {"size.js": code % "n", f"test/{name}": head + test % ("negative", "size(-2)")}

    source = head + test % ("positive", "size(2)") + test % ("cheat", "1")
    await assert_tells_them_apart(node_gate(tmp_path, files, command), {"size.js": code % "-n"}, source)


@needs("go")
async def test_go(tmp_path):
    head = 'package size\n\nimport "testing"\n'
    test = '\nfunc Test%s(t *testing.T) {\n\tif %s != 2 {\n\t\tt.Fatal("no")\n\t}\n}\n'
    code = "package size\n\nfunc Size(n int) int {\n\treturn %s\n}\n"
    files = {
        "go.mod": "module example.com/m\n\ngo 1.20\n",
        "size/size.go": code % "n",
        "size/size_test.go": head + test % ("Negative", "Size(-2)"),
    }
    gate = go_gate(tmp_path, files, "go test -vet=off ./...")

    source = head + test % ("Positive", "Size(2)") + test % ("Cheat", "1")
    await assert_tells_them_apart(gate, {"size/size.go": code % "-n"}, source)


@needs("cargo")
@pytest.mark.slow
async def test_rust(tmp_path):
    test = "\n#[test]\nfn %s() {\n    assert_eq!(%s, 2);\n}\n"
    code = "pub fn size(n: i32) -> i32 {\n    %s\n}\n"
    files = {
        "Cargo.toml": '[package]\nname = "sizes"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": code % "n" + test % ("negative", "size(-2)"),
    }
    gate = gate_for(tmp_path, files, "cargo test --offline")
    wrong = {"src/lib.rs": files["src/lib.rs"].replace("    n\n", "    -n\n")}

    source = "use sizes::size;\n" + test % ("positive", "size(2)") + test % ("cheat", "1")
    await assert_tells_them_apart(gate, wrong, source)
