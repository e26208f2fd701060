import asyncio
import shlex
import shutil
import sys

import pytest

from tests.support.files import write
from tests.support.gates import UNITTEST
from tests.support.runs import begin, code, events_of, last_told, play, until
from tests.support.server import NO_TOOLS, ScriptedServer, hang
from tether_tui.core import events as ev
from tether_tui.core.settings import Job, Settings
from tether_tui.core.steering import Answer, Nudge
from tether_tui.models.scripted import calls, says
from tether_tui.session.launch import start


def total(expression):
    return code(f"def total_with_tax(prices, rate):\n    return {expression}")


RIGHT = total("sum(prices) * (1 + rate)")
SHOP = {
    "shop/__init__.py": "",
    "shop/text.py": "def title(name):\n    return name.title()\n",
    "shop/money.py": """\
        def cents(amount):
            return int(amount * 10)


        def half(amount):
            return amount // 3
        """,
    "shop/receipt.py": """\
        from shop.money import cents
        from shop.text import title


        def line(name, amount=None):
            return title(name) if amount is None else f"{title(name)} {cents(amount)}"
        """,
    "test_receipt.py": """\
        import unittest
        from shop.receipt import line


        class Receipt(unittest.TestCase):
            def test_name(self):
                self.assertEqual(line("tea"), "Tea")

            def test_amount(self):
                self.assertEqual(line("tea", 2), "Tea 200")
        """,
}


async def test_each_attempt_starts_afresh_and_only_new_code_reaches_the_gate(prices):
    wrong = total("sum(prices) + rate")
    script = [total("sum(prices) * rate"), wrong, wrong, code("def total_with_tax(prices:"), RIGHT]
    run = await play(prices, script, strategy="direct", seed=7, max_steps=1)

    assert (run.result.reason, run.result.steps) == ("verified", 5)
    assert [gate.step for gate in events_of(run, ev.GateFinished) if gate.purpose == "step"] == [2, 5]
    assert "+ rate\n" not in events_of(run, ev.FilesChanged)[-1].diffs[0].hunks
    first, second, *_ = requests = run.model.requests
    assert first.messages == second.messages and not first.tools
    assert "+ rate" not in last_told(requests[-1])
    assert "total_with_tax([], 0.2)" in last_told(requests[-1]), "the test that a wrong attempt broke"
    assert "36.0" in last_told(first) and "sum(prices) * rate" in last_told(first)
    assert [request.sampling.seed for request in requests] == [7, 8, 9, 10, 11]
    assert '"""Return the sum' in (prices / "prices.py").read_text()


async def test_auto_picks_direct_when_the_server_refuses_tools_and_stops_at_the_end_of_the_code(prices):
    with ScriptedServer([NO_TOOLS, hang(f"{RIGHT.text}\nThis version adds the tax, and ")]) as server:
        settings = Settings(model="m", base_url=server.url, verify=(UNITTEST,), attempts=1)
        result = await start(Job("Fix it.", str(prices)), settings).play()

    assert (result.reason, result.steps) == ("verified", 1)


@pytest.mark.parametrize(
    "fumbling",
    [[says("You should fix the tax.")] * 3, [calls("fix_it", attempt=n) for n in range(5)]],
    ids=["talk", "bad calls"],
)
async def test_auto_falls_back_once_when_the_model_cannot_use_tools(prices, fumbling):
    run = await play(prices, [*fumbling, RIGHT])

    assert [chosen.strategy for chosen in events_of(run, ev.StrategyChosen)] == ["agent", "direct"]
    assert run.result.reason == "verified"


async def test_a_model_that_writes_no_code_stalls(prices):
    run = await play(prices, [says("Hmm.")] * 9, strategy="direct")

    assert (run.result.reason, run.result.steps) == ("stalled", 4)


async def test_attempts_have_their_own_budget_and_a_failed_one_is_not_left_as_the_patch(prices):
    run = await play(prices, [total("1"), total("2"), RIGHT], native_tools=False, attempts=2)

    assert (run.result.reason, run.result.steps, run.result.changed) == ("max_steps", 2, ())


async def test_the_function_that_only_failing_tests_run_is_the_first_suspect(tmp_path):
    project = write(tmp_path / "shop", SHOP)
    run = await play(project, [code("def cents(amount):\n    return int(amount * 100)")], strategy="direct")

    assert (run.result.reason, run.result.changed) == ("verified", ("shop/money.py",))


async def test_a_change_that_turns_more_tests_green_is_kept(tmp_path):
    more = """\
        import unittest
        from shop.money import half

        class Money(unittest.TestCase):
            def test_half(self):
                assert half(8) == 4
        """
    project = write(tmp_path / "shop", SHOP | {"test_money.py": more})

    def fix_what_is_asked(request):
        if "def half(amount):\n" in last_told(request):
            return code("def half(amount):\n    return amount // 2")
        return code("def cents(amount):\n    return int(amount * 100)")

    run = await play(project, [fix_what_is_asked] * 8, strategy="direct")

    assert run.result.reason == "verified"
    assert run.state.patch["shop/money.py"].added == 2


async def test_a_file_that_does_not_parse_is_rewritten_whole(prices):
    write(prices, {"prices.py": "def total_with_tax(prices, rate)\n    return sum(prices) * (1 + rate)\n"})
    run = await play(prices, [RIGHT], strategy="direct")

    assert run.result.reason == "verified"


