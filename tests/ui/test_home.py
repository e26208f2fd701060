import pytest
from textual import events

from tests.support import agent_logs, runs, stories
from tests.support.busy_day import busy_day
from tests.support.cli import tether
from tests.support.comparisons import cheating, named, quick, roundabout, stuck
from tests.support.files import write
from tests.support.screens import rows_on, showing, spot_of, text_on, until
from tests.support.server import ScriptedServer
from tests.support.sessions import STARTED, fixed, opening, save
from tether_tui.core import events as ev
from tether_tui.core import steering
from tether_tui.core.chat import Call
from tether_tui.session import store
from tether_tui.session.index import list_sessions
from tether_tui.session.journal import Journal
from tether_tui.ui.screens.compare import CompareScreen
from tether_tui.ui.screens.home import HomeScreen
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.replay import ReplayScreen
from tether_tui.ui.screens.review import ReviewScreen
from tether_tui.ui.widgets.home_box import HomeBox

MODELS = {"/v1/models": {"data": [{"id": "small"}, {"id": "large"}]}}
SMALL = (80, 24)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """In an empty folder, with a model named, so that no server is looked for."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TETHER_MODEL", "vllm/unused")


@pytest.fixture
def past():
    for age, story in enumerate((quick(), roundabout(), stuck(), cheating())):
        save(named(story, story.id, story.events[0].settings.model, started=STARTED - age).events)


@pytest.fixture
def day():
    with busy_day():
        yield


@pytest.fixture
def sent(monkeypatch):
    requests = []
    monkeypatch.setattr("tether_tui.session.control.send", lambda *request: requests.append(request))
    return requests


@pytest.fixture
def serve(prices, monkeypatch):
    """Work in the prices project, asking only the server that is given."""
    monkeypatch.chdir(prices)
    monkeypatch.delenv("TETHER_MODEL")
    monkeypatch.setattr("tether_tui.ui.screens.new_run.installed_agents", list)
    return lambda server: monkeypatch.setenv("TETHER_BASE_URL", server.url)


def chosen(pilot):
    thread = pilot.app.screen.list.chosen
    return thread and thread.result.id


def burst(pilot, *keys):
    """As from a fast typist, or a slow connection: nothing is drawn in between."""
    for key in keys:
        pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))


def test_with_no_terminal_the_bare_command_prints_help():
    done = tether()
    assert done.returncode == 0 and "Usage: tether" in done.stdout


async def test_the_list_follows_other_processes_and_the_cursor_keeps_its_session(past):
    async with showing(HomeScreen) as pilot:
        await pilot.press("down", "down")
        before = chosen(pilot)
        journal = Journal(save(opening("new777", started=STARTED + 1, goal="test_p[/a/b] \x1b[2Jfails")))
        await until(pilot, "◐ prices: test_p[/a/b] fails")
        assert chosen(pilot) == before
        journal.close()
        await until(pilot, "! prices: test_p[/a/b] fails")


async def test_tab_finds_the_question_and_the_answer_goes_to_it_however_fast_it_is_typed(day, sent):
    async with showing(HomeScreen, SMALL) as pilot:
        burst(pilot, "tab", "u", "p", "enter", "down", "o", "k", "enter")
        await until(pilot, lambda: len(sent) == 2)
    assert sent == [("k3v9x2", steering.Nudge("up")), ("m7p2qa", steering.Nudge("ok"))]


async def test_a_draft_stays_with_its_row_and_escape_makes_it_a_new_job(day, sent):
    async with showing(HomeScreen, SMALL) as pilot:
        box = pilot.app.screen.query_one(HomeBox)
        await pilot.press("tab", "a", "down")
        assert box.text == ""
        await pilot.press("up")
        assert box.text == "a"
        await pilot.press("escape")
        assert (chosen(pilot), box.text, sent) == (None, "a", [])


async def test_letters_and_editing_keys_only_ever_write(day):
    async with showing(HomeScreen, SMALL) as pilot:
        home = pilot.app.screen
        home.list.choose_session("f9y3gt")
        await until(pilot, "f9 Undo")
        burst(pilot, *"undo", "ctrl+u", "ctrl+u", "ctrl+k", "ctrl+a", "delete", *"qd", "ctrl+w", *"ay")
        await until(pilot, lambda: home.query_one(HomeBox).text == "ay")
        assert pilot.app.screen is home and not [each for each in pilot.app.workers if each.group == "patch"]


async def test_text_that_cannot_be_sent_stays_in_the_box(day):
    async with showing(HomeScreen, SMALL) as pilot:
        complaints = []
        pilot.app.complain = complaints.append
        await pilot.press("x", "enter")
        assert "/projects/shop is not a folder" in str(complaints[0])
        assert pilot.app.screen.query_one(HomeBox).text == "x"


async def test_a_call_is_shown_and_allowed_without_opening_the_session_and_yes_is_no_refusal(sent):
    call = Call("call7", "bash", {"command": "make clean"})
    story = stories.Story().add(
        ev.CallStarted(call), ev.ApprovalRequested(call), ev.ActivityChanged("waiting")
    )
    with store.locked(save(story.events)):
        async with showing(HomeScreen) as pilot:
            await until(pilot, "Allow? bash: make clean")
            await pilot.press("tab", "y", "enter")
            await until(pilot, "Allow this?")
            assert sent == []
            await pilot.press("y")
    assert sent == [("k3v9x2", steering.Answer(True, call_id="call7"))]


async def test_a_session_that_begins_to_wait_is_announced_once():
    journal = Journal(save(stories.Story().events))
    async with showing(HomeScreen) as pilot:
        announced = []
        pilot.app.announce = announced.append
        journal.emit(ev.QuestionAsked("Some background.\n\nWhich **rate**?"))
        journal.emit(ev.ActivityChanged("waiting"))
        await until(pilot, "Which rate?")
        journal.emit(ev.UsageReported(cost=1.0))
        await until(pilot, "$1.00")
    journal.close()
    assert [result.waiting.kind for result in announced] == ["question"]


@pytest.mark.parametrize(
    ("text", "id", "shown"),
    [
        ("QWEN3-c disc", "m7p2qa", "Thinking"),
        ("ledger.py", "k3v9x2", "ledger.py:17"),
        ("CSV", "f9y3gt", "ISO"),
    ],
    ids=["any column", "transcript", "earlier in a chain"],
)
async def test_search_finds_a_session(day, text, id, shown):
    async with showing(HomeScreen) as pilot:
        await pilot.press("slash", *text)
        await until(pilot, "1 of 8 sessions")
        assert chosen(pilot) == id and shown in "".join(row[:60] for row in rows_on(pilot.app))
        await pilot.press("#")
        await until(pilot, "No session matches")
        await pilot.press("escape")
        await until(pilot, "· 8 sessions")


async def test_a_search_typed_in_one_burst_starts_nothing_and_leads_to_its_match(day, sent):
    async with showing(HomeScreen, SMALL) as pilot:
        pilot.app.post_message(events.Key("slash", "/"))
        burst(pilot, *"basket", "enter", *"go", "enter")
        await until(pilot, lambda: sent)
    assert sent == [("w5t8hd", steering.Nudge("go"))]


async def test_the_cursor_stays_in_view_in_a_long_list():
    for number in range(40):
        save(fixed(f"many{number:02}", goal=f"Job {number}"))

    async with showing(HomeScreen, SMALL) as pilot:
        for key in ("end", "pageup", "pageup", "up", "home", "pagedown", "pagedown"):
            await pilot.press(key)
            assert sum(row.startswith("▸") for row in rows_on(pilot.app)) == 1, key


async def test_a_log_that_cannot_be_read_says_so_in_the_preview():
    store.log_path(save(fixed())).write_text("nonsense\n")
    async with showing(HomeScreen, (400, 24)) as pilot:
        await pilot.press("down")
        await until(pilot, "Correct or delete that line")


@pytest.mark.parametrize(
    ("keys", "screen"),
    [
        (["enter"], LiveScreen),
        (["f4"], ReplayScreen),
        (["space", "f3"], CompareScreen),
        (["ctrl+d"], ReviewScreen),
    ],
)
async def test_a_session_opens_replays_or_is_compared_and_leaving_comes_back(past, keys, screen):
    async with showing(HomeScreen) as pilot:
        await pilot.press("down", *keys)
        await until(pilot, lambda: isinstance(pilot.app.screen, screen))
        await until(pilot, " Help")
        await pilot.press("ctrl+l")
        await until(pilot, "4 sessions")


async def test_deleting_and_applying_a_suspect_patch_ask_first(past):
    async with showing(HomeScreen) as pilot:
        await pilot.click(offset=spot_of(pilot.app, "c4r6ze"))
        await pilot.press("f5")
        await until(pilot, "needs review")
        await pilot.press("escape", "ctrl+x", "enter")
        assert store.log_path("c4r6ze").exists()
        await pilot.press("ctrl+x", "y")
        await until(pilot, "3 sessions")
    assert not store.session_folder("c4r6ze").exists()


async def test_a_sentence_starts_work_that_goes_on_after_the_screen_is_closed(prices, serve):
    with ScriptedServer([runs.FIX, runs.DONE], routes=MODELS) as server:
        serve(server)
        async with showing(HomeScreen) as pilot:
            await pilot.press("shift+tab", *"Tax")
            await until(pilot, "small@")
            await until(pilot, "-m unittest")
            await pilot.press("enter")
            await until(pilot, "1 working")
            assert chosen(pilot) is None
        assert tether("wait", "last").returncode == 0

    [session] = list_sessions()
    assert (session.goal, session.job, session.applied) == ("Tax", "fix", True)
    assert "(1 + rate)" in (prices / "prices.py").read_text()


@pytest.mark.slow
async def test_the_form_offers_the_servers_models_and_the_projects_gate_and_its_patch_lands(prices, serve):
    source = prices / "prices.py"
    with ScriptedServer([runs.FIX, runs.DONE], routes=MODELS) as server:
        serve(server)
        async with showing(HomeScreen) as pilot:
            await pilot.press("ctrl+n")
            await until(pilot, "● small")
            await until(pilot, "-m unittest")
            await pilot.click("#job", offset=(9, 0))
            await pilot.click(offset=spot_of(pilot.app, "Apply the patch"))
            await pilot.press("down")
            await until(pilot, "● large")
            await pilot.press("enter")
            await until(pilot, "patch not applied")
            await pilot.press("ctrl+l")
            await until(pilot, "Ready to review")
            await until(pilot, "f5 Apply")
            assert "* rate" in source.read_text()
            await pilot.press("f5")
            await until(pilot, "f9 Undo")
    assert "(1 + rate)" in source.read_text() and server.requests[0]["model"] == "large"


async def test_the_form_says_what_is_wrong_and_keeps_what_was_typed(serve):
    with ScriptedServer(routes={"/v1/models": {"data": []}}) as server:
        serve(server)
        async with showing(HomeScreen, SMALL) as pilot:
            await pilot.press(*"[b]", "ctrl+n", "x", "tab", "tab", "ctrl+u", *"/no")
            await until(pilot, "No server offered a model")
            await pilot.press("enter")
            await until(pilot, "/no is not a folder")
            assert "[b]x" in text_on(pilot.app)
    assert list_sessions() == []


@pytest.mark.slow
async def test_a_session_that_stopped_is_resumed_in_the_background(prices):
    with ScriptedServer([runs.READ, runs.FIX, runs.DONE]) as server:
        options = ["--verify", runs.UNITTEST, "--model", f"vllm/m@{server.url}", "--strategy", "agent"]
        assert tether("run", "Fix it.", *options, "--max-steps", "1", cwd=prices).returncode == 1
        async with showing(HomeScreen) as pilot:
            await pilot.press("down", "ctrl+r")
            await until(pilot, "1 working")
        assert tether("wait", list_sessions()[0].id).returncode == 0


async def test_other_agents_logs_are_listed_only_when_asked_for_and_open(tmp_path, monkeypatch):
    log = agent_logs.as_lines(agent_logs.claude(project=str(tmp_path)))
    write(tmp_path, {".claude/projects/shop/s1.jsonl": log.decode()})
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "PI_CODING_AGENT_DIR", "QWEN_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    async with showing(HomeScreen, SMALL) as pilot:
        assert "Fix the" not in text_on(pilot.app)
        await pilot.press("f2")
        await until(pilot, "1 log")
        await pilot.press("enter")
        await until(pilot, "Fixed.")


async def test_the_form_offers_installed_agents_but_never_chooses_one(serve, home, monkeypatch):
    (home / "config.toml").write_text('[agents.mine]\ncommand = "true"\n')
    given = []

    def start(_, settings, **__):
        given.append(settings)
        return stories.Story()

    monkeypatch.setattr("tether_tui.session.launch.start", start)
    monkeypatch.setattr("tether_tui.ui.screens.new_run.installed_agents", lambda: ["mine"])
    with ScriptedServer(routes={"/v1/models": {"data": []}}) as server:
        serve(server)
        async with showing(HomeScreen, SMALL) as pilot:
            await pilot.press("ctrl+n", "x")
            await until(pilot, "○ agent:mine")
            await until(pilot, "-m unittest")
            await pilot.press("down", "enter")
    assert [settings.agent for settings in given] == ["mine"]


async def test_the_keys_of_the_released_home_screen_can_still_be_remapped(home, past):
    (home / "config.toml").write_text('[keys]\nleave_home = "q"\nfilter = "f"\nnew_run = "n"\n')
    async with showing(HomeScreen) as pilot:
        await pilot.press("f", *"smol")
        await until(pilot, "1 of 4 sessions")
