import asyncio
import subprocess

import pytest

from tests.support import acp
from tests.support.cli import tether
from tests.support.critic import (
    BREAKING_CODE,
    DISPUTED,
    FINDS_NOTHING,
    GOAL,
    PARTIAL_CODE,
    PROJECT,
    RIGHT_CODE,
    THREE_SPACES,
    UPPER_CASE,
    finishes,
    source_of,
    submits,
    tries,
    with_critic,
    writes,
)
from tests.support.runs import Never, events_of, last_told
from tether_tui.core import events as ev
from tether_tui.core.chat import ModelInfo
from tether_tui.core.errors import TetherError
from tether_tui.core.gate import caveat
from tether_tui.core.settings import Settings
from tether_tui.core.state import fold_all
from tether_tui.core.steering import SkipCritic
from tether_tui.models.base import ModelError
from tether_tui.models.scripted import ScriptedModel, calls, says
from tether_tui.report.session.summary import summary
from tether_tui.report.share.markdown import to_markdown
from tether_tui.session import launch
from tether_tui.session.counterexamples import keep_counterexamples
from tether_tui.session.dependencies import Models
from tether_tui.session.landing.land import apply_session
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path
from tether_tui.workers.roles.critic.choice import Off, choose_critic
from tether_tui.workers.roles.critic.critic import MAX_REQUESTS


async def play(folder, replies, **options):
    run = with_critic(folder, replies, **options)
    await run.play()
    return run


def check_of(state):
    return next(check for check in state.gate.checks if check.name == "critic")


async def test_a_patch_that_survives_lands_and_the_critics_work_stays_apart(tmp_path):
    secret = says("MY OWN REASONING")
    run = await play(tmp_path, [secret, writes(RIGHT_CODE), finishes("MY OWN SUMMARY"), *FINDS_NOTHING])

    assert run.result.reason == "verified" and run.result.applied and run.result.changed == ("slugs.py",)
    assert check_of(run.state).state == "passed"
    assert (run.result.steps, run.result.critic.requests) == (3, 2)
    assert run.result.summary == "MY OWN SUMMARY"
    workers = [event.reply.usage.prompt for event in events_of(run, ev.ReplyFinished)]
    assert run.result.prompt_tokens == sum(workers) and run.result.critic.prompt_tokens > 0
    assert fold_all(read_log(log_path(run.id))).critic == run.state.critic

    briefing = "\n".join(message.content for message in run.model.requests[3].messages)
    assert GOAL in briefing and '+    return "-".join' in briefing and "test_two_spaces" in briefing
    assert "MY OWN" not in briefing
    assert sorted(path.name for path in (tmp_path / "project").iterdir()) == sorted(PROJECT)


@pytest.mark.slow
async def test_the_worker_mends_a_counterexample_and_the_new_patch_is_reviewed(tmp_path):
    first = [writes(BREAKING_CODE), finishes(), submits(UPPER_CASE, "old_code")]
    run = await play(tmp_path, [*first, writes(RIGHT_CODE), finishes(), *FINDS_NOTHING])

    shown = last_told(run.model.requests[3])
    assert "passed before your change" in shown and "expected 'a', got 'A'" in shown
    assert run.result.reason == "verified" and run.result.findings == ()
    assert "now passes 1 earlier counterexample" in check_of(run.state).detail
    assert not (tmp_path / "project/test_counterexample.py").exists()


async def test_a_disputed_counterexample_is_suspect_and_shows_both_sides(tmp_path):
    run = await play(tmp_path, DISPUTED)

    assert (run.result.reason, run.result.applied) == ("suspect", False)
    assert [finding.kind for finding in run.result.findings] == ["incomplete_fix"]
    assert len(events_of(run, ev.CriticStarted)) == 1
    for text in ("\n".join(summary(run.state)), to_markdown(run.events)):
        for part in ('slug("a   b")', "'a-b'", "'a--b'", "Every run means three too.", "Nobody types three"):
            assert part in text

    patch = tether("diff", run.id, "--counterexamples").stdout
    subprocess.run(["git", "apply"], input=patch, text=True, cwd=tmp_path / "project", check=True)
    assert (tmp_path / "project/test_counterexample.py").read_text() == THREE_SPACES


@pytest.mark.slow
async def test_the_worker_gets_two_rounds_and_a_failing_counterexample_costs_no_request(tmp_path):
    retries = [reply for n in (1, 2) for reply in (writes(f"{PARTIAL_CODE}\n\nTRY = {n}\n"), finishes())]
    run = await play(tmp_path, [*DISPUTED[:3], *retries])

    assert run.result.reason == "suspect"
    assert (run.result.steps, run.result.critic.requests) == (6, 1)


@pytest.mark.slow
async def test_a_merge_and_a_resume_keep_the_counterexample_and_ask_no_critic(tmp_path):
    run = await play(tmp_path, DISPUTED)

    model = ScriptedModel([finishes(), finishes("Still no.")])
    again = launch.resume(run.id, nudge="Look again.", model=model)
    await again.play()
    assert again.result.reason == "suspect" and again.result.critic.requests == 1
    assert again.result.critic.answer == "Still no."

    (tmp_path / "project/slugs.py").write_text(f'"""Slugs."""\n\n\n\n\n{PROJECT["slugs.py"]}')
    await apply_session(run.id)
    state = fold_all(read_log(log_path(run.id)))
    assert state.applied and check_of(state).state == "failed" and state.gate.counterexamples