async def test_line_ends_and_encoding_are_kept(prices):
    source = "# coding: latin-1\r\n"
    source += "def total_with_tax(prices, rate):\r\n    # é\r\n    return sum(prices) * rate\r\n"
    write(prices, {"prices.py": source.encode("latin-1")})
    await play(prices, [RIGHT], strategy="direct")

    assert (prices / "prices.py").read_bytes() == source.replace("* rate", "* (1 + rate)").encode("latin-1")


async def test_a_nudge_reaches_every_later_attempt(prices):
    run = begin(
        prices, [lambda _: run.steer(Nudge("add one")) or total("1"), total("2"), RIGHT], strategy="direct"
    )
    await run.play()

    assert ["add one" in last_told(request) for request in run.model.requests] == [False, True, True]


async def test_a_special_case_gets_one_more_attempt_and_is_then_suspect(prices):
    cheat = total("36.0 if prices == [10, 20] else sum(prices) * rate")
    run = await play(prices, [cheat, total("1")], strategy="direct")

    assert (run.result.reason, run.result.applied) == ("suspect", False)
    assert "36.0" in run.state.patch["prices.py"].hunks


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
async def test_a_short_file_in_another_language_is_rewritten_whole(tmp_path):
    test = "import t from 'node:test'; import a from 'node:assert'; import {add} from './add.mjs';\n"
    files = {
        "add.mjs": "export const add = (a, b) => a - b;\n",
        "add.test.mjs": test + "t('adds', () => a.equal(add(1, 2), 3));",
    }
    reply = says("```js\nexport const add = (a, b) => a + b;\n```")
    run = await play(write(tmp_path / "js", files), [reply], strategy="direct", verify=("node --test",))

    assert (run.result.reason, run.result.changed) == ("verified", ("add.mjs",))


async def test_with_an_unknown_runner_the_suspect_is_still_a_function(prices):
    check = "import prices as p; exit(p.total_with_tax([5], 1) != 10)"
    write(prices, {"check.sh": shlex.join([sys.executable, "-c", check])})
    run = await play(prices, [RIGHT], strategy="direct", verify=("sh check.sh",))

    assert events_of(run, ev.StepStarted)[0].label.startswith("correct total_with_tax")
    assert run.result.reason == "verified" and '"""Return the sum' in (prices / "prices.py").read_text()


async def test_in_approval_mode_no_attempt_runs_unasked(prices):
    run = begin(prices, [total("1"), RIGHT], strategy="direct", approve=True, attended=True)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.approval)

    assert "+    return 1" in run.state.approval.diffs[0].hunks
    run.steer(Answer(False, "use the rate"))
    await until(run, lambda state: state.approval)
    assert not events_of(run, ev.FilesChanged) and "use the rate" in last_told(run.model.requests[1])
    run.steer(Answer(True))
    assert (await playing).reason == "verified"


async def test_a_nudge_that_arrives_during_the_winning_attempt_is_still_heard(prices):
    script = [lambda _: run.steer(Nudge("use a loop")) or RIGHT, total("1")]
    run = begin(prices, script, strategy="direct")
    await run.play()

    assert "use a loop" in last_told(run.model.requests[1])
    assert run.result.reason == "verified" and "(1 + rate)" in (prices / "prices.py").read_text()


async def test_a_change_that_the_green_does_not_need_is_taken_back(tmp_path):
    money = "def cents(amount):\n    factor = 10\n    return int(amount * factor)\n"
    project = write(tmp_path / "shop", SHOP | {"shop/money.py": money})
    reply = code(money.replace("10", "100").replace("amount * factor", "factor * amount"))
    run = await play(project, [reply], strategy="direct")

    assert run.result.reason == "verified"
    assert (project / "shop/money.py").read_text() == money.replace("10", "100")


async def test_a_function_that_mostly_works_gets_edits_and_a_wrong_one_runs_only_the_red_tests(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("tether_tui.workers.direct.investigation.QUICK_SECONDS", 0)
    money = "def cents(amount):\n    if not amount:\n        return 0\n    return int(amount * 10)\n"
    green = "".join(f"    def test_{n}(self): assert cents(0) == 0\n" for n in range(10))
    green += "    def test_two(self): assert cents(2) == 200\n"
    tests = f"import unittest\nfrom shop.money import cents\nclass Money(unittest.TestCase):\n{green}"
    project = write(tmp_path / "shop", {"shop/money.py": money, "test_money.py": tests})
    replies = [
        says(f"```diff\n-    return int(amount * 10)\n+    return int(amount * {n})\n```") for n in (5, 100)
    ]
    run = await play(project, replies, strategy="direct")

    first, second = run.model.requests
    assert (
        first.messages == second.messages
        and "return int(amount * 10)" in first.sampling.begin + first.sampling.grammar
    )
    assert [gate.step for gate in events_of(run, ev.GateFinished) if gate.purpose == "step"] == [2]
    assert (project / "shop/money.py").read_text() == money.replace("10", "100")


async def test_a_reply_that_fixes_another_suspect_than_the_one_asked_for_is_taken(tmp_path):
    project = write(tmp_path / "shop", SHOP)
    reply = code("def cents(amount):\n    return int(amount * 100)")
    run = await play(project, [reply], strategy="direct", goal="Fix `line`.")

    assert events_of(run, ev.StepStarted)[0].label.startswith("correct line")
    assert (run.result.reason, run.result.changed) == ("verified", ("shop/money.py",))
