import pytest

from tests.support.files import write
from tests.support.runs import DONE, FIX, WRONG, begin, events_of, play, until
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.models.scripted import calls
from tether_tui.session.landing.land import apply_session, undo_session


def meanwhile(project, path, edit):
    """A script in which the user edits a file while the model works."""

    def done(request):
        write(project, {path: edit((project / path).read_text())})
        return DONE

    return [FIX, done]


async def test_a_clean_merge_with_the_users_edit_is_gated_again_and_lands(prices):
    run = await play(prices, meanwhile(prices, "prices.py", lambda text: f"# Mine.\n\n{text}"))

    assert run.result.applied and events_of(run, ev.GateFinished)[-1].purpose == "merged"
    text = (prices / "prices.py").read_text()
    assert text.startswith("# Mine.") and "(1 + rate)" in text


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("prices.py", "* rate", "+ rate"), ("test_prices.py", "36.0", "37.0")],
    ids=["overlap", "red after the merge"],
)
async def test_a_conflict_leaves_the_users_files_alone_and_says_where_the_patch_is(
    prices, home, path, old, new
):
    run = await play(prices, meanwhile(prices, path, lambda text: text.replace(old, new)))

    assert (run.result.reason, run.result.exit_code, run.result.applied) == ("apply_conflict", 1, False)
    assert new in (prices / path).read_text() and "1 + rate" not in (prices / "prices.py").read_text()
    patch = home / "sessions" / run.id / "fix.patch"
    assert str(patch) in run.result.remedy and "1 + rate" in patch.read_text()


async def test_an_edit_from_before_the_first_request_is_noticed(prices):
    async def give_up_once_noticed(request):
        await until(run, lambda state: state.edited_meanwhile)
        return calls("done", give_up=True)

    run = begin(prices, [give_up_once_noticed])
    run.subscribe(lambda event: isinstance(event, ev.GateStarted) and write(prices, {"notes.txt": "Mine."}))
    await run.play()

    assert run.state.edited_meanwhile == ("notes.txt",)


async def test_apply_and_undo_go_there_and_back(prices):
    before = (prices / "prices.py").read_bytes()
    run = await play(prices, [FIX, DONE], apply=False)

    assert await apply_session(run.id) == ("prices.py",)
    assert b"1 + rate" in (prices / "prices.py").read_bytes()
    with pytest.raises(TetherError, match="already applied"):
        await apply_session(run.id)
    await undo_session(run.id)
    assert (prices / "prices.py").read_bytes() == before


async def test_a_patch_that_never_passed_is_applied_only_by_force(prices):
    run = await play(prices, [WRONG], max_steps=1)

    with pytest.raises(TetherError, match="never passed"):
        await apply_session(run.id)
    await apply_session(run.id, force=True)
    assert "rate * 2" in (prices / "prices.py").read_text()


async def test_a_project_that_cannot_take_the_patch_is_told_how_to_apply_it_later(prices):
    def move_it(request):
        prices.rename(prices.with_name("moved"))
        return DONE

    run = await play(prices, [FIX, move_it])

    assert run.result.reason == "apply_conflict"
    assert "fix.patch" in run.result.remedy and f"tether apply {run.id}" in run.result.remedy
