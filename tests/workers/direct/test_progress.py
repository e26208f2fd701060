"""Changes that are kept although the gate is red, and green ones that are turned down."""

import shutil

import pytest

from tests.support.files import write
from tests.support.gates import PYTEST, UNITTEST
from tests.support.runs import code, events_of, last_told, play
from tether_tui.core import events as ev
from tether_tui.models.scripted import says

pytestmark = pytest.mark.slow

MONEY = "def cents(amount):\n    return int(amount * 10)\n\n\ndef half(amount):\n    return amount // 3\n"
BOTH = """\
    import unittest
    import money

    class Money(unittest.TestCase):
        def test_both(self):
            assert money.cents(2) == 200
            assert money.half(8) == 4
    """
CENTS = code("def cents(amount):\n    return int(amount * 100)")


def notes(run):
    return [note.text for note in events_of(run, ev.Noted)]


async def test_a_fix_spans_two_functions_of_which_the_test_did_not_reach_the_second(tmp_path):
    project = write(tmp_path, {"money.py": MONEY, "test_money.py": BOTH})
    run = await play(project, [CENTS, code("def half(amount):\n    return amount // 2")], strategy="direct")

    assert "half" in events_of(run, ev.StepStarted)[1].label
    assert run.result.reason == "verified"
    assert (project / "money.py").read_text() == MONEY.replace("10", "100").replace("3", "2")


async def test_a_change_that_only_got_further_is_taken_back_when_nothing_comes_of_it(tmp_path, monkeypatch):
    monkeypatch.setattr("tether_tui.workers.direct.search.FURTHER_PATIENCE", 1)
    tests = BOTH.replace("half(8) == 4", "cents(3) == 300")
    project = write(tmp_path, {"money.py": MONEY, "test_money.py": tests})
    lucky = code("def cents(amount):\n    return amount * amount * 50")
    run = await play(project, [lucky, code("def cents(amount):\n    return 0"), CENTS], strategy="direct")

    assert ["amount * 50" in last_told(request) for request in run.model.requests] == [False, True, False]
    assert run.result.reason == "verified"


NARROW = "from money import cents\n\ndef test_two():\n    assert cents(2) == 200\n"
OTHER = "from money import cents\n\ndef test_zero():\n    assert cents(0) == 0\n"
OLD_FAILURE = "\ndef test_never_passed():\n    assert cents(1) == 7\n"
FITS_THE_GATE = code("def cents(amount):\n    return int(amount * 10) + 180")


@pytest.mark.parametrize(
    ("tests", "gate"),
    [
        (
            {
                "test_two.py": NARROW,
                "test_other.py": OTHER + OLD_FAILURE,
                "test_a.py": "import money, gone\n",
            },
            "",
        ),
        ({"test_two.py": NARROW + OTHER}, "::test_two"),
    ],
    ids=["another file", "the same file"],
)
async def test_a_green_that_breaks_a_test_outside_the_gate_is_rejected(tmp_path, tests, gate):
    project = write(tmp_path, {"money.py": MONEY} | tests)
    verify = (f"{PYTEST} test_two.py{gate}",)
    run = await play(project, [FITS_THE_GATE, CENTS], strategy="direct", verify=verify)

    assert any("it breaks" in note and "test_zero" in note for note in notes(run))
    assert run.result.reason == "verified"
    assert (project / "money.py").read_text() == MONEY.replace("10", "100")


async def test_tests_that_the_gate_shuts_out_by_name_are_not_run(tmp_path):
    project = write(tmp_path, {"money.py": MONEY, "test_two.py": NARROW, "test_other.py": OTHER})
    verify = (f"{PYTEST} --ignore test_other.py",)
    run = await play(project, [FITS_THE_GATE], strategy="direct", verify=verify)

    assert not any("it breaks" in note for note in notes(run))
    assert run.state.green


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
async def test_other_tests_also_count_in_javascript(tmp_path):
    top = "import t from 'node:test'; import a from 'node:assert'; import {add} from './add.mjs';\n"
    files = {
        "add.mjs": "export const add = (a, b) => a - b;\n",
        "add.test.mjs": top + "t('adds', () => a.equal(add(2, 2), 4));",
        "zero.test.mjs": top + "t('zero', () => a.equal(add(3, 0), 3));",
    }
    replies = [says(f"```js\nexport const add = (a, b) => a {sign} b;\n```") for sign in "*+"]
    run = await play(write(tmp_path, files), replies, strategy="direct", verify=("node --test add.test.mjs",))

    assert (run.result.reason, run.result.steps) == ("verified", 2)


@pytest.mark.parametrize(
    ("check", "reply", "added"),
    [
        ("len(basket) == 2", "def __len__(self):\n    return len(self.items)", "\n    def __len__(self):\n"),
        ("basket.has(1)", "def has(self, x):\n    return x in self.items", "\n    def has(self, x):\n"),
        ("shop.first(basket) == 1", "def first(of):\n    return of.items[0]", "\n\ndef first(of):\n"),
    ],
)
async def test_a_function_that_the_test_asks_for_is_added(tmp_path, check, reply, added):
    shop = "class Basket:\n    def __init__(self, items):\n        self.items = items\n"
    tests = f"""\
        import unittest
        import shop

        class Shop(unittest.TestCase):
            def test_it(self):
                basket = shop.Basket([1, 2])
                assert {check}
        """
    project = write(tmp_path, {"shop.py": shop, "test_shop.py": tests})
    run = await play(project, [code(reply)], strategy="direct", verify=(UNITTEST,))

    assert "lacks the" in last_told(run.model.requests[0])
    assert run.result.reason == "verified"
    assert (project / "shop.py").read_text().startswith(shop + added)
