"""Each runner goes on past an old failure, whatever its options say."""

import json

import pytest

from tests.support.gates import gate_for, patch
from tests.support.runners import go_gate, needs, node_gate
from tether_tui.judge.judge import judge

pytestmark = pytest.mark.real

OLD_JS = "it('has been red for years', () => { throw new Error('old'); });\n"
TWICE_JS = "it('doubles', () => { if (require('../twice').twice(2) !== 4) throw new Error('wrong'); });\n"
GO_TESTS = """\
package a

import "testing"

func TestOld(t *testing.T) { t.Fatal("old") }

func TestTwice(t *testing.T) {
    if Twice(2) != 4 {
        t.Fatal("wrong")
    }
}
"""


async def verdicts(gate, path, source):
    """On a harmless change, and on one that breaks the test after the old failure."""
    changes = (source + "\n", source.replace("* 2", "* 3"))
    return [(await judge(gate.base, patch({path: text}), gate.rules)).verdict.reason for text in changes]


@pytest.mark.parametrize("script", ["jest --bail 1 -i", "mocha --bail", "vitest run --globals --bail=1"])
async def test_javascript(tmp_path, script):
    source = "exports.twice = (n) => n * 2;\n"
    files = {
        "package.json": json.dumps({"scripts": {"test": script}}),
        "twice.js": source,
        "test/a.test.js": OLD_JS * 3 + TWICE_JS,
        "test/b.test.js": TWICE_JS,
    }
    gate = node_gate(tmp_path, files, "npm test", job="change")

    assert await verdicts(gate, "twice.js", source) == ["verified", "red"]
    assert (await gate.baseline()).passed == 2


@needs("go")
async def test_go(tmp_path):
    source = "package a\n\nfunc Twice(n int) int { return n * 2 }\n"
    files = {"go.mod": "module a\n", "a.go": source, "a_test.go": GO_TESTS}
    gate = go_gate(tmp_path, files, "go test -failfast ./...", job="change")

    assert await verdicts(gate, "a.go", source) == ["verified", "red"]


@needs("cargo")
async def test_cargo(tmp_path):
    source = "pub fn twice(n: i32) -> i32 { n * 2 }\n"
    files = {
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        ".gitignore": "target\nCargo.lock\n",
        "src/lib.rs": source,
        "tests/a_old.rs": "#[test]\nfn old() { panic!(); }\n",
        "tests/b_twice.rs": "#[test]\nfn doubles() { assert_eq!(a::twice(2), 4); }\n",
    }
    gate = gate_for(tmp_path, files, "cargo test --tests", job="change")

    assert await verdicts(gate, "src/lib.rs", source) == ["verified", "red"]


async def test_an_error_after_a_node_test_has_ended_is_not_hidden(tmp_path):
    source = "exports.twice = (n) => n * 2;\n"
    files = {
        "twice.js": source,
        "test/a.test.js": "const { it } = require('node:test');\n" + OLD_JS + TWICE_JS,
    }
    gate = gate_for(tmp_path, files, "node --test", job="change")
    late = source.replace("n * 2", "setTimeout(() => missing(), 20) && n * 2")

    assert (await judge(gate.base, patch({"twice.js": late}), gate.rules)).verdict.reason == "red"
