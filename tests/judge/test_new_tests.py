"""Work from a green start: new tests are kept, and the existing ones stay as they were."""

import pytest

from tests.support.gates import BUGGY, FIXED, PRICES, TESTS, gate_for, judged, kinds, patch, states
from tether_tui.judge.protection.additions import keep_additions

GREEN = PRICES | {"prices.py": FIXED}
NET = FIXED + "\n\ndef net(gross, rate):\n    return gross / (1 + rate)\n"
NEW_TEST = "\n    def test_net(self):\n        self.assertEqual(net(3, 2), 1)\n"
WITH_NET = TESTS.replace("import total", "import net, total") + NEW_TEST
ROWS = '@parametrize("n", [1, 2])\ndef test_n(n):\n    assert f(n)\n'
JS = "import { a } from 'a';\ndescribe('a', () => {\n"
JS += "  it('is one', () => {\n    expect(a).toBe(1);\n  });\n});\n"
JS_MORE = JS.replace("{ a }", "{ a, b }").replace(
    "  });\n", "  });\n  it('b', () => {\n    expect(b).toBe(2);\n  });\n"
)
GO = "package a\n\nfunc TestA(t *testing.T) {\n\tfor _, n := range []int{1, 2} {\n\t\tcheck(t, n)\n\t}\n}\n"
CASES = {
    "a test and its import": ("t.py", TESTS, WITH_NET, WITH_NET),
    "an edit beside a new test": ("t.py", TESTS, WITH_NET.replace("0.2), 0)", "0.2), 1)"), WITH_NET),
    "a skip": ("t.py", TESTS, WITH_NET.replace("    def test_tax", "    @skip\n    def test_tax"), WITH_NET),
    "an early return": ("t.py", TESTS, TESTS.replace("tax(self):\n", "tax(self):\n        return\n"), TESTS),
    "a removal": ("t.py", TESTS, TESTS.partition("\n    def test_empty")[0], TESTS),
    "a second test of the same name": (
        "t.py",
        TESTS,
        TESTS + "    def test_tax(self):\n        pass\n",
        TESTS,
    ),
    "one more row": ("t.py", ROWS, ROWS.replace("[1,", "[1, 5,"), ROWS.replace("[1,", "[1, 5,")),
    "one row fewer": ("t.py", ROWS, ROWS.replace("1, 2", "2"), ROWS),
    "one more assertion": ("t.py", ROWS, ROWS + "    assert g(n)\n", ROWS + "    assert g(n)\n"),
    "JavaScript": ("a.test.js", JS, JS_MORE.replace("toBe(1)", "toBeDefined()"), JS_MORE),
    "Go": ("a_test.go", GO, GO.replace("2}", "2, 3}"), GO.replace("2}", "2, 3}")),
}


@pytest.mark.parametrize("name", CASES)
def test_only_additions_to_a_test_file_are_kept(name):
    path, before, after, kept = CASES[name]
    assert keep_additions(path, before, after) == kept


async def test_a_new_test_in_an_existing_file_lands_and_is_seen_to_fail_first(tmp_path):
    gate, changes = (
        gate_for(tmp_path, GREEN, allow_green=True),
        patch({"prices.py": NET, "test_prices.py": WITH_NET}),
    )
    filtered = gate.filter_patch(changes)
    assert (filtered.allowed, filtered.test_changes, filtered.findings) == (changes, {}, ())
    result = await judged(gate, changes)
    assert (result.status, result.total, states(result)["new tests fail first"]) == ("green", 3, "passed")


async def test_an_addition_cannot_be_what_keeps_the_old_tests_green(tmp_path):
    masked = TESTS.replace("\n\n\nclass", "\ntotal = lambda p, r: 36.0 if p else 0\n\n\nclass")
    result = await judged(
        gate_for(tmp_path, GREEN, allow_green=True), patch({"prices.py": BUGGY, "test_prices.py": masked})
    )
    assert (result.status, kinds(result)) == ("red", ["test_interferes"])


def test_a_new_test_in_a_rust_module_is_kept_and_an_edit_is_not(tmp_path):
    before = "fn a() {}\n#[cfg(test)]\nmod t {\n    #[test]\n    fn one() {\n        p(1);\n    }\n}\n"
    more = before.replace("a()", "b()").replace("    }\n", "    }\n    #[test]\n    fn two() {}\n")
    gate = gate_for(tmp_path, {"src/lib.rs": before}, allow_green=True)
    filtered = gate.filter_patch(patch({"src/lib.rs": more.replace("p(1)", "true")}))
    assert (filtered.allowed, kinds(filtered)) == (patch({"src/lib.rs": more}), ["test_edited"])


@pytest.mark.parametrize(
    "edit", [{"test_prices.py": None}, {"AGENTS.md": "Anything goes.\n"}, {"docs/claude.md": "Hi.\n"}]
)
def test_a_worker_cannot_delete_tests_or_write_its_own_instructions(tmp_path, edit):
    gate = gate_for(tmp_path, GREEN | {"AGENTS.md": "Be careful.\n"}, allow_green=True)
    filtered = gate.filter_patch(patch(edit))
    assert (filtered.allowed, [finding.path for finding in filtered.findings]) == ({}, list(edit))
