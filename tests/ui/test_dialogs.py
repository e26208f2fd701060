import pytest

from tests.support import stories
from tests.support.screens import showing, text_on, until
from tether_tui.core import events as ev
from tether_tui.core import steering
from tether_tui.core.access import Access
from tether_tui.core.chat import Call
from tether_tui.core.files import File
from tether_tui.core.gate import GateResult
from tether_tui.session.store import create_session, workspace_folder
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.workspace.workspace import Workspace

ASK = ev.ApprovalRequested(Call("c1", "bash", {"command": "rm -rf build"}))
STALLED = ev.Stalled(stories.STALL)


@pytest.mark.parametrize(
    ("question", "keys", "answer"),
    [
        (ASK, "y", steering.Answer(True, call_id="c1")),
        (ASK, "n n o enter", steering.Answer(False, "no", "c1")),
        (ASK, "ctrl+x", steering.Abort()),
        (STALLED, "enter h i enter", steering.Nudge("hi")),
        (STALLED, "down down enter m enter", steering.SwitchModel("m")),
        (STALLED, "down down down enter", steering.AddSteps(5)),
        (STALLED, "end enter", steering.Abort()),
        (stories.REVIEW, "y", steering.ReviewTest(True, snapshot="t1")),
        (stories.REVIEW, "n x enter", steering.ReviewTest(False, "x", snapshot="t1")),
    ],
)
async def test_a_question_is_answered_by_key(question, keys, answer):
    story = stories.Story().add(question)
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await until(pilot, "(esc)")
        await pilot.press(*keys.split())
        await until(pilot, lambda: story.steered)
        assert story.steered == [answer]


async def test_a_question_rings_waits_for_typing_survives_escape_and_goes_when_settled_elsewhere():
    story, bells = stories.Story(), []
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        pilot.app.bell = lambda: bells.append(True)
        await pilot.press("w")
        story.add(ASK)
        await until(pilot, "^o to answer")
        await pilot.press("y")
        assert "Allow this?" not in text_on(pilot.app) and len(bells) == 1
        await pilot.press("ctrl+o", "escape", "ctrl+o")
        await until(pilot, "Allow this?")
        story.add(ev.ApprovalAnswered(True)).end("verified")
        await until(pilot, lambda: isinstance(pilot.app.screen, LiveScreen))
        assert story.steered == [] and len(bells) == 2


async def test_a_stall_forks_from_before_the_loop_and_the_fork_takes_over(monkeypatch):
    story, child, forks = stories.under_way().add(STALLED), stories.Story(goal="The fork."), []
    monkeypatch.setattr(
        "tether_tui.session.launch.fork", lambda *args, **named: forks.append((args, named)) or child
    )
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await until(pilot, "(esc)")
        await pilot.press("down", "enter", "x", "enter")
        await until(pilot, "The fork.")
        assert forks == [((story.id, 1, {}), {"nudge": "x", "attended": True})]
        assert story.steered == [steering.Abort()] and pilot.app.shown_feed is child


async def test_the_written_test_is_edited_in_full_before_it_is_accepted(prices):
    id = create_session()
    snapshot = Workspace.create(prices, workspace_folder(id)).save(
        {"test_tax.py": File(stories.NEW_TEST.encode())}
    )
    review = ev.CheckQualified(stories.CONTRACT, snapshot, stories.REVIEW.diffs, awaits_review=True)
    story = stories.Story(id=id).add(review)
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await until(pilot, "entry point")
        await pilot.press("e", "#", "ctrl+s")
        await until(pilot, lambda: story.steered)
        edits = {"test_tax.py": "#" + stories.NEW_TEST}
        assert story.steered == [steering.ReviewTest(True, edits=edits, snapshot=snapshot)]


def broken():
    access = Access(allow_port=(5432,))
    gate = GateResult("broken", feedback="The tests connect to port 5432.", access=access)
    return ev.GateFinished("baseline", gate), "gate_misconfigured"


@pytest.mark.parametrize(
    ("ending", "keys", "overrides"),
    [
        (
            (ev.GateFinished("baseline", stories.green()), "gate_already_green"),
            "enter",
            {"job": "change"},
        ),
        (
            (ev.GateFinished("baseline", stories.green()), "gate_already_green"),
            "down enter",
            {"write_test": True},
        ),
        (broken(), "y", {"allow_port": (5432,)}),
    ],
)
async def test_a_baseline_that_stops_the_work_offers_the_way_on(monkeypatch, ending, keys, overrides):
    story, given = stories.Story(), []
    monkeypatch.setattr(
        "tether_tui.session.launch.resume", lambda _, changes, **__: given.append(changes) or stories.Story()
    )
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        story.add(ending[0]).end(ending[1])
        await until(pilot, "Later (esc)")
        await pilot.press(*keys.split())
        await until(pilot, lambda: given)
    assert {name: value for name, value in given[0].items() if value} == overrides
