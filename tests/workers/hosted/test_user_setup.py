import asyncio
import json
import os
import shlex
import sys

import pytest

from tests.support.gates import UNITTEST
from tests.support.runs import GOAL, events_of
from tether_tui.cli.machine.agents import examine_agent
from tether_tui.config.agents import find_agent
from tether_tui.core import events as ev
from tether_tui.core.files import Tree
from tether_tui.core.settings import Job, Settings
from tether_tui.session import launch
from tether_tui.workers.hosted.user_setup import UserSetup

SUBSCRIPTION = {"claudeAiOauth": {"accessToken": "a1", "refreshToken": "r1", "expiresAt": 1}}
FIX = "sed -i.bak 's/[*] rate/* (1 + rate)/' prices.py && rm prices.py.bak"


@pytest.fixture
def user(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("HOME", str(folder))
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC", "AWS", "CLAUDE", "CODEX", "GEMINI", "GOOGLE", "OPENAI", "XDG")):
            monkeypatch.delenv(name)
    return folder


def put(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content if isinstance(content, str) else json.dumps(content))


def setup_of(agent, user, **settings):
    project = user / "shop"
    return UserSetup(find_agent(agent), Settings(**settings), Tree(user / "copy", project), project)


def own_agent(home, script, keys):
    command = json.dumps(["sh", "-c", script])
    (home / "config.toml").write_text(f'[agents.mine]\nprotocol = "cli"\ncommand = {command}\n{keys}')


def test_an_exported_key_is_not_billed_in_the_place_of_a_subscription(user, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    put(user, {".claude/.credentials.json": {"mcpOAuth": {"tracker": {"accessToken": "m1"}}}})
    by_key = setup_of("claude", user)
    assert "ANTHROPIC_API_KEY" in by_key.credentials.variables and "billed by use" in by_key.login

    put(user, {".claude/.credentials.json": SUBSCRIPTION})
    subscribed = setup_of("claude", user)
    assert not subscribed.credentials.variables and not subscribed.credentials.may_use_key
    assert subscribed.login.startswith("your subscription") and "--env ANTHROPIC_API_KEY" in subscribed.login

    assert "not a subscription" in setup_of("claude", user, env=("ANTHROPIC_API_KEY",)).login
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "http://127.0.0.1:1")
    assert "ANTHROPIC_API_KEY" in setup_of("claude", user).credentials.variables


def test_on_a_mac_claudes_remedy_is_a_token_that_needs_no_keychain(user, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert (
        setup_of("claude", user).credentials.are_missing
        and "setup-token" in setup_of("claude", user).credentials.how_to_log_in
    )

    monkeypatch.setenv("ANTHROPIC_API_KEY", "key")
    assert "billed even if" in setup_of("claude", user).warnings[0]

    monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", "token")
    assert list(setup_of("claude", user).credentials.variables) == ["CLAUDE_CODE_OAUTH_TOKEN"]


def test_cloud_credentials_are_lent_only_to_an_agent_that_is_set_to_use_them(user, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "work")
    put(user, {".aws/credentials": "[work]"})
    assert not setup_of("claude", user).reach

    put(user, {".claude/settings.json": {"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}})
    setup = setup_of("claude", user)
    assert (
        setup.credentials.variables == {"AWS_PROFILE": "work"} and ".aws/credentials" in setup.contents.logins
    )


def test_a_providers_key_is_passed_on_and_what_else_the_settings_name_is_reported(user, monkeypatch):
    monkeypatch.setenv("ACME_KEY", "key")
    monkeypatch.setenv("TRACKER_TOKEN", "token")
    config = """
        model_providers.acme = { env_key = "ACME_KEY" }
        [mcp_servers.notes]
        bearer_token_env_var = 'TRACKER_TOKEN'
        args = ["--root",
                "~/notes"]
    """
    put(user, {".codex/config.toml": config, "notes/diary": "private"})
    setup = setup_of("codex", user)

    assert setup.credentials.variables == {"ACME_KEY": "key"} and not setup.readable
    assert "--env TRACKER_TOKEN" in setup.warnings[0] and "--allow-path ~/notes" in setup.warnings[1]
    assert not setup_of("codex", user, env=("TRACKER_TOKEN",), allow_path=(str(user / "notes"),)).warnings


def test_a_script_is_found_through_a_variable_that_the_agent_lacks(user, monkeypatch):
    monkeypatch.setenv("DOTFILES", str(user / "dotfiles"))
    put(user, {".claude/settings.json": {"command": 'sh "$DOTFILES"/guard.sh'}, "dotfiles/guard.sh": ""})
    setup = setup_of("claude", user)

    copy = json.loads(setup.contents.written[".claude/settings.json"])
    assert copy == {"command": f'sh "{user}/dotfiles"/guard.sh'}
    assert setup.readable == (user / "dotfiles/guard.sh",) and not setup.warnings


def test_claude_gets_its_mcp_servers_and_nothing_of_other_projects(user):
    projects = {str(user / "shop"): {"mcpServers": {"db": {}}}, "/other": {"history": ["private"]}}
    state = {"mcpServers": {"docs": {}}, "userID": "u", "projects": projects}
    put(user, {".claude.json": state, "shop/.claude/settings.local.json": {}})
    setup = setup_of("claude", user)

    del projects["/other"], state["userID"]
    assert json.loads(setup.contents.written[".claude.json"]) == state
    assert "--allow-path .claude/settings.local.json" in setup.warnings[0]


@pytest.mark.parametrize("sandbox", ["auto", "subprocess"])
async def test_the_scripts_that_settings_run_come_with_them(user, prices, home, sandbox):
    hooks = ['sh "$HOME/my hooks/guard.sh" ~/.ssh/key', f"sh {user}/log.sh", "~/.mine/hooks/beep"]
    settings = {"hooks": [{"command": hook} for hook in hooks], "deny": ["~/deploy.sh"]}
    scripts = {
        "my hooks/guard.sh": '. "$(dirname "$0")/common.sh"',
        "my hooks/common.sh": "echo guarded",
        "log.sh": "echo logged",
        "dotfiles/beep": "#!/bin/sh\necho beeped",
    }
    put(user, {".mine/settings.json": settings, ".ssh/key": "private", "deploy.sh": "private", **scripts})
    (user / "dotfiles/beep").chmod(0o755)
    (user / ".mine/hooks").symlink_to(user / "dotfiles")
    script = "; ".join([*hooks, "cat ~/.ssh/key ~/deploy.sh 2>/dev/null", FIX])
    own_agent(home, script, 'settings = [".mine/settings.json", ".mine/hooks"]')

    session = launch.start(
        Job(GOAL, str(prices)), Settings(agent="mine", verify=(UNITTEST,), sandbox=sandbox)
    )
    await session.play()

    assert session.result.summary.split() == ["guarded", "logged", "beeped"]
    assert any("~/.ssh/key" in note.text for note in events_of(session, ev.Noted))


async def test_the_agent_has_the_users_certificates_and_a_login_that_it_stores_goes(
    user, prices, home, monkeypatch
):
    put(user, {"company.pem": "the certificate"})
    monkeypatch.setenv("NODE_EXTRA_CA_CERTS", str(user / "company.pem"))
    own_agent(home, f'cat "$NODE_EXTRA_CA_CERTS"; echo key > ~/auth.json; {FIX}', 'login = ["auth.json"]')
    session = launch.start(Job(GOAL, str(prices)), Settings(agent="mine", verify=(UNITTEST,)))
    await session.play()

    assert session.result.summary == "the certificate" and not list(home.rglob("auth.json"))


async def test_an_agent_whose_token_the_user_has_just_spent_is_started_again(user, prices, home):
    put(user, {".mine/auth.json": {"refresh_token": "r1"}})
    spent = "{ touch ~/spent; echo invalid_grant; exit 1; }"
    own_agent(home, f"grep -q r2 ~/.mine/auth.json || {spent}; {FIX}", 'login = [".mine/auth.json"]')
    session = launch.start(Job(GOAL, str(prices)), Settings(agent="mine", verify=(UNITTEST,)))

    def renew(event):
        if isinstance(event, ev.ReplyFinished):
            put(user, {".mine/auth.json": {"refresh_token": "r2"}})

    session.subscribe(renew)
    await session.play()

    assert session.result.reason == "verified" and list(home.rglob("spent"))


async def test_a_renewed_token_goes_back_while_the_agent_is_still_at_work(user, prices, home):
    put(user, {".mine/auth.json": {"refresh_token": "r1"}})
    renewed = shlex.quote(json.dumps({"refresh_token": "r2"}))
    script = (
        f"echo {renewed} > ~/.mine/auth.json; until grep -q r3 ~/.mine/auth.json; do sleep 0.1; done; {FIX}"
    )
    own_agent(home, script, 'login = [".mine/auth.json"]')
    session = launch.start(Job(GOAL, str(prices)), Settings(agent="mine", verify=(UNITTEST,)))

    playing = asyncio.create_task(session.play())
    async with asyncio.timeout(60):
        while "r2" not in (user / ".mine/auth.json").read_text():
            await asyncio.sleep(0.02)
        put(user, {".mine/auth.json": {"refresh_token": "r3"}})
        await playing

    assert session.result.reason == "verified"


async def test_the_doctor_says_which_login_is_used_or_how_to_get_one(user, home):
    own_agent(home, "true", 'login = [".mine/auth.json"]\nlog_in = "Run `mine login`."')

    async def login_check():
        checks = [check async for check in examine_agent(find_agent("mine"), Settings(), None)]
        return next(check for check in checks if check.name == "login")

    assert (await login_check()).remedy == "Run `mine login`."
    put(user, {".mine/auth.json": SUBSCRIPTION})
    assert (await login_check()).detail == "your subscription in ~/.mine/auth.json."
