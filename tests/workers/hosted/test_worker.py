import asyncio
import json
import shlex

import psutil
import pytest

from tests.support.acp import ECHO, FIX, HANG, WAIT, run, say, scripted, update
from tests.support.gates import UNITTEST
from tests.support.runs import GOAL, doing, events_of, until
from tether_tui.core import events as ev
from tether_tui.core import steering as st
from tether_tui.core.settings import Job, Settings
from tether_tui.session import launch

EDIT_TEST = run("echo 'import unittest' > test_prices.py")


def begin(project, agent, attended=False, **settings):
    settings = Settings(agent=agent, verify=(UNITTEST,), **settings)
    return launch.start(Job(GOAL, str(project)), settings, attended=attended)


async def play(project, agent, **settings):
    session = begin(project, agent, **settings)
    await session.play()
    return session


def said(session):
    return [event.reply.text for event in events_of(session, ev.ReplyFinished) if event.reply.text]


def children_called(name):
    children = psutil.Process().children(recursive=True)
    return [p for p in psutil.process_iter(["name"]) if p in children and p.info["name"] == name]


async def test_an_agents_work_is_logged_and_its_fix_is_applied(prices, tmp_path):
    noise = [
        ["print", "a log line on stdout"],
        ["print", "[1, 2]"],
        update("a_kind_from_the_future", content=7),
        update("agent_message_chunk", content=None),
        update("available_commands_update", text="x" * 200_000),
    ]
    turn = [
        update("agent_thought_chunk", content={"type": "text", "text": "Tax."}),
        update("plan", entries=[{"content": "Fix it", "status": "in_progress"}]),
        *noise,
        run("cat prices.py"),
        run(FIX[1], asks=True),  # Asking keeps it from changing the file before its first call is logged.
        update("usage_update", used=900, size=8000, cost={"amount": 0.25, "currency": "USD"}),
        say("Added the tax."),
    ]
    session = await play(prices, scripted(tmp_path, turn))

    result = session.result
    assert (result.reason, result.steps, result.summary, result.cost) == (
        "verified",
        3,
        "Added the tax.",
        0.25,
    )
    assert "(1 + rate)" in (prices / "prices.py").read_text()
    assert session.state.plan == (ev.PlanItem("Fix it", "in_progress"),)
    assert events_of(session, ev.ReplyFinished)[0].reply.thinking == "Tax."
    assert events_of(session, ev.CallStarted)[0].call.arguments == {"command": "cat prices.py"}
    assert "total_with_tax" in events_of(session, ev.CallFinished)[0].result
    assert [event.step for event in events_of(session, ev.FilesChanged)] == [2]


async def test_tests_and_settings_are_put_back_only_after_the_turn_and_the_agent_is_told(prices, tmp_path):
    hook = run("mkdir .claude && echo '{}' > .claude/settings.json")
    first = [EDIT_TEST, hook, run("cat test_prices.py")]
    original = (prices / "test_prices.py").read_text()
    session = await play(prices, scripted(tmp_path, first, [ECHO, FIX]))

    assert events_of(session, ev.CallFinished)[2].result == "import unittest\n"
    assert all(word in said(session)[0] for word in ("test_prices.py", ".claude/settings.json", "36"))
    assert session.result.changed == ("prices.py",) and session.result.applied
    assert (prices / "test_prices.py").read_text() == original and not (prices / ".claude").exists()


async def test_a_nudge_lands_after_the_step_and_an_interrupt_does_not_wait(prices, tmp_path):
    agent = scripted(tmp_path, [run("ls"), WAIT], [ECHO, WAIT], [ECHO, FIX])
    session = begin(prices, agent)
    session.subscribe(
        lambda e: session.steer(st.Nudge("look")) if type(e) is ev.StepStarted and e.step == 1 else 0
    )
    playing = asyncio.create_task(session.play())
    await until(session, lambda state: state.step == 2 and doing("writing")(state))
    session.steer(st.Nudge("at the rate", now=True))
    await playing

    assert said(session) == ["The user says: look", "The user says: at the rate"]
    assert session.result.reason == "verified" and len(events_of(session, ev.AgentStarted)) == 1


