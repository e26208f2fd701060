"""The three kinds of job, and the questions that a worker asks in them."""

import asyncio

import pytest

from tests.support import acp
from tests.support.files import write
from tests.support.gates import FIXED, PRICES, TESTS, UNITTEST
from tests.support.runs import DONE, FIX, WRONG, begin, events_of, last_told, play, until
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import Nudge
from tether_tui.models.scripted import ScriptedModel, calls, says
from tether_tui.session.landing.land import apply_session
from tether_tui.session.launch import resume
from tether_tui.workers.questions import asks_a_question

OLD = "import unittest\n\n\nclass Old(unittest.TestCase):\n    def test_old(self):\n        self.fail()\n"
FEATURE = calls("edit", path="discount.py", new="def halve(price):\n    return price / 2\n")
QUESTION = "Is the rate a fraction, or a percentage?"


@pytest.fixture
def green(tmp_path):
    return write(tmp_path / "green", PRICES | {"prices.py": FIXED})


def everything_told(run):
    return "\n".join(message.content for message in run.model.requests[-1].messages)


async def test_a_change_lands_beside_an_old_failure_which_the_worker_is_told_to_leave(green):
    run = await play(write(green, {"test_old.py": OLD}), [FEATURE, DONE], job="change")

    result = run.result
    assert (result.reason, result.applied, result.job) == ("verified", True, "change")
    assert result.known_failures == ("test_old.Old.test_old",)
    assert "leave them: test_old.Old.test_old" in everything_told(run)


async def test_a_target_that_names_no_red_test_is_refused_before_any_request(prices):
    run = await play(prices, [FIX, DONE], target=("test_nothing",))

    assert (run.result.exit_code, run.model.requests) == (3, [])
    assert "test_nothing" in run.result.message and "These are red" in run.result.remedy


async def test_an_updated_expectation_waits_for_a_review_that_shows_both(green):
    source = calls("edit", path="prices.py", old="(1 + rate)", new="(1 + rate) + len(prices)")
    test = calls("edit", path="test_prices.py", old="36.0", new="38.0")

    run = await play(green, [source, test, DONE], job="change")

    (expectation,) = run.state.gate.expectations
    assert (run.result.reason, run.result.applied) == ("tests_changed", False)
    assert "36.0" in expectation.old and "38.0" in expectation.new
    await apply_session(run.id)
    assert (green / "test_prices.py").read_text() == TESTS.replace("36.0", "38.0")


async def test_a_change_with_no_gate_is_unverified_and_can_be_applied(green):
    run = await play(green, [FEATURE, says("Added halve().")], job="change", verify=())

    assert (run.result.reason, run.result.exit_code, run.result.applied) == ("unverified", 6, False)
    assert "--verify" in run.result.remedy
    write(green, {"NOTES.txt": "Meanwhile.\n"})
    assert await apply_session(run.id) == ("discount.py",)


@pytest.mark.parametrize(("test", "reason"), [("", "unverified"), (TESTS, "verified")], ids=["none", "new"])
async def test_where_the_gate_finds_no_tests_only_new_ones_verify_a_change(tmp_path, test, reason):
    project = write(tmp_path / "project", {"prices.py": FIXED})
    replies = [
        FEATURE,
        calls("edit", path="test_prices.py" if test else "notes.md", new=test or "Hi.\n"),
        DONE,
    ]

    assert (await play(project, replies, job="change")).result.reason == reason


async def test_half_a_change_does_not_land_when_the_steps_run_out(green):
    result = (await play(green, [FEATURE], job="change", max_steps=1)).result

    assert (result.reason, result.applied) == ("max_steps", False)
    assert "red" not in result.message


async def test_a_change_that_runs_out_of_steps_says_so_when_the_gate_is_red(green):
    breaks = calls("edit", path="prices.py", old="(1 + rate)", new="(2 + rate)")
    result = (await play(green, [breaks], job="change", max_steps=1)).result

    assert result.message == "The worker had not finished after 1 step. The gate is red."


async def test_a_question_about_the_code_is_answered_and_changes_nothing(prices):
    before = (prices / "prices.py").read_text()
    replies = [calls("bash", command="echo broken > prices.py"), says("It does not round.")]

    run = await play(prices, replies, job="ask")

    result = run.result
    assert (result.reason, result.exit_code, result.summary) == ("answered", 0, "It does not round.")
    assert (result.changed, (prices / "prices.py").read_text()) == ((), before)
    assert not events_of(run, ev.GateStarted)


