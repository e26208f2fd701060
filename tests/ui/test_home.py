import pytest

from tests.support import agent_logs, runs
from tests.support.cli import tether
from tests.support.comparisons import cheating, named, quick, roundabout, stuck
from tests.support.files import write
from tests.support.screens import showing, spot_of, text_on, until
from tests.support.server import ScriptedServer, hang
from tests.support.sessions import STARTED, opening, save
from tether_tui.core.settings import Job, Settings
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.journal import Journal
from tether_tui.session.launch import start
from tether_tui.ui.screens.compare import CompareScreen
from tether_tui.ui.screens.home import HomeScreen
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.replay import ReplayScreen

MODELS = {"/v1/models": {"data": [{"id": "small"}, {"id": "large"}]}}


@pytest.fixture
def past():
    for age, story in enumerate((quick(), roundabout(), stuck(), cheating())):
        save(named(story, story.id, story.events[0].settings.model, started=STARTED - age).events)


@pytest.fixture
def serve(prices, monkeypatch):
    """Work in the prices project, with the form asking only the server that is given."""
    monkeypatch.chdir(prices)
    monkeypatch.setattr("tether_tui.ui.screens.new_run.installed_agents", list)
    return lambda server: monkeypatch.setenv("TETHER_BASE_URL", server.url)


def test_with_no_terminal_the_bare_command_prints_help():
    done = tether()
    assert done.returncode == 0 and "Usage: tether" in done.stdout


async def test_the_list_follows_other_processes_and_the_cursor_keeps_its_session(past):
    async with showing(HomeScreen) as pilot:
        await pilot.press("down")
        journal = Journal(save(opening("new777", started=STARTED + 1, goal="test_p[/a/b] \x1b[2Jfails")))
        await until(pilot, "new777  ◐ running")
        assert "▸ m7p2qa" in text_on(pilot.app) and "test_p[/a/b] fails" in text_on(pilot.app)
        journal.close()
        await until(pilot, "new777  ! interrupted")


async def test_the_filter_takes_words_from_any_column(past):
    async with showing(HomeScreen) as pilot:
        await pilot.press("slash", *"SMOL fa")
        await until(pilot, "1 of 4 sessions")
        assert "▸ w5t8hd" in text_on(pilot.app)
        await pilot.press("z")
        await until(pilot, "No session matches")
        await pilot.press("escape")
        await until(pilot, "k3v9x2")


@pytest.mark.parametrize(
    ("keys", "screen"), [(["enter"], LiveScreen), (["p"], ReplayScreen), (["space", "c"], CompareScreen)]
)
async def test_a_session_opens_replays_or_is_compared_and_leaving_comes_back(past, keys, screen):
    async with showing(HomeScreen) as pilot:
        await pilot.press(*keys)
        await until(pilot, lambda: isinstance(pilot.app.screen, screen))
        await until(pilot, " Leave")
        await pilot.press("ctrl+l")
        await until(pilot, "4 sessions")


async def test_deleting_and_applying_a_suspect_patch_ask_first(past):
    async with showing(HomeScreen, (80, 24)) as pilot:
        await pilot.click(offset=spot_of(pilot.app, "c4r6ze"))
        await pilot.press("a")
        await until(pilot, "needs review")
        await pilot.press("escape", "d", "enter")
        assert store.log_path("c4r6ze").exists()
        await pilot.press("d", "y")
        await until(pilot, "3 sessions")
    assert not store.session_folder("c4r6ze").exists()


async def test_the_form_offers_the_servers_models_and_the_projects_gate_and_its_patch_lands(prices, serve):
    source = prices / "prices.py"
    with ScriptedServer([runs.FIX, runs.DONE], routes=MODELS) as server:
        serve(server)
        async with showing(HomeScreen) as pilot:
            await pilot.press("n")
            await until(pilot, "● small")
            await until(pilot, "-m unittest")
            await pilot.click(offset=spot_of(pilot.app, "Apply the patch"))
            await pilot.press("down")
            await until(pilot, "● large")
            await pilot.press("enter")
            await until(pilot, "patch not applied")
            await pilot.press("ctrl+l")
            await until(pilot, "a Apply")
            assert "* rate" in source.read_text()
            await pilot.press("a")
            await until(pilot, "u Undo")
    assert "(1 + rate)" in source.read_text() and server.requests[0]["model"] == "large"


async def test_the_form_says_what_is_wrong_and_keeps_what_was_typed(serve):
    with ScriptedServer(routes={"/v1/models": {"data": []}}) as server:
        serve(server)
        async with showing(HomeScreen, (80, 24)) as pilot:
            await pilot.press("n", *"[b]x", "tab", "ctrl+u", *"/no")
            await until(pilot, "No server offered a model")
            await pilot.press("enter")
            await until(pilot, "/no is not a folder")
            assert "[b]x" in text_on(pilot.app)
    assert list_sessions() == []


async def test_a_resumed_session_runs_on_behind_the_list_and_quitting_asks(prices):
    with ScriptedServer([runs.READ, hang()]) as server:
        run = start(
            Job(runs.GOAL, str(prices)),
            Settings(model=f"vllm/m@{server.url}", verify=(runs.UNITTEST,), max_steps=1),
        )
        await run.play()
        async with showing(HomeScreen) as pilot:
            await pilot.press("r")
            await until(pilot, lambda: len(server.requests) == 2)
            await pilot.press("ctrl+l")
            await until(pilot, "1 running")
            await pilot.press("q")
            await until(pilot, "Quitting aborts 1 session")
            await pilot.press("y")
    assert list_sessions()[0].status == "aborted"


async def test_other_agents_logs_are_listed_only_when_asked_for_and_open(tmp_path, monkeypatch):
    log = agent_logs.as_lines(agent_logs.claude(project=str(tmp_path)))
    write(tmp_path, {".claude/projects/shop/s1.jsonl": log.decode()})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "QWEN_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    async with showing(HomeScreen, (80, 24)) as pilot:
        assert "Fix the" not in text_on(pilot.app)
        await pilot.press("l")
        await until(pilot, "1 log")
        await pilot.press("enter")
        await until(pilot, "Fixed.")


async def test_the_form_offers_installed_agents_but_never_chooses_one(serve, home, monkeypatch):
    (home / "config.toml").write_text('[agents.mine]\ncommand = "true"\n')
    given = []
    monkeypatch.setattr("tether_tui.session.launch.start", lambda _, settings, **__: given.append(settings))
    monkeypatch.setattr("tether_tui.ui.screens.new_run.installed_agents", lambda: ["mine"])
    with ScriptedServer(routes={"/v1/models": {"data": []}}) as server:
        serve(server)
        async with showing(HomeScreen, (80, 24)) as pilot:
            await pilot.press("n")
            await until(pilot, "○ agent:mine")
            await until(pilot, "-m unittest")
            await pilot.press("down", "enter")
    assert [settings.agent for settings in given] == ["mine"]
