"""Choosing the job from the screens. The runner, sandbox and gate are real, and the model is scripted."""

import pytest

from tests.support import stories
from tests.support.files import write
from tests.support.runs import DONE, FIX, READ, Never, begin, events_of, last_told, play
from tests.support.screens import showing, text_on, until
from tests.support.sessions import save
from tether_tui.core import events as ev
from tether_tui.core.steering import Abort, SetTargets
from tether_tui.models.scripted import ScriptedModel, says
from tether_tui.session.follow import SessionFollower
from tether_tui.session.launch import resume
from tether_tui.ui.screens.home import HomeScreen
from tether_tui.ui.screens.live import LiveScreen

OLD_FAILURE = """import unittest


class Old(unittest.TestCase):
    def test_needs_a_service(self):
        self.fail("[/no] database")

    @unittest.skip("never ran")
    def test_skipped(self):
        pass
"""
OLD = "test_old.Old.test_needs_a_service"


@pytest.fixture
def old_failure(prices):
    write(prices, {"test_old.py": OLD_FAILURE})
    return prices


async def test_a_test_that_is_unticked_in_mid_run_may_stay_red(old_failure):
    thinking = Never()
    run = begin(old_failure, [READ, thinking, FIX, DONE], attended=True)
    async with showing(lambda: LiveScreen(run), (80, 24)) as pilot:
        await until(pilot, thinking.asked.is_set)
        await until(pilot, "All 2 red tests must turn green")
        await pilot.press("ctrl+o")
        await until(pilot, f"[✓] {OLD}")
        assert "[/no]" in text_on(pilot.app) and "test_skipped" not in text_on(pilot.app)
        await pilot.press("space", "enter")
        await until(pilot, lambda: run.state.verdict)

    assert (run.state.verdict.reason, run.state.applied) == ("verified", True)
    assert run.result.known_failures == (OLD,)
    assert OLD in last_told(run.model.requests[2]) and not events_of(run, ev.AbortRequested)


async def test_an_abort_wins_over_new_targets(old_failure):
    thinking = Never()
    run = begin(old_failure, [thinking, thinking], attended=True)
    async with showing(lambda: LiveScreen(run)) as pilot:
        await until(pilot, thinking.asked.is_set)
        run.steer(SetTargets(()))
        run.steer(Abort())
        await until(pilot, lambda: run.state.verdict)
    assert run.state.verdict.reason == "aborted"


async def test_after_a_failure_ticking_no_test_resumes_as_a_change(old_failure, monkeypatch):
    run = await play(old_failure, [FIX], max_steps=1)
    given = []
    monkeypatch.setattr(
        "tether_tui.session.launch.resume", lambda _, changes, **__: given.append(changes) or stories.Story()
    )
    async with showing(lambda: LiveScreen(SessionFollower(run.id), owned=False)) as pilot:
        await pilot.press("ctrl+o", "a", "enter")
        await until(pilot, lambda: given)
    assert given == [{"job": "change", "target": ()}]


@pytest.mark.parametrize("at_home", [False, True], ids=["live", "home"])
@pytest.mark.parametrize(("turns", "job"), [(1, "ask"), (2, "change")])
async def test_a_follow_up_turns_to_asking_and_back(monkeypatch, at_home, turns, job):
    story = stories.under_way().add(ev.PatchApplied()).end("verified")
    save(story.events)
    given = []

    def follow_up(id, overrides, *, nudge, attended):
        given.append((overrides, nudge))
        return stories.Story()

    monkeypatch.setenv("TETHER_MODEL", "vllm/unused")
    monkeypatch.setattr("tether_tui.session.launch.resume", follow_up)
    monkeypatch.setattr("tether_tui.session.detach.detach", lambda _: None)
    async with showing(HomeScreen if at_home else lambda: LiveScreen(story)) as pilot:
        await pilot.press("down", *["shift+tab"] * turns)
        await until(pilot, "ask about the code" if job == "ask" else "what next?")
        await pilot.press("x", "enter")
        await until(pilot, lambda: given)
    assert given == [({"job": job}, "x")]


@pytest.mark.parametrize("at_home", [False, True], ids=["live", "home"])
async def test_an_unverified_patch_is_applied_only_when_the_user_says_so(prices, monkeypatch, at_home):
    monkeypatch.setenv("TETHER_MODEL", "vllm/unused")
    run = await play(prices, [FIX, DONE], job="change", verify=())
    async with showing(
        HomeScreen if at_home else lambda: LiveScreen(SessionFollower(run.id), owned=False)
    ) as pilot:
        await until(pilot, "1 to review" if at_home else "f5 to apply it untested")
        assert "* rate" in (prices / "prices.py").read_text()
        await pilot.press(*(["tab", "f5", "y"] if at_home else ["f5"]))
        await until(pilot, "f9 Undo")
    assert "(1 + rate)" in (prices / "prices.py").read_text()


async def test_a_question_about_a_patch_leaves_it_to_be_applied_and_undone_from_its_row(prices, monkeypatch):
    monkeypatch.setenv("TETHER_MODEL", "vllm/unused")
    source = prices / "prices.py"
    run = await play(prices, [FIX, DONE], apply=False)
    await resume(run.id, {"job": "ask"}, nudge="Why?", model=ScriptedModel([says("For **tax**.")])).play()

    async with showing(HomeScreen) as pilot:
        await until(pilot, "1 to review · 1 session")
        await pilot.press("tab", "f5")
        await until(pilot, "f9 Undo")
        assert "(1 + rate)" in source.read_text()
        await pilot.press("f9")
        await until(pilot, lambda: "(1 + rate)" not in source.read_text())
        await until(pilot, "f5 Apply")