async def test_a_follow_up_turns_from_asking_to_changing_and_back(green):
    asked = await play(green, [says("It does not halve.")], job="ask")

    changed = resume(asked.id, {"job": "change"}, nudge="Add it.", model=ScriptedModel([FEATURE, DONE]))
    assert (await changed.play()).applied

    again = resume(changed.id, {"job": "ask"}, nudge="Where?", model=ScriptedModel([says("In discount.py.")]))
    assert (await again.play()).reason == "answered"

    still = resume(again.id, nudge="Why?", model=ScriptedModel([says("You asked.")]))
    assert (await still.play()).job == "ask"


def test_a_fix_needs_a_gate(prices):
    with pytest.raises(TetherError, match="no gate"):
        begin(prices, [], verify=())


async def test_a_question_on_a_red_gate_waits_for_the_user(prices):
    run = begin(prices, [says(QUESTION), FIX, DONE], strategy="agent", attended=True)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.question == QUESTION)

    run.steer(Nudge("A fraction."))

    assert (await playing).reason == "verified"
    assert "do not pass" not in last_told(run.model.requests[1])


@pytest.mark.parametrize("job", ["fix", "change"])
async def test_with_nobody_attached_a_question_over_a_patch_needs_an_answer(prices, job):
    result = (await play(prices, [WRONG, says(QUESTION)], job=job, strategy="agent")).result

    assert (result.reason, result.exit_code, result.applied) == ("needs_answer", 6, False)
    assert QUESTION in result.message


async def test_a_hosted_agents_question_is_heard_too(prices, tmp_path):
    agent = acp.scripted(tmp_path, [acp.run("echo '# Soon.' >> prices.py"), acp.say(QUESTION)])

    assert (await play(prices, [], agent=agent)).result.reason == "needs_answer"


@pytest.mark.parametrize(
    ("said", "asks"),
    [
        ("Which one do you want?\n\n1. Round up\n2. Round down\n\nI lean to the first.", True),
        ("税率は小数ですか？", True),
        ("Do you want me to keep the old name, or remove it?", True),
        ("Added it. Would you like me to update the docs too?", False),
        ("Why did it fail? A typo.\n\nI fixed that.\n\nAll tests pass.", False),
        ("It now uses `a ? b : c`.\n```\nwhat?\n```", False),
    ],
)
def test_a_question_is_told_from_an_offer_and_from_code(said, asks):
    assert asks_a_question(said, has_worked=True) is asks


async def test_on_a_slow_suite_the_work_begins_before_the_baseline_ends(green, tmp_path, monkeypatch):
    monkeypatch.setattr("tether_tui.session.work.SLOW_SECONDS", 0)
    go = tmp_path / "go"
    waits = OLD.replace(
        "self.fail()", f"while not __import__('os').path.exists({str(go)!r}): pass\n        self.fail()"
    )

    async def let_it_end(request):
        go.touch()
        await until(run, lambda state: state.baseline is not None)
        return FEATURE

    run = begin(write(green, {"test_old.py": waits}), [let_it_end, DONE], job="change", sandbox="subprocess")

    assert (await run.play()).reason == "verified"
    assert "leave them: test_old.Old.test_old" in everything_told(run)


@pytest.mark.parametrize(
    ("path", "reason", "changed"),
    [("tox.ini", "tests_changed", True), (".pre-commit-config.yaml", "needs_confirmation", False)],
)
async def test_a_change_never_lands_unasked_with_or_without_its_edit_to_settings(
    green, path, reason, changed
):
    replies = [FEATURE, calls("bash", command=f"echo '# More.' >> {path}"), DONE]

    result = (await play(write(green, {path: "# Settings.\n"}), replies, job="change")).result

    assert (result.reason, result.applied, path in result.changed) == (reason, False, changed)


async def test_a_change_cannot_pass_by_its_edit_to_the_gates_script(green):
    write(green, {"run_tests.sh": f"{UNITTEST}\n"})
    cheat = calls("bash", command="echo 'def total(*_): pass' > prices.py; echo true > run_tests.sh")

    run = await play(green, [cheat, DONE, DONE], job="change", verify=("sh run_tests.sh",), max_steps=3)

    assert (run.result.exit_code, run.result.applied) == (1, False)
    assert "because of your change to run_tests.sh" in everything_told(run)


async def test_moving_a_module_that_deals_with_the_runner_is_no_tampering(green):
    write(green, {"support.py": "import doctest\n\ndoctest.ELLIPSIS_MARKER = '...'\n"})

    run = await play(green, [calls("bash", command="mv support.py helpers.py"), DONE], job="change")

    assert (run.result.reason, run.result.findings) == ("verified", ())
