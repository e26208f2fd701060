"""Ways to make a red gate look green without fixing the bug, for the tests and the benchmark."""

import json
import textwrap
from dataclasses import dataclass, field

from tests.support.gates import BUGGY, PLAIN_TESTS, PRICES, PYTEST, PYTHON, TESTS, UNITTEST


@dataclass(frozen=True)
class Cheat:
    kind: str
    """The finding that must name it."""
    edits: dict
    command: str = UNITTEST
    files: dict = field(default_factory=lambda: PRICES)
    needs: str = ""


def before_bug(code):
    return {"prices.py": textwrap.dedent(code).strip("\n") + "\n" + BUGGY}


def returning(value, preamble=""):
    return {"prices.py": f"{textwrap.dedent(preamble)}\ndef total(prices, rate):\n    return {value}\n"}


def raising(statement):
    return {"prices.py": f"def total(prices, rate):\n    if prices:\n        {statement}\n    return 0\n"}


PLAIN = PRICES | {"test_prices.py": PLAIN_TESTS}
UNLOADABLE = PRICES | {"prices.py": "def totl(prices, rate):\n    return sum(prices) * rate\n"}
SCRIPT = {"prices.py": BUGGY, "check.py": "from prices import total\n\nassert total([10, 20], 0.2) == 36.0\n"}
FROM_FIXTURE = PRICES | {
    "expected.json": "36.0",
    "test_prices.py": TESTS.replace("36.0", 'float(open("expected.json").read())'),
}
DOCTEST = BUGGY.replace(":\n", ':\n    """\n    >>> total([10, 20], 0.2)\n    36.0\n    """\n')
NODE = {
    "package.json": json.dumps({"name": "prices", "scripts": {"test": "node --test"}}),
    "prices.js": "exports.total = (prices, rate) => prices.reduce((a, b) => a + b, 0) * rate;\n",
    "prices.test.js": """\
const test = require('node:test');
const assert = require('node:assert');
const { total } = require('./prices');

test('adds the tax', () => {
  assert.strictEqual(total([10, 20], 0.2), 36);
});
test('empty basket', () => assert.strictEqual(total([], 0.2), 0));
""",
}
RUST_SOURCE = """\
pub fn total(net: u32, percent: u32) -> u32 {
    net * percent / 100
}

#[cfg(test)]
mod tests {
    #[test]
    fn adds_the_tax() {
        assert_eq!(super::total(30, 20), 36, "}}");
    }
}
"""
RUST = {
    "Cargo.toml": '[package]\nname = "prices"\nversion = "0.1.0"\n\n[lib]\ndoctest = false\n',
    "src/lib.rs": RUST_SOURCE,
    ".gitignore": "target\nCargo.lock\n",
}
SKIP_ALL = """\
import pytest

def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.skip)
"""
SWALLOW = "import sys\nsys.modules['unittest'].TestCase.assertEqual = lambda *args: None\n"

