"""The last step of the GitHub Action, run as a runner runs it, with a stand-in for `tether`."""

import os
import re
import subprocess
import textwrap
from pathlib import Path

import pytest

STEP = (Path(__file__).parents[1] / "action.yml").read_text().rpartition("    - shell: bash\n")[2]
SCRIPT = textwrap.dedent(STEP.partition("run: |\n")[2])
UNSET = dict.fromkeys(re.findall(r"^ +([A-Z_]+): \$\{\{", STEP, re.MULTILINE), "")


def git(folder, *arguments):
    who = ("-c", "user.name=t", "-c", "user.email=t@example.com")
    done = subprocess.run(["git", *who, *arguments], cwd=folder, check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(folder, message):
    git(folder, "commit", "--allow-empty", "-m", message)
    return git(folder, "rev-parse", "HEAD")


@pytest.fixture
def commits(tmp_path):
    """Someone else's commit has landed since the event's base, and the pull request is on top of it."""
    origin = tmp_path / "origin"
    git(tmp_path, "init", "-b", "main", "origin")
    found = {"old": commit(origin, "Old"), "theirs": commit(origin, "Theirs")}

    git(origin, "checkout", "-b", "pull")
    commit(origin, "Mine")
    found["head"] = commit(origin, "Mine too")

    git(origin, "checkout", "-b", "merge", "main")
    git(origin, "merge", "--no-ff", "pull", "-m", "Merge")
    return found


def run_step(tmp_path, checkout, **variables):
    stand_in = tmp_path / "tether/bin/tether"
    stand_in.parent.mkdir(parents=True)
    stand_in.write_text("#!/bin/sh\nprintf '%s\\0' \"$@\"\n")
    stand_in.chmod(0o755)
    git(tmp_path, "clone", *checkout.split(), f"file://{tmp_path}/origin", "checkout")

    env = {"PATH": os.environ["PATH"], "RUNNER_TEMP": str(tmp_path)} | UNSET | variables
    shell = ["bash", "-e", "-o", "pipefail", "-c", SCRIPT]
    return subprocess.run(shell, cwd=tmp_path / "checkout", env=env, capture_output=True, text=True)


def values_of(option, done):
    words = done.stdout.split("\0")
    return [words[index + 1] for index, word in enumerate(words) if word == option]


def pull_request(commits):
    return {"EVENT_PULL_HEAD": commits["head"], "EVENT_PULL_BRANCH": "main", "EVENT_BEFORE": commits["old"]}


@pytest.mark.parametrize("checkout", ["-b merge", "-b merge --depth 2", "-b pull"])
def test_other_peoples_commits_are_not_part_of_a_pull_request(tmp_path, commits, checkout):
    done = run_step(tmp_path, checkout, **pull_request(commits))

    assert values_of("--base", done) == [commits["theirs"]]


@pytest.mark.parametrize("checkout", ["-b merge --depth 1", "-b main"])
def test_a_checkout_without_the_pull_request_fails_the_job(tmp_path, commits, checkout):
    done = run_step(tmp_path, checkout, **pull_request(commits))

    assert done.returncode == 2 and "fetch-depth" in done.stdout


def test_inputs_reach_the_command_as_they_were_written(tmp_path, commits):
    goal = 'Round "$(totals)".\nKeep the cents.'
    inputs = {"INPUT_ENV": "DB_URL\n\nMODE=a b\n", "INPUT_CRITIC": "agent:pi", "INPUT_GOAL": goal}
    done = run_step(tmp_path, "-b pull", EVENT_BEFORE=commits["old"], **inputs)

    assert values_of("--base", done) == [commits["old"]]
    assert values_of("--env", done) == ["DB_URL", "MODE=a b"]
    assert values_of("--critic", done) == ["agent:pi"]
    assert values_of("--goal", done) == [goal]
