"""Finding and dropping the parts of a verified fix that the tests do not need."""

import asyncio

import pytest

from tests.support.runs import DONE, FIX, play
from tether_tui.core.errors import TetherError
from tether_tui.core.state import fold_all
from tether_tui.models.scripted import calls
from tether_tui.session.landing.land import NotLanded, apply_session, shrink_session, undo_session
from tether_tui.session.landing.unneeded import find_unneeded
from tether_tui.session.log import read_log
from tether_tui.session.store import log_path, workspace_folder

REWORD = calls("edit", path="notes.txt", old="two", new="2")


@pytest.fixture
def project(prices):
    (prices / "notes.txt").write_text("one\ntwo\nthree\n")
    return prices


def logged(run):
    return fold_all(read_log(log_path(run.id)))


async def test_dropping_from_a_patch_that_is_not_applied_leaves_the_project_alone(project):
    original = (project / "prices.py").read_text()
    run = await play(project, [REWORD, FIX, DONE], apply=False)
    found = await find_unneeded(run.state)
    assert found.lines == {"notes.txt": {("-", 2), ("+", 2)}}
    assert list(logged(run).patch) == ["notes.txt", "prices.py"]

    await shrink_session(run.id, found.snapshot, found.smaller)
    state = logged(run)
    assert (list(state.patch), state.green, state.applied) == (["prices.py"], True, False)
    assert [(each.path, each.reason) for each in state.left_out] == [("notes.txt", "dropped")]
    assert (project / "prices.py").read_text() == original
    with pytest.raises(TetherError, match="changed or committed meanwhile"):
        await shrink_session(run.id, found.snapshot, found.smaller)

    assert await apply_session(run.id) == ("prices.py",)
    await undo_session(run.id)
    assert (project / "prices.py").read_text() == original


async def test_nothing_is_dropped_if_a_test_written_since_needs_it(project):
    run = await play(project, [REWORD, FIX, DONE])
    found = await find_unneeded(run.state)
    (project / "test_notes.py").write_text(
        "import unittest\n\n\nclass Notes(unittest.TestCase):\n"
        "    def test_digit(self):\n        self.assertIn('2', open('notes.txt').read())\n"
    )
    with pytest.raises(NotLanded, match="red"):
        await shrink_session(run.id, found.snapshot, found.smaller)
    assert "2" in (project / "notes.txt").read_text() and logged(run).snapshot == found.snapshot


async def test_a_fix_of_one_line_with_a_change_to_the_tests_costs_no_run(project):
    remark = calls("edit", path="test_prices.py", old="import unittest", new="import unittest  # Why.")
    run, runs = await play(project, [remark, FIX, DONE], allow_test_edits=True), []
    assert "test_prices.py" in run.state.patch
    assert await find_unneeded(run.state, lambda: runs.append(1)) is None and runs == []


async def test_a_cancelled_search_leaves_no_copy(project):
    run = await play(project, [REWORD, FIX, DONE])
    folder, copies = workspace_folder(run.id), []

    def cancel_once_there_is_a_copy():
        copies.extend(folder.glob("scratch-*"))
        if copies:
            search.cancel()

    search = asyncio.create_task(find_unneeded(run.state, cancel_once_there_is_a_copy))
    await asyncio.wait([search])
    assert search.cancelled() and not any(copy.exists() for copy in copies)
