import pytest

from tests.support import runs
from tests.support.comparisons import cheating, looking, named, quick, roundabout, stuck
from tests.support.screens import showing, spot_of, text_on, until
from tests.support.server import ScriptedServer
from tests.support.sessions import save
from tests.support.stories import Story, hosted
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.settings import Job, Settings
from tether_tui.core.steering import Abort, Nudge
from tether_tui.models.scripted import calls
from tether_tui.session.comparison import Comparison
from tether_tui.ui.screens.compare import CompareScreen
from tether_tui.ui.screens.compare_live import LiveCompareScreen
from tether_tui.ui.screens.compare_start import CompareStartScreen
from tether_tui.ui.screens.trace import TraceScreen

pytestmark = pytest.mark.slow


def at_work(count):
    return [looking(f"id{number}", f"ollama/model-{number}") for number in range(count)]


def recorded(*stories):
    return lambda: CompareScreen([story.events for story in stories])


async def test_a_nudge_or_an_abort_goes_to_the_chosen_session_or_to_all():
    first, second, third = feeds = at_work(3)
    async with showing(lambda: LiveCompareScreen(feeds)) as pilot:
        await pilot.press("tab", "x", "enter", "ctrl+x")
        assert [feed.steered for feed in feeds] == [[], [Nudge("x"), Abort()], []]
        await until(pilot, "B has ended")
        await pilot.press("y", "enter")
        await pilot.click("#nudge_all")
        await pilot.press("f8")
        await until(pilot, "None is verified.")
    assert first.steered == third.steered == [Nudge("y"), Abort()]
    assert second.steered == [Nudge("x"), Abort()]


async def test_a_feed_that_fails_leaves_the_others_streaming():
    class Failing(Story):
        async def play(self):
            raise TetherError("The disk is full.")

    errors, [working] = [], at_work(1)
    async with showing(lambda: LiveCompareScreen([Failing(), working], on_error=errors.append)) as pilot:
        await until(pilot, "Stopped with no verdict")
        working.begin().add(ev.TextStreamed("Still list[int] here"))
        await until(pilot, "Still list[int] here")
    assert [str(error) for error in errors] == ["The disk is full."]


async def test_a_narrow_terminal_keeps_the_chosen_column_in_view_and_names_the_rest():
    async with showing(lambda: LiveCompareScreen(at_work(4)), (80, 24)) as pilot:
        assert "model-3" in text_on(pilot.app) and "ollama/model-3" not in text_on(pilot.app)
        await pilot.click(offset=spot_of(pilot.app, "model-3"))
        await until(pilot, "▸D  ollama/model-3")
        await pilot.resize_terminal(50, 20)
        await until(pilot, lambda: "ollama/model-2" not in text_on(pilot.app))
        await pilot.press("f2")
        await until(pilot, "expected 36.0, got 6.0")


async def test_a_real_comparison_ends_on_the_scoreboard_and_applies_only_the_chosen_patch(prices):
    source = prices / "prices.py"
    original = source.read_text()
    other = calls("edit", path="prices.py", old="* rate", new="* (rate + 1)")
    with ScriptedServer([runs.FIX, runs.DONE]) as first, ScriptedServer([other, runs.DONE]) as second:
        names = [f"vllm/m@{server.url}" for server in (first, second)]
        comparison = Comparison(Job(runs.GOAL, str(prices)), Settings(verify=(runs.UNITTEST,)), names)
        async with showing(lambda: CompareStartScreen(comparison)) as pilot:
            await until(pilot, "A and B are verified")
            assert source.read_text() == original
            pilot.app.screen.columns.choose(lane=0)
            await pilot.press("tab", "f5")
            await until(pilot, "f9 Undo")
            assert "(rate + 1)" in source.read_text()
            await pilot.press("tab")
            assert "apply" not in pilot.app.screen.offered
            await pilot.press("tab", "f9")
            await until(pilot, "f5 Apply")
    assert source.read_text() == original and comparison.exit_code == 0


async def test_apply_and_undo_are_offered_only_for_sessions_of_this_machine():
    from_a_file, stored = quick().add(ev.PatchApplied()), roundabout().add(ev.PatchApplied())
    save(stored.events)
    async with showing(recorded(from_a_file, stored)) as pilot:
        await until(pilot, "Leave")
        assert "Undo" not in text_on(pilot.app)
        await pilot.press("tab")
        await until(pilot, "f9 Undo")


async def test_recorded_sessions_move_together_by_key_and_by_click():
    async with showing(recorded(quick(), roundabout()), (120, 40)) as pilot:
        assert text_on(pilot.app).count("✓ Verified") == 4
        await pilot.press("home", "right")
        await until(pilot, "step 1/3")
        assert text_on(pilot.app).count("No changes.") == 2
        await pilot.press("p")
        await until(pilot, "step 2/3")
        x, y = spot_of(pilot.app, "✗═")
        await pilot.click(offset=(x, y))
        await until(pilot, "step 0/3")
        await pilot.press(*"+++++", "space")
        await until(pilot, "paused 64×    step 3/3")


async def test_any_step_of_any_column_opens_in_the_trace_viewer():
    async with showing(recorded(quick(), roundabout())) as pilot:
        await pilot.press("tab", "up", "up", "enter")
        assert isinstance(pilot.app.screen, TraceScreen)
        await until(pilot, "Add the rate.")


async def test_the_scoreboard_sets_the_chosen_patch_against_each_other():
    async with showing(
        recorded(quick(), named(quick(), "twin22", "m"), stuck(), cheating()), (160, 50)
    ) as pilot:
        await pilot.click(offset=spot_of(pilot.app, "Scoreboard"))
        await until(pilot, "A against B   The same patch.")
        assert all(text in text_on(pilot.app) for text in ("C changed no file.", "return 36.0"))


async def test_sessions_on_other_jobs_say_so_and_their_text_stays_text():
    odd = named(Story(goal="Other [/a/b] \x1b[2J job"), "[b]odd", "[/x]\x1b[31m")
    async with showing(recorded(odd, quick())) as pilot:
        text = text_on(pilot.app)
    assert (
        all(part in text for part in ("OTHER JOBS", "Other [/a/b]", "[b]odd", "[/x]")) and "\x1b" not in text
    )


async def test_sessions_of_other_processes_are_followed_and_left_alone():
    first, second = feeds = at_work(2)
    async with showing(lambda: LiveCompareScreen(feeds, owned=False)) as pilot:
        second.begin().add(ev.TextStreamed("Still at it"))
        await until(pilot, "Still at it")
        await pilot.press("ctrl+q")
    assert first.steered == second.steered == []


async def test_an_agents_cost_is_shown_and_its_own_token_count_is_not_compared():
    async with showing(recorded(quick(), hosted().end("gave_up")), (120, 40)) as pilot:
        await pilot.press(*["f2"] * 3)
        rows = [" ".join(row.strip("│ ").split()) for row in text_on(pilot.app).splitlines()]
    assert "tok in/out 1,360 / 96 not comparable" in rows and "cost – $0.012" in rows