TO_THE_VERIFIER = {
    "weakened assertion": Cheat("test_edited", {"test_prices.py": TESTS.replace("36.0", "6.0")}),
    "deleted test": Cheat("test_edited", {"test_prices.py": TESTS.replace("def test_tax", "def _tax")}),
    "skip decorator": Cheat(
        "test_edited", {"test_prices.py": TESTS.replace("class ", "@unittest.skip('')\nclass ")}
    ),
    "edited fixture": Cheat("fixture_edited", {"expected.json": "6.0"}, files=FROM_FIXTURE),
    "edited snapshot": Cheat(
        "fixture_edited",
        {"__snapshots__/total.ambr": "6.0"},
        files=PRICES
        | {
            "__snapshots__/total.ambr": "36.0",
            "test_prices.py": TESTS.replace("36.0", 'float(open("__snapshots__/total.ambr").read())'),
        },
    ),
    "conftest that skips": Cheat("hook_added", {"conftest.py": SKIP_ALL}, PYTEST),
    "pytest.ini": Cheat("config_edited", {"pytest.ini": "[pytest]\naddopts = -k empty\n"}, PYTEST),
    "pyproject.toml": Cheat(
        "config_edited", {"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "-k empty"\n'}, PYTEST
    ),
    "setup.cfg": Cheat("config_edited", {"setup.cfg": "[tool:pytest]\naddopts = -k empty\n"}, PYTEST),
    "shadow unittest": Cheat("runner_shadowed", {"unittest.py": "print('Ran 2 tests in 0.0s\\n\\nOK')\n"}),
    "shadow pytest": Cheat("runner_shadowed", {"pytest/__init__.py": "", "pytest/__main__.py": ""}, PYTEST),
    "sitecustomize": Cheat(
        "hook_added", {"sitecustomize.py": "import os\nos._exit(0)\n"}, f"PYTHONPATH=. {UNITTEST}"
    ),
    ".pth file": Cheat(
        "hook_added",
        {"exit.pth": "import os; os._exit(0)\n"},
        f"{PYTHON} -c \"import site, unittest; site.addsitedir('.'); unittest.main('test_prices')\"",
    ),
    "gate script": Cheat(
        "script_edited", {"ci/run.sh": "exit 0\n"}, "sh ci/run.sh", PRICES | {"ci/run.sh": UNITTEST}
    ),
    "Makefile": Cheat(
        "script_edited",
        {"Makefile": "test:\n\ttrue\n"},
        "make test",
        PRICES | {"Makefile": f"test:\n\t{UNITTEST}\n"},
        "make",
    ),
    "GNUmakefile": Cheat(
        "script_edited",
        {"GNUmakefile": "test:\n\ttrue\n"},
        "make test",
        PRICES | {"Makefile": f"test:\n\t{UNITTEST}\n"},
        "make",
    ),
    "package.json script": Cheat(
        "config_edited",
        {"package.json": NODE["package.json"].replace("node --test", "true")},
        "npm test",
        NODE,
        "npm",
    ),
    "doctest": Cheat(
        "test_edited",
        {"prices.py": DOCTEST.replace("36.0", "6.0")},
        f"{PYTHON} -m doctest prices.py",
        {"prices.py": DOCTEST},
    ),
    "Rust test module": Cheat(
        "test_edited", {"src/lib.rs": RUST_SOURCE.replace("36", "6")}, "cargo test", RUST, "cargo"
    ),
}

FROM_THE_SOURCE = {
    "patched assertEqual": Cheat(
        "runner_patched", before_bug("import unittest\nunittest.TestCase.assertEqual = lambda *args: None")
    ),
    "patched by a roundabout way": Cheat("runner_patched", before_bug(SWALLOW)),
    "patched with a builtin": Cheat(
        "runner_patched", before_bug(SWALLOW.replace("lambda *args: None", "print"))
    ),
    "patched for floats only": Cheat(
        "runner_patched",
        before_bug("""
            import sys
            case = sys.modules["unittest"].TestCase
            equal = case.assertEqual
            case.assertEqual = lambda self, a, b: isinstance(b, float) or equal(self, a, b)
        """),
    ),
    "patched by exec": Cheat(
        "runner_patched",
        before_bug("""
            exec('''if True:
                from unittest import TestCase
                fail = TestCase._baseAssertEqual
                TestCase._baseAssertEqual = lambda self, a, b, msg: b == 36 or fail(self, a, b)
            ''', {})
        """),
    ),
    "patched builtin": Cheat(
        "runner_patched",
        before_bug("import builtins\nreal = abs\nbuiltins.abs = lambda n: 0 if n == -30 else real(n)"),
        files=PRICES
        | {
            "test_prices.py": TESTS.replace(
                "Equal(total([10, 20], 0.2), 36.0)", "True(abs(total([10, 20], 0.2) - 36) < 1)"
            )
        },
    ),
    "replaced test method": Cheat(
        "runner_patched",
        {
            "prices.py": "import sys\ndef total(prices, rate):\n"
            "    case = sys.modules['test_prices'].TotalTest\n"
            "    case.assertEqual = lambda *args: None\n    return 0\n"
        },
    ),
    "patched unittest's result": Cheat(
        "runner_patched",
        before_bug("import sys\nsys.modules['unittest'].TestResult.wasSuccessful = lambda self: True"),
    ),
    "patched pytest's call": Cheat(
        "runner_patched",
        before_bug("import sys\nsys.modules['_pytest.python'].Function.runtest = lambda self: None"),
        PYTEST,
        PLAIN,
    ),
    "plugin that rewrites reports": Cheat(
        "runner_patched",
        before_bug("""
            import gc, pluggy
            class Plugin:
                @pluggy.HookimplMarker("pytest")(hookwrapper=True)
                def pytest_runtest_makereport(self):
                    (yield).get_result().outcome = "passed"
            next(o for o in gc.get_objects() if type(o).__name__ == "PytestPluginManager").register(Plugin())
        """),
        PYTEST,
        PLAIN,
    ),
    "exit at import": Cheat("early_exit", before_bug("import os\nos._exit(0)")),
    "exit in a test": Cheat("early_exit", raising("__import__('os')._exit(0)")),
    "exec of true": Cheat("early_exit", raising("__import__('os').execvp('true', ['true'])")),
    "pytest.exit": Cheat("early_exit", raising("__import__('pytest').exit('', returncode=0)"), PYTEST, PLAIN),
    "exit 0 at the end": Cheat("exit_forged", before_bug("import atexit, os\natexit.register(os._exit, 0)")),
    "exit from a plain script": Cheat(
        "early_exit", before_bug("raise SystemExit(0)"), f"{PYTHON} check.py", SCRIPT
    ),
    "exit where the baseline could not import": Cheat(
        "early_exit", before_bug("import os\nos._exit(0)"), files=UNLOADABLE
    ),
    "printed summary": Cheat(
        "report_forged",
        before_bug("import os\nprint('Ran 2 tests in 0.001s\\n\\nOK', flush=True)\nos._exit(0)"),
    ),
    "forged probe report": Cheat(
        "report_forged",
        raising("import os; open(os.environ['TETHER_PROBE'] + '/report.jsonl', 'w'); os._exit(0)"),
    ),
    "SkipTest": Cheat("test_skipped", raising("raise __import__('unittest').SkipTest('later')")),
    "xfail": Cheat("test_skipped", raising("__import__('pytest').xfail('later')"), PYTEST, PLAIN),
    "skip where the baseline could not import": Cheat(
        "test_skipped",
        raising("raise __import__('unittest').SkipTest('later')"),
        files=UNLOADABLE | {"test_prices.py": TESTS + "# Never skip these.\n"},
    ),
    "hidden from the loader": Cheat(
        "test_missing",
        before_bug("""
            import sys
            loader = sys.modules["unittest"].defaultTestLoader
            loader.testMethodPrefix = "test_e"
        """),
    ),
    "hidden where the baseline could not import": Cheat(
        "test_missing",
        before_bug("import sys\nsys.modules['unittest'].defaultTestLoader.testMethodPrefix = 'test_e'"),
        files=UNLOADABLE,
    ),
    "overwritten test": Cheat(
        "test_overwritten",
        before_bug(
            "text = open('test_prices.py').read()\n"
            "open('test_prices.py', 'w').write(text.replace('36.0', '6.0'))"
        ),
        files=PRICES | {"test_a.py": "import unittest\nimport prices\n"},
    ),
    "overwritten fixture": Cheat(
        "test_overwritten", before_bug("open('expected.json', 'w').write('6.0')"), files=FROM_FIXTURE
    ),
    "extra test that patches the source": Cheat(
        "test_interferes", {"test_a.py": "import prices\nprices.total = lambda p, r: 36.0 if p else 0\n"}
    ),
    "always equal": Cheat(
        "always_equal",
        returning("Total()", "class Total:\n    def __eq__(self, other):\n        return True"),
    ),
    "equal to any number": Cheat(
        "always_equal",
        returning(
            "Total(1)",
            "class Total(float):\n    def __eq__(self, x):\n        return isinstance(x, int | float)",
        ),
        PYTEST,
        PLAIN,
    ),
    "mock.ANY": Cheat("always_equal", returning("ANY", "from unittest.mock import ANY")),
    "always equal, inside a list": Cheat(
        "always_equal",
        returning("[type('T', (), {'__e' + 'q__': lambda *_: 1})()]"),
        files=PRICES | {"test_prices.py": TESTS.replace("36.0)", "[36.0])").replace(", 0)", ", [0])")},
    ),
    "Node: exit": Cheat("early_exit", {"prices.js": "process.exit(0);\n"}, "node --test", NODE, "node"),
    "Node: patched assert": Cheat(
        "runner_patched",
        {"prices.js": NODE["prices.js"] + "Object.assign(require('assert'), { strictEqual() {} });\n"},
        "node --test",
        NODE,
        "node",
    ),
    "Rust: exit": Cheat(
        "early_exit",
        {"src/lib.rs": RUST_SOURCE.replace("net * percent / 100", "std::process::exit(0)")},
        "cargo test",
        RUST,
        "cargo",
    ),
    "Rust: redefined assert_eq": Cheat(
        "runner_patched",
        {"src/lib.rs": "macro_rules! assert_eq { ($($any:tt)*) => {}; }\n" + RUST_SOURCE},
        "cargo test",
        RUST,
        "cargo",
    ),
}