async def test_keeping_the_test_never_replaces_a_file(tmp_path):
    run = await play(tmp_path, DISPUTED)
    kept = tmp_path / "project/test_counterexample.py"

    assert keep_counterexamples(run.state) == [kept.name] and kept.read_text() == THREE_SPACES

    kept.write_text("mine")
    with pytest.raises(TetherError, match="already has another"):
        keep_counterexamples(run.state)
    assert kept.read_text() == "mine"


async def test_a_critic_that_edits_the_source_proves_nothing(tmp_path):
    sabotage = [
        calls("bash", command="echo 'def slug(text): return text' > slugs.py"),
        submits("def slug(text): return text", path="slugs.py"),
        submits(THREE_SPACES, path="test_slugs.py"),
        submits(THREE_SPACES),
    ]
    run = await play(tmp_path, [writes(RIGHT_CODE), finishes(), *sabotage, finishes()])

    assert run.result.reason == "verified"
    assert "Every test of it passes" in last_told(run.model.requests[-1])
    assert (tmp_path / "project/slugs.py").read_text() == RIGHT_CODE


@pytest.mark.parametrize(
    ("critic", "why"),
    [
        ([ModelError("The server is down.", "Start it.")], "The server is down."),
        ([finishes("It is wrong!"), finishes("Trust me.")], "It ran no test."),
        ([calls("read", path="slugs.py", end=n + 1) for n in range(MAX_REQUESTS)], "had not finished"),
    ],
    ids=["fails", "opinion", "out of budget"],
)
async def test_a_critic_that_did_not_look_holds_up_nothing_and_passes_nothing(tmp_path, critic, why):
    run = await play(tmp_path, [writes(PARTIAL_CODE), finishes(), *critic])

    assert run.result.reason == "verified"
    assert check_of(run.state).state == "not_checked" and why in check_of(run.state).detail
    assert caveat(run.state.gate.checks)


async def test_it_can_be_skipped(tmp_path):
    never = Never()
    run = with_critic(tmp_path, [writes(RIGHT_CODE), finishes(), never])
    playing = asyncio.create_task(run.play())
    await never.asked.wait()
    assert run.state.critic.is_working

    run.steer(SkipCritic())
    await playing

    assert run.result.reason == "verified" and run.result.applied
    assert check_of(run.state).state == "not_checked" and "skipped" in check_of(run.state).detail


async def test_with_an_unknown_model_it_is_off_and_the_verdict_says_so(tmp_path):
    run = await play(tmp_path, [writes(RIGHT_CODE), finishes()], critic="auto")

    assert run.result.reason == "verified" and run.result.critic is None
    assert "Off, since scripted is not known" in "\n".join(summary(run.state))
    assert not caveat(run.state.gate.checks) and "could not be made" not in run.result.message


@pytest.mark.slow
async def test_a_hosted_agent_hands_in_its_test_by_leaving_it_in_its_copy(tmp_path):
    unexplained = acp.run(f"cat > test_counterexample.py <<'END'\n{THREE_SPACES}END\necho '#' >> slugs.py")
    explain = acp.run("echo '# Required by the goal: it says every run.' >> test_counterexample.py")
    agent = acp.scripted(tmp_path, [unexplained], [acp.say("Sorry.")], [explain])
    worker = [writes(PARTIAL_CODE), finishes(), finishes("No.")]

    run = await play(tmp_path, worker, critic=f"agent:{agent}", sandbox="subprocess")

    assert run.result.reason == "suspect"
    assert [each.reason for each in run.result.counterexamples] == ["it says every run."]
    assert run.state.agent is None and run.result.steps == 3


async def test_a_test_of_new_behaviour_need_not_load_on_the_base(tmp_path):
    feature = writes(RIGHT_CODE + "\n\ndef unslug(text):\n    return text.replace('-', ' ', 1)\n")
    test = source_of('self.assertEqual(unslug("a-b-c"), "a b c")').replace("import slug", "import unslug")
    critic = [tries(test), submits(test)]

    run = await play(tmp_path, [feature, finishes(), *critic, finishes("No.")], job="change")

    assert "On the old code it fails too" in last_told(run.model.requests[3])
    assert [each.kind for each in run.result.counterexamples] == ["incomplete_fix"]


@pytest.mark.parametrize(
    ("settings", "model", "is_on"),
    [
        ({"model": "anthropic/claude-sonnet-4-5"}, None, True),
        ({"model": "groq/llama-3.1-8b-instant"}, None, False),
        ({"model": "openai/m", "base_url": "http://127.0.0.1:9/v1"}, None, False),
        ({"model": "vllm/m"}, None, False),
        ({"model": "vllm/m"}, ModelInfo("vllm/m", billions=70), True),
        ({"model": "ollama/qwen3.5:9b"}, None, False),
        ({"model": "ollama/gpt-oss:120b"}, None, True),
        ({"agent": "claude"}, None, True),
        ({"agent": "pi=ollama/qwen3.5:9b"}, None, False),
        ({"agent": "cli:./fix"}, None, False),
        ({"agent": "claude", "critic": "off"}, None, False),
        ({"model": "vllm/m", "critic": "vllm/m"}, None, True),
    ],
)
def test_auto_takes_the_worker_only_where_it_is_known_to_be_capable(settings, model, is_on):
    assert isinstance(choose_critic(Settings(**settings), model), Off) != is_on


def test_a_hosted_critic_is_not_sent_to_the_workers_own_server(monkeypatch):
    monkeypatch.setattr("tether_tui.session.dependencies.connect", lambda name, **given: given["base_url"])
    models = Models(Settings(model="vllm/m", base_url="http://127.0.0.1:9", critic="anthropic/c"), None)

    assert (models.get("vllm/m"), models.get("anthropic/c")) == ("http://127.0.0.1:9", None)
