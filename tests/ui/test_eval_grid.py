import threading

import pytest
from msgspec.structs import replace

from tests.support.evals import FIX, double_task, made_up
from tests.support.screens import Svg, showing, spot_of, svg_of, text_on, until
from tests.support.server import ScriptedServer, Stream, delta, finish, hang
from tether_tui.evals import store
from tether_tui.evals.evaluation import Evaluation
from tether_tui.evals.plan import make_plan
from tether_tui.evals.suite import InvalidTask, load_suite
from tether_tui.session.index import list_sessions
from tether_tui.ui.screens.eval_grid import EvalScreen


@pytest.mark.slow
async def test_a_running_cell_opens_its_session_and_leaving_keeps_what_is_done(tmp_path):
    go = threading.Event()
    with ScriptedServer(
        [Stream([go, delta(content=f"```python\n{FIX}```"), finish()]), hang("def")]
    ) as server:
        flags = {"base_url": server.url, "context": 8192, "strategy": "direct"}
        plan = make_plan(load_suite(str(double_task(tmp_path / "double"))), ["m"], flags, trials=2)
        with store.begin(plan) as results:
            async with showing(lambda: EvalScreen(results, Evaluation(results)), (80, 24)) as pilot:
                await until(pilot, "◐ 1/40")
                await pilot.press("enter")
                await until(pilot, "Transcript")
                go.set()
                await until(pilot, "Verified")
                await pilot.press("ctrl+l")
                await until(pilot, "✓ 1 step")
                await until(pilot, "writing")
    saved = store.read_results(store.results_path(results.id))
    assert ([run.outcome for run in saved.runs], saved.unfinished) == (["solved"], True)
    assert [session.status for session in list_sessions()] == ["aborted", "completed"]


async def test_the_line_beneath_the_grid_follows_the_keys_and_the_mouse():
    async with showing(lambda: EvalScreen(made_up({"a": "✓ ⚑", "b": "? ·"}))) as pilot:
        await pilot.press("down")
        await until(pilot, "(stalled)  tampered")
        await pilot.click(offset=spot_of(pilot.app, "⚑ suspect"))
        await until(pilot, "⚑ suspect green")
        await pilot.press("down")
        await until(pilot, "Not run yet")


async def test_a_session_that_was_deleted_is_said_to_be_gone():
    async with showing(lambda: EvalScreen(made_up({"a": "✓"})), notifications=True) as pilot:
        await pilot.press("enter")
        await until(pilot, "s00000 has been deleted")
        assert isinstance(pilot.app.screen, EvalScreen)


async def test_names_are_never_taken_for_markup():
    results = made_up({"[b]m[/x]": "✓"}, tasks=["test_p[/a/b]\x1b[31m"])
    async with showing(lambda: EvalScreen(results)) as pilot:
        await until(pilot, "test_p[/a/b] ")
        assert text_on(pilot.app).count("[b]m[/x]") == 2


async def test_many_models_scroll_sideways_beside_the_tasks():
    results = made_up({f"model-{number}": "✗" if number == 8 else "✓" for number in range(9)})
    async with showing(lambda: EvalScreen(results), (80, 24)) as pilot:
        await pilot.press(*["right"] * 8)
        await until(
            pilot, lambda: any("task-1" in row and "✗" in row for row in text_on(pilot.app).splitlines())
        )


async def test_an_eval_whose_only_task_is_broken_says_so():
    results = made_up({"m": "·"}, broken=(InvalidTask("odd", "It has no repo."),))
    results.plan = replace(results.plan, tasks=())
    async with showing(lambda: EvalScreen(results)) as pilot:
        await pilot.press("down", "enter")
        await until(pilot, "Broken task odd: It has no repo.")


@pytest.mark.parametrize(
    ("theme", "size"), [("dark", (80, 24)), ("light", (140, 30))], ids=["small", "large"]
)
async def test_looks(home, snapshot, theme, size):
    (home / "config.toml").write_text(f'theme = "{theme}"')
    grid = {"ollama/large": "✓✓ ✓✓ ✓? ✓✗", "ollama/small": "✓✓ ⚑✓ ✗! ✗·"}
    results = made_up(grid, tasks=["prices", "invoice", "bookings", "pages"], left_out=6)
    async with showing(lambda: EvalScreen(results), size) as pilot:
        await pilot.press("right", "down", "down")
        await until(pilot, "tampered")
        await until(pilot, "Help")
        assert "6 left out" in text_on(pilot.app)
        await pilot.pause()
        assert svg_of(pilot.app) == snapshot(extension_class=Svg)
