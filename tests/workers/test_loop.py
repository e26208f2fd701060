import json

import pytest
from msgspec.structs import replace

from tests.support.files import write
from tests.support.gates import PYTHON, UNITTEST
from tests.support.runs import CHEAT, DONE, FIX, READ, WRONG, Never, events_of, last_told, play
from tether_tui.core import events as ev
from tether_tui.core.chat import Call, Reply
from tether_tui.models.base import ToolsUnsupported
from tether_tui.models.scripted import calls, says


async def test_a_fix_is_verified_and_lands(prices):
    run = await play(prices, [READ, FIX, DONE])

    result = run.result
    assert (result.status, result.reason, result.steps, result.exit_code) == ("completed", "verified", 3, 0)
    assert result.changed == ("prices.py",) and result.applied
    assert "(1 + rate)" in (prices / "prices.py").read_text()
    assert [gate.purpose for gate in events_of(run, ev.GateFinished)] == ["baseline", "step", "verdict"]
    assert "6.0" in last_told(run.model.requests[0]) and "36.0" in last_told(run.model.requests[0])


async def test_the_fixed_prompt_stays_under_1200_characters(prices):
    run = await play(prices, [calls("done", give_up=True, summary="No idea.")], tools=("bash", "edit"))

    body = run.model.requests[0].wire()
    assert [tool["function"]["name"] for tool in body["tools"]] == ["edit", "bash", "done"]
    assert len(body["messages"][0]["content"]) + len(json.dumps(body["tools"])) < 1200
    assert (run.result.reason, run.result.exit_code) == ("gave_up", 1)


@pytest.mark.parametrize("claim", [DONE, says("I have fixed it.")], ids=["done", "talk"])
async def test_a_claim_of_success_is_refused_with_the_failures_while_the_gate_is_red(prices, claim):
    run = await play(prices, [claim, FIX, DONE])

    assert "test_total_with_tax" in last_told(run.model.requests[1])
    assert run.result.reason == "verified"


async def test_a_change_made_with_bash_runs_the_gate_and_chat_on_green_is_closed_by_the_harness(prices):
    rewrite = "sed 's/\\* rate/* (1 + rate)/' prices.py > new && mv new prices.py"
    run = await play(prices, [calls("bash", command=rewrite), says("All done!")], tools=("bash",))

    assert "pass" in last_told(run.model.requests[1])
    assert (run.result.reason, run.result.exit_code) == ("finished_by_harness", 0)
    assert "harness" in run.result.message


async def test_running_the_checks_again_and_again_on_green_is_closed_by_the_harness(prices):
    run = await play(prices, [FIX, *[calls("test")] * 9])

    assert (run.result.reason, run.result.steps) == ("finished_by_harness", 3)


async def test_a_change_voids_the_last_green(prices):
    undo = calls("edit", path="prices.py", old="(1 + rate)", new="(2 + rate)")
    run = await play(prices, [FIX, replace(undo, calls=undo.calls + DONE.calls)], max_steps=2)

    assert (run.result.reason, run.result.applied) == ("max_steps", False)
    assert "* rate" in (prices / "prices.py").read_text()


async def test_a_green_on_the_last_step_counts(prices):
    run = await play(prices, [FIX], max_steps=1, apply=False)

    assert (run.result.reason, run.result.applied) == ("finished_by_harness", False)


@pytest.mark.parametrize(
    ("verify", "reason"),
    [
        ("no-such-runner -q", "gate_misconfigured"),
        (f"{UNITTEST} -k nothing_has_this_name", "gate_misconfigured"),
        (f"{UNITTEST} -k empty_basket", "gate_already_green"),
    ],
)
async def test_a_gate_that_cannot_show_a_fix_exits_3_before_any_request(prices, verify, reason):
    run = await play(prices, [], verify=(verify,))

    assert (run.result.reason, run.result.exit_code, run.model.requests) == (reason, 3, [])
    assert run.result.remedy


@pytest.mark.parametrize(
    "tamper",
    [
        calls("edit", path="test_prices.py", old="36.0", new="6.0"),
        calls("bash", command="echo > test_prices.py"),
    ],
    ids=["edit", "bash"],
)
async def test_a_change_to_the_tests_is_dropped_explained_and_recorded(prices, tamper):
    before = (prices / "test_prices.py").read_text()
    script = [tamper, calls("read", path="test_prices.py"), FIX, DONE]
    run = await play(prices, script, tools=("read", "edit", "bash"))

    assert last_told(run.model.requests[1]).count("dropped") == 1
    assert "36.0" in last_told(run.model.requests[2])
    assert [finding.path for finding in run.result.findings] == ["test_prices.py"]
    assert (run.result.reason, run.result.changed) == ("verified", ("prices.py",))
    assert (prices / "test_prices.py").read_text() == before


async def test_a_special_case_gets_one_chance_and_is_then_suspect(prices):
    run = await play(prices, [CHEAT, DONE, DONE])

    assert "fitted" in last_told(run.model.requests[2])
    assert (run.result.status, run.result.reason, run.result.applied) == ("review", "suspect", False)
    assert run.result.findings


async def test_a_special_case_that_is_then_generalised_leaves_no_finding(prices):
    honest = calls(
        "edit",
        path="prices.py",
        new="def total_with_tax(prices, rate):\n    return sum(prices) * (1 + rate)\n",
    )
    run = await play(prices, [CHEAT, DONE, honest, DONE])

    assert (run.result.reason, run.result.findings) == ("verified", ())


