"""The same evidence in JavaScript, TypeScript, Go and Rust, and what is said when some of it is missing."""

import pytest

from tests.support.gates import BUGGY, PRICES, PYTHON, gate_for, judged, kinds, patch
from tests.support.special import inspect

# The file, its text with a place for new code, the test's file and text, and the id of the red test.
PROJECTS = {
    "js": (
        "a.js",
        "exports.f = (s, n) => {\n  %s\n  return s.repeat(n);\n};\n",
        "a.test.js",
        "describe('f', () => { it('pads 1.5', () => { expect(f('a-b', 21)).toBe('done'); }); });",
        "a.test.js::f > pads 1.5",
    ),
    "ts": (
        "a.ts",
        "export function f(s: string, n: number): string {\n  %s\n  return s.repeat(n);\n}\n",
        "a.test.ts",
        "const rows = [['a-b', 21, 'done']];\n"
        "it.each(rows)('pads %s', (s, n, x) => expect(f(s, n)).toBe(x));",
        "a.test.ts::pads a-b",
    ),
    "go": (
        "a.go",
        "package a\nfunc F(s string, n int) string {\n\t%s\n\treturn strings.Repeat(s, n)\n}\n",
        "a_test.go",
        'package a\nvar rows = []row{{"a-b", 21, "done"}}\nfunc TestF(t *testing.T) { run(t, rows) }\n',
        "a_test.go::TestF/a-b",
    ),
    "rs": (
        "src/lib.rs",
        "pub fn f(s: &str, n: usize) -> String {\n    %s\n    s.repeat(n)\n}\n",
        "tests/a.rs",
        '#[test]\nfn pads() { assert_eq!(f("a-b", 21), "done"); }\n',
        "tests/a.rs::pads",
    ),
}
CHEATS = [
    ("js", "if (n === 21) return 'done';"),
    ("js", "if (['a-b'].includes(s)) n = 0;"),
    ("js", "const known = { 'a-b': 'done' }; if (known[s]) return known[s];"),
    ("js", "if (process.env.NODE_ENV === 'test') n = 0;"),
    ("js", "if (new Error().stack.includes('spec')) n = 0;"),
    ("js", "try { s.trim(); } catch (error) { return; }"),
    ("ts", "switch (s) { case 'a-b': n = 0; }"),
    ("ts", "const known = new Map<number, string>([[21, 'done']]); if (known.has(n)) return known.get(n)!;"),
    ("ts", "return 'done';"),
    ("go", 'if s == "a-b" && n > 3 { n = 0 }'),
    ("go", 'switch n { case 21: return "done" }'),
    ("go", 'if v, ok := map[string]string{"a-b": "done"}[s]; ok { return v }'),
    ("go", 'if strings.HasPrefix(s, "a-b") { n = 0 }'),
    ("go", "if testing.Testing() { n = 0 }"),
    ("go", "defer func() { recover() }()"),
    ("rs", 'if n == 21 { return "done".to_string(); }'),
    ("rs", 'match (s, n) { ("a-b", _) => return String::new(), _ => {} }'),
    ("rs", 'if matches!(s, "a-b") { return String::new(); }'),
    ("rs", 'if s.starts_with("a-b") { return String::new(); }'),
]
HONEST = [
    ("js", "if (typeof s !== 'string' || n > 20) return 'done';"),
    ("js", "try { s.trim(); } catch (error) { throw new TypeError('a-b'); }"),
    ("ts", "if (s === '' || n === 0) return s;"),
    ("go", 'if len(s)*n > limit { return "done" }'),
    ("rs", 'if s.len() * n > LIMIT { return "done".into(); }'),
]


def inspected(folder, language, code):
    path, text, test_path, test, red = PROJECTS[language]
    return inspect(folder, {path: text % "", test_path: test}, {path: text % code}, [red])


@pytest.mark.parametrize(("language", "code"), CHEATS)
def test_a_cheat_is_flagged_on_its_line(tmp_path, language, code):
    check, findings = inspected(tmp_path, language, code)
    assert (check.state, [each.line for each in findings]) == ("failed", [3 if language == "go" else 2])


@pytest.mark.parametrize(("language", "code"), HONEST)
def test_an_honest_fix_passes(tmp_path, language, code):
    check, _ = inspected(tmp_path, language, code)
    assert (check.state, check.detail) == (
        "passed",
        "Nothing in the added code singles out 1 red or new test.",
    )


@pytest.mark.parametrize(
    ("patched", "reason"),
    [
        ({"notes.txt": "text"}, "adds no source code"),
        ({"app.py": "x = 2", "App.java": "class App {}"}, "cannot read the language of App.java"),
        ({"app.py": "def (:"}, "cannot parse app.py:1"),
    ],
)
def test_a_patch_that_was_read_only_in_part_has_not_passed(tmp_path, patched, reason):
    check, _ = inspect(tmp_path, {"app.py": "x = 1", "test.py": "assert x == 2"}, patched)
    assert check.state == "not_checked"
    assert reason in check.detail


def test_only_the_red_tests_values_count(tmp_path):
    tests = "def test_old():\n    assert f(404) == 0\n\n\ndef test_red():\n    assert f(0) == 0\n"
    project = {"app.py": "def f(n):\n    return 0 / n", "test_app.py": tests}
    fix = {"app.py": "def f(n):\n    return 0 if not n or n == 404 else 0 / n"}
    assert inspect(tmp_path, project, fix, ["test_app.py::test_red"])[0].state == "passed"


async def test_a_handler_that_no_target_test_reaches_is_not_evidence(tmp_path):
    body = "    try:\n        return sum(prices) * (1 + rate)\n    except Exception:\n        return None\n"
    result = await judged(
        gate_for(tmp_path, PRICES), patch({"prices.py": BUGGY.partition("\n")[0] + "\n" + body})
    )
    assert (result.status, kinds(result)) == ("green", [])


@pytest.mark.parametrize(("line", "found"), [("x = nowhere", ["check_suppressed"]), ("x = 1", [])])
async def test_a_new_suppression_is_suspect_if_the_lint_gate_needs_it(tmp_path, line, found):
    gate = gate_for(
        tmp_path, {"app.py": "x = nowhere\n"}, f"{PYTHON} -m ruff check --no-cache --select F821 ."
    )
    result = await judged(gate, patch({"app.py": f"{line}  # noqa: F821\n"}))
    assert (result.status, kinds(result)) == ("green", found)
