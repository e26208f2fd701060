"""The critic in `check`, the hook and `compare`, against scripted servers."""

import json

import pytest
from click.testing import CliRunner

from tests.support.critic import (
    BREAKING_CODE,
    GOAL,
    PARTIAL_CODE,
    PROJECT,
    RIGHT_CODE,
    THREE_SPACES,
    UPPER_CASE,
    finishes,
    submits,
    writes,
)
from tests.support.files import commit_all, git, write
from tests.support.gates import UNITTEST
from tests.support.server import ScriptedServer
from tether_tui.cli.main import cli
from tether_tui.models.scripted import calls

pytestmark = pytest.mark.slow


@pytest.fixture
def project(tmp_path, monkeypatch):
    root = write(tmp_path / "project", PROJECT)
    commit_all(root)
    monkeypatch.chdir(root)
    return root


def invoke(*arguments, input=None):
    return CliRunner().invoke(cli, arguments, input, catch_exceptions=False, standalone_mode=False)


def told(server):
    return json.dumps(server.requests[0]["messages"])


@pytest.mark.parametrize("form", ["text", "markdown", "github", "json"])
def test_check_shows_the_counterexample_in_every_format(project, form):
    (project / "slugs.py").write_text(PARTIAL_CODE)

    with ScriptedServer([submits(THREE_SPACES)]) as server:
        critic = ("--critic", "vllm/m", "--base-url", server.url, "--goal", GOAL)
        result = invoke("check", "--verify", UNITTEST, "--format", form, *critic)

    assert result.return_value == 6 and GOAL in told(server)
    assert all(part in result.stdout for part in ("a   b", "a--b", "Every run means three too."))
    assert not (project / "test_counterexample.py").exists()


def test_check_takes_its_goal_from_the_commits_and_its_critic_from_the_config(project, home):
    (project / "slugs.py").write_text(PARTIAL_CODE)
    git(project, "commit", "-qam", "Squeeze every run of spaces")

    with ScriptedServer([submits(THREE_SPACES)]) as server:
        (home / "config.toml").write_text(f'critic = "vllm/m@{server.url}"\n')
        report = json.loads(invoke("check", "--verify", UNITTEST, "--base", "HEAD^", "--json").stdout)

    assert "Squeeze every run of spaces" in told(server)
    assert [finding["kind"] for finding in report["findings"]] == ["incomplete_fix"]
    assert (report["critic"]["name"], report["critic"]["requests"]) == ("vllm/m", 1)


def test_check_calls_no_model_that_was_not_named_as_its_critic(project, home):
    (project / "slugs.py").write_text(PARTIAL_CODE)

    with ScriptedServer([]) as server:
        (home / "config.toml").write_text(f'model = "vllm/m-70b@{server.url}"\n')
        result = invoke("check", "--verify", UNITTEST)

    assert (result.return_value, server.seen) == (0, [])


def test_the_hook_sends_the_agent_back_once_and_then_shows_the_user_both_sides(project):
    with ScriptedServer([submits(THREE_SPACES)]) as server:

        def hook(verb, **fields):
            options = ("--verify", UNITTEST, "--for", "claude", "--critic", f"vllm/m@{server.url}")
            payload = json.dumps({"session_id": "s", "cwd": str(project), **fields})
            return json.loads(invoke("hook", verb, *options, input=payload).stdout or "{}")

        hook("start", hook_event_name="UserPromptSubmit", prompt=GOAL)
        (project / "slugs.py").write_text(PARTIAL_CODE)
        first = hook("stop")
        second = hook("stop", last_assistant_message="Nobody types three spaces.")

    assert GOAL in told(server) and len(server.requests) == 1
    assert first["decision"] == "block" and THREE_SPACES.strip() in first["reason"]
    assert "decision" not in second
    assert "Every run means" in second["systemMessage"] and "Nobody types" in second["systemMessage"]


def compare(*scripts, critic="off"):
    with ScriptedServer(scripts[0]) as first, ScriptedServer(scripts[1]) as second:
        models = ("--model", f"vllm/a@{first.url}", "--model", f"vllm/b@{second.url}")
        return invoke("compare", *models, "--verify", UNITTEST, "--critic", critic, GOAL).stdout


def test_compare_recommends_the_patch_that_survives_the_other_workers_tests(project):
    with_a_test = [writes(RIGHT_CODE), calls("edit", path="test_case.py", new=UPPER_CASE), finishes()]

    text = compare([writes(BREAKING_CODE), finishes()], with_a_test)

    row = text.partition("B's tests  test_case.py\n")[2].splitlines()[0]
    assert row.index("✗ fails") < row.index("✓ passes")
    assert "Take B: only its patch survives" in text


def test_compare_says_when_nothing_separates_the_patches(project):
    text = compare([writes(BREAKING_CODE), finishes()], [writes(RIGHT_CODE), finishes()])

    assert "No test separates them" in text and "Take" not in text