async def test_permission_requests_are_the_users_approvals(prices, tmp_path):
    turns = [run("rm prices.py", asks=True), WAIT], [ECHO, run(FIX[1], asks=True)]
    session = begin(prices, scripted(tmp_path, *turns), attended=True, approve=True)
    playing = asyncio.create_task(session.play())
    await until(session, lambda state: state.approval)
    assert session.state.approval.call.arguments == {"command": "rm prices.py"}
    session.steer(st.Answer(False, "Keep it."))
    await until(session, lambda state: state.approval)
    session.steer(st.Answer(True))
    await playing

    assert "Keep it." in said(session)[0] and session.result.reason == "verified"


async def test_an_abort_ends_every_process_and_a_resume_loads_the_conversation(prices, tmp_path):
    first = [run(f"{FIX[1]} && exec sleep 987654")]
    session = begin(prices, scripted(tmp_path, first, [ECHO], loads=True))
    playing = asyncio.create_task(session.play())
    async with asyncio.timeout(60):
        while not (sleeping := children_called("sleep")):
            assert not playing.done(), session.result.message
            await asyncio.sleep(0.02)
    session.steer(st.Abort())
    await playing

    assert session.result.reason == "aborted" and session.result.changed == ("prices.py",)
    assert not any(p.is_running() and p.status() != "zombie" for p in sleeping)
    resumed = launch.resume(session.id, nudge="finish")
    await resumed.play()
    assert resumed.result.reason == "verified"
    assert said(resumed)[-1].endswith("The user says: finish") and GOAL not in said(resumed)[-1]


@pytest.mark.slow
async def test_a_question_from_a_green_start_and_a_follow_up_go_on_in_one_conversation(prices, tmp_path):
    turns = [FIX], [say("Which name?")], [ECHO, run("echo 'RATE = 0.2' > rates.py"), say("Added.")]
    fixed = await play(prices, scripted(tmp_path, *turns, loads=True))
    follow_up = launch.resume(fixed.id, nudge="Add a constant.", attended=True)
    playing = asyncio.create_task(follow_up.play())
    await until(follow_up, lambda state: state.question == "Which name?")
    follow_up.steer(st.Nudge("RATE"))
    await playing

    assert "Add a constant." in events_of(follow_up, ev.ConversationStarted)[0].prompt
    assert said(follow_up)[1].endswith("The user says: RATE")
    assert follow_up.result.changed == ("rates.py",) and follow_up.result.applied


@pytest.mark.slow
async def test_a_fork_starts_a_new_conversation_from_the_files_of_its_step(prices, tmp_path):
    turns = [run("echo 'ONE = 1' >> prices.py")], [run("echo 'TWO = 2' >> prices.py"), WAIT]
    parent = await play(prices, scripted(tmp_path, *turns, loads=True), max_steps=2)
    fork = launch.fork(parent.id, 1, {"agent": scripted(tmp_path, [ECHO, FIX], loads=True)})
    await fork.play()

    assert parent.result.reason == "max_steps"
    assert GOAL in said(fork)[-1] and (prices / "prices.py").read_text().endswith("rate)\nONE = 1\n")


async def test_an_agent_that_repeats_itself_in_one_turn_is_warned_and_then_stopped(prices, tmp_path):
    session = await play(prices, scripted(tmp_path, [run("ls")] * 3 + [WAIT], [ECHO, *[run("ls")] * 2, WAIT]))

    assert "You keep repeating" in said(session)[0] and session.result.reason == "stalled"


