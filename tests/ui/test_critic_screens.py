"""The critic on the live screen and in a comparison, with real sessions and scripted models."""

import pytest

from tests.support.critic import (
    DISPUTED,
    FINDS_NOTHING,
    PARTIAL_CODE,
    RIGHT_CODE,
    THREE_SPACES,
    UPPER_CASE,
    finishes,
    tries,
    with_critic,
    writes,
)
from tests.support.runs import Never
from tests.support.screens import showing, text_on, until
from tether_tui.models.scripted import ScriptedModel
from tether_tui.ui.screens.compare_live import LiveCompareScreen
from tether_tui.ui.screens.live import LiveScreen

pytestmark = pytest.mark.slow


async def test_the_critic_is_a_phase_that_a_key_skips(tmp_path):
    run = with_critic(tmp_path, [writes(RIGHT_CODE), finishes(), tries(UPPER_CASE), never := Never()])

    async with showing(lambda: LiveScreen(run)) as pilot:
        await never.asked.wait()
        await until(pilot, "f8 skips it")
        assert "tries to prove the patch wrong" in text_on(pilot.app)

        await pilot.press("f8")
        await until(pilot, "patch applied")


async def test_a_counterexample_can_be_kept_and_sent_back(tmp_path, monkeypatch):
    run = with_critic(tmp_path, DISPUTED)
    mender = ScriptedModel([writes(RIGHT_CODE), finishes(), *FINDS_NOTHING])
    monkeypatch.setattr("tether_tui.session.dependencies.connect", lambda *_, **__: mender)

    async with showing(lambda: LiveScreen(run)) as pilot:
        await until(pilot, lambda: run.state.verdict)
        await until(pilot, "Keep test")
        assert all(part in text_on(pilot.app) for part in ('slug("a   b")', "'a--b'", "Nobody types three"))

        await pilot.press("f8")
        kept = tmp_path / "project/test_counterexample.py"
        await until(pilot, kept.exists)
        await until(pilot, "Send back")
        assert kept.read_text() == THREE_SPACES

        await pilot.press("enter")
        await until(pilot, lambda: len(mender.requests) == 4)
        await until(pilot, "patch applied")
    assert (tmp_path / "project/slugs.py").read_text() == RIGHT_CODE


async def test_a_comparison_runs_one_patchs_counterexample_on_the_others(tmp_path):
    scripts = [
        DISPUTED,
        [writes(PARTIAL_CODE), finishes(), tries(UPPER_CASE), finishes()],
        [writes(RIGHT_CODE), finishes(), *FINDS_NOTHING],
    ]
    runs = [with_critic(tmp_path, script, apply=False) for script in scripts]

    async with showing(lambda: LiveCompareScreen(runs)) as pilot:
        for run in runs:
            await until(pilot, lambda run=run: run.state.verdict)
        await until(pilot, "Take C: only its patch survives")
        assert "Counterexample to A" in text_on(pilot.app) and pilot.app.screen.columns.chosen == 2