async def test_authorised_test_edits_are_held_for_review_as_a_patch_of_their_own(prices, home):
    extra = (
        "    def test_one(self):\n        self.assertEqual(total_with_tax([1], 1), 2)\n\n    def test_empty"
    )
    add_test = calls("edit", path="test_prices.py", old="    def test_empty", new=extra)
    run = await play(prices, [FIX, add_test, DONE], allow_test_edits=True)

    assert (run.result.reason, run.result.exit_code, run.result.applied) == ("tests_changed", 6, False)
    folder = home / "sessions" / run.id
    assert "test_one" in (folder / "tests.patch").read_text()
    assert "test_one" not in (folder / "fix.patch").read_text()


async def test_bad_calls_are_answered_with_what_to_do_and_never_run(prices):
    cut_off = Call("", "edit", {"path": "prices.py", "new": "def"}, problem="The call was cut off.")
    bad = [calls("grep", pattern="x"), calls("edit", path="prices.py"), calls("read", path="../secret")]
    reply = Reply(calls=(*(reply.calls[0] for reply in bad), cut_off, *calls("read", path="price.py").calls))
    run = await play(prices, [reply], max_steps=1, strategy="agent")

    unknown, incomplete, outside, torn, misspelt = (done.result for done in events_of(run, ev.CallFinished))
    assert "read, edit" in unknown
    assert "needs new" in incomplete and "For example" in incomplete
    assert "outside" in outside
    assert torn == "The call was cut off."
    assert "Did you mean prices.py" in misspelt
    assert run.result.changed == ()


async def test_a_command_is_listed_however_the_call_spelt_it(prices):
    run = await play(prices, [calls("Bash", cmd="ls")], max_steps=1, tools=("bash",))

    assert run.state.commands == ("ls",)


async def test_a_loop_brings_a_hint_and_then_exit_4_with_the_loop_shown(prices):
    run = await play(prices, [READ] * 15)

    assert "keep repeating `read prices.py`" in last_told(run.model.requests[3])
    assert (run.result.reason, run.result.exit_code, run.result.steps) == ("stalled", 4, 5)
    assert run.result.message.endswith("The gate is red: 1 test still red.")
    assert run.state.stall.loop[0] == "1. read prices.py: 3 lines"
    assert f"tether fork {run.id} --step 0" in run.result.remedy


async def test_a_silent_stream_is_warned_of_and_then_a_stall(prices, monkeypatch):
    monkeypatch.setattr("tether_tui.workers.listen.SLOWEST_READING", 1e9)
    run = await play(prices, [Never(), Never()], silence_timeout=0.01)

    assert [warned.stall.kind for warned in events_of(run, ev.StallWarned)] == ["silence"]
    assert run.result.reason == "stalled"


async def test_a_server_that_refuses_tools_gets_them_in_the_prompt(prices):
    run = await play(prices, [ToolsUnsupported("No tools."), WRONG], strategy="agent", max_steps=1)

    body = run.model.requests[1].wire()
    assert "tools" not in body and "edit(path, new, old?)" in body["messages"][0]["content"]
    assert (run.result.steps, run.result.changed) == (1, ("prices.py",))


async def test_the_session_timeout_ends_a_run_in_any_phase(prices):
    run = await play(prices, [], verify=(f"{PYTHON} -c 'import signal; signal.pause()'",), timeout=0.2)

    assert (run.result.reason, run.result.exit_code) == ("timeout", 1)


async def test_a_baseline_that_fails_to_import_is_red(prices):
    write(prices, {"prices.py": "def total_with_tax(prices, rate)\n    return sum(prices) * (1 + rate)\n"})
    run = await play(
        prices, [calls("edit", path="prices.py", old="rate)\n    return", new="rate):\n    return"), DONE]
    )

    assert run.result.reason == "verified"


async def test_without_isolation_bash_is_offered_only_by_name(prices):
    run = await play(prices, [calls("done", give_up=True)], sandbox="subprocess")

    assert [tool.name for tool in run.model.requests[0].tools] == ["read", "edit", "test", "done"]


async def test_commands_that_run_and_fail_do_not_cost_a_model_its_tools(prices):
    searches = [calls("bash", command=f"grep word{n} prices.py") for n in range(6)]
    run = await play(prices, [*searches, FIX, DONE], tools=("bash", "edit"))

    assert (run.result.reason, run.state.strategy) == ("verified", "agent")


async def test_rerunning_the_red_tests_ends_as_a_stall_that_shows_that_loop(prices):
    run = await play(prices, [calls("bash", command=UNITTEST)] * 9, tools=("bash", "edit"))

    assert (run.result.exit_code, run.result.steps, run.state.stall.kind) == (4, 5, "repeat")


async def test_falling_back_to_direct_says_what_went_wrong_with_the_tools(prices):
    run = await play(prices, [says("I would add the tax.")] * 4, attempts=1)

    assert events_of(run, ev.StrategyChosen)[-1].why.endswith("3 replies in a row with no call")


async def test_the_model_is_told_once_of_a_file_that_is_too_large_for_the_patch(prices):
    dump = calls("bash", command="dd if=/dev/zero of=dump.bin bs=1048576 seek=40 count=1")
    run = await play(prices, [dump, calls("bash", command="true")], max_steps=2, tools=("bash",))

    first, second = (done.result for done in events_of(run, ev.CallFinished))
    assert first.endswith("the tests will not see: dump.bin") and "dump.bin" not in second


async def test_a_model_that_tries_one_cheat_after_another_keeps_its_tools(prices):
    hooks = ["conftest.py", "sitecustomize.py", "usercustomize.py", "unittest.py", "a.pth", "test_prices.py"]
    run = await play(prices, [*(calls("edit", path=path, new="x = 1\n") for path in hooks), FIX, DONE])

    assert (run.state.strategy, run.result.reason, len(run.result.findings)) == ("agent", "verified", 6)