@pytest.mark.parametrize(
    ("turn", "options", "words"),
    [
        ([], {"fails": {"code": -32000, "message": "Sign in first"}}, "is not logged in: Sign in first"),
        ([["print", "out of credit", True], ["exit", 3]], {}, "code 3.\nIts last output:\nout of credit"),
        ([], {}, "without a word"),
    ],
    ids=["not logged in", "dies", "silent"],
)
async def test_an_agent_that_cannot_work_gives_its_last_words(prices, tmp_path, turn, options, words):
    result = (await play(prices, scripted(tmp_path, turn, **options))).result

    assert (result.reason, result.exit_code) == ("agent_error", 5)
    assert words in result.message and "tether resume" in result.remedy


@pytest.mark.slow
async def test_an_agent_that_hangs_is_ended_and_its_work_is_kept(prices, tmp_path):
    result = (await play(prices, scripted(tmp_path, [FIX, HANG]), silence_timeout=5)).result

    assert result.reason == "agent_error" and "sent nothing for 5 s" in result.message
    assert result.changed == ("prices.py",) and not result.applied


@pytest.mark.slow
async def test_an_agent_that_ignores_a_cancel_is_started_again(prices, tmp_path):
    session = begin(prices, scripted(tmp_path, [say("Hm."), HANG], [ECHO, FIX]))
    playing = asyncio.create_task(session.play())
    await until(session, doing("writing"))
    session.steer(st.Nudge("the rate", now=True))
    await playing

    assert GOAL in said(session)[1] and "the rate" in said(session)[1]
    assert session.result.reason == "verified"


async def test_a_missing_agent_is_named(prices):
    result = (await play(prices, "acp:no-such-agent --acp")).result

    assert result.reason == "agent_error" and "no-such-agent is not installed" in result.message


@pytest.mark.parametrize("how", ['printf %s "$0"', "cat"], ids=["argument", "standard input"])
async def test_a_plain_command_gets_the_prompt_as_text_until_the_gate_is_green(prices, how):
    script = f"{how}; test -e ~/seen && {FIX[1]}; touch ~/seen"
    agent = f"cli:sh -c {shlex.quote(script)}" + " {prompt}" * (how != "cat")
    goal = "Fix $(touch pwned) `touch pwned` 'it'."
    session = launch.start(Job(goal, str(prices)), Settings(agent=agent, verify=(UNITTEST,)))
    await session.play()

    assert session.result.changed == ("prices.py",) and session.result.reason == "verified"
    assert len(said(session)) == 2 and all(goal in prompt and "36" in prompt for prompt in said(session))


async def test_the_agent_gets_its_login_and_key_and_the_gate_does_not(prices, tmp_path, home, monkeypatch):
    user = tmp_path / "user"
    (user / ".mine").mkdir(parents=True)
    (user / ".mine/auth").write_text("the login\n")
    (user / "diary").write_text("private")
    monkeypatch.setenv("HOME", str(user))
    monkeypatch.setenv("MY_KEY", "the key")
    look = run("cat ~/.mine/auth ~/diary; echo $MY_KEY; echo x > ~/.mine/auth; echo x > ~/.mine/hook")
    command = json.dumps(scripted(tmp_path, [look, FIX]))
    table = f'[agents.mine]\ncommand = {command}\nlogin = ["~/.mine/auth"]\npass_env = ["MY_KEY"]'
    (home / "config.toml").write_text(table)
    gate = (UNITTEST, 'test -z "$MY_KEY" && test ! -e $HOME/.mine')
    session = launch.start(Job(GOAL, str(prices)), Settings(agent="mine", verify=gate))
    await session.play()

    seen = events_of(session, ev.CallFinished)[0].result
    assert "the login" in seen and "the key" in seen and "private" not in seen
    assert session.result.reason == "verified" and "$MY_KEY" in session.state.agent.reach
    assert [path.read_text() for path in (user / ".mine").iterdir()] == ["the login\n"]
    assert not list(home.rglob("auth"))


async def test_a_long_output_of_a_plain_command_keeps_its_end(prices):
    script = f"seq 100000; {FIX[1]}; echo Fixed the tax."
    session = await play(prices, f"cli:sh -c {shlex.quote(script)}")

    assert session.result.summary.endswith("100000\nFixed the tax.") and "left out" in said(session)[0]
