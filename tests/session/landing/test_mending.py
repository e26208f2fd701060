"""Several sessions on one project: they land in turn, and a worker mends what no longer fits."""

import asyncio

import pytest

from tests.support.files import write
from tests.support.runs import DONE, Never, begin, events_of, last_told, play, until
from tether_tui.core import events as ev
from tether_tui.core.errors import TetherError
from tether_tui.core.steering import Abort
from tether_tui.models.scripted import ScriptedModel, calls
from tether_tui.session import launch
from tether_tui.session.cleaning import clean
from tether_tui.session.landing.land import apply_session, undo_session
from tether_tui.session.store import session_folder, workspace_folder
from tether_tui.workspace.bases import use_base

TESTS = """\
import unittest
import left, right

class Sides(unittest.TestCase):
    def test_they_differ(self):
        self.assertNotEqual(left.COLOUR, right.COLOUR)
"""
CHANGE = {"allow_green": True, "strategy": "agent"}


@pytest.fixture
def project(tmp_path):
    files = {"left.py": 'COLOUR = "red"\n', "right.py": 'COLOUR = "blue"\n', "test_sides.py": TESTS}
    write(tmp_path / "sides", files)
    return tmp_path / "sides"


def paint(path, old, new):
    return calls("edit", path=path, old=old, new=new)


def done_after_edit(project, text):
    def done(_):
        (project / "left.py").write_text(text)
        return DONE

    return done


def conflicting(project, *then):
    return [paint("left.py", "red", "dark red"), done_after_edit(project, 'COLOUR = "green"\n'), *then]


def colours(project):
    return [(project / name).read_text().split('"')[1] for name in ("left.py", "right.py")]


async def test_the_worker_is_shown_the_conflict_and_redoes_its_edit_on_the_project_as_it_is(project):
    run = await play(project, conflicting(project, paint("left.py", "green", "dark green"), DONE), **CHANGE)

    told = last_told(run.model.requests[2])
    assert '+COLOUR = "dark red"' in told and '+COLOUR = "green"' in told
    assert (run.result.reason, colours(project)) == ("verified", ["dark green", "blue"])

    await undo_session(run.id)
    assert colours(project) == ["green", "blue"]


@pytest.mark.slow
async def test_two_patches_that_are_red_together_land_in_turn_and_the_later_is_mended(project):
    both_green = asyncio.Barrier(2)

    async def done(_):
        await both_green.wait()
        return DONE

    def script(path, old):
        return [paint(path, old, "pink"), done, paint(path, "pink", "grey"), DONE]

    runs = [begin(project, script(*job), **CHANGE) for job in (("left.py", "red"), ("right.py", "blue"))]
    results = await asyncio.gather(*(run.play() for run in runs))

    assert [result.applied for result in results] == [True, True]
    assert sorted(colours(project)) == ["grey", "pink"]
    assert sorted(len(events_of(run, ev.Rebased)) for run in runs) == [0, 1]


async def test_a_failed_mend_leaves_the_patch_that_was_green(project):
    run = await play(project, conflicting(project, DONE), **CHANGE)
    assert (run.result.reason, colours(project)) == ("apply_conflict", ["green", "blue"])
    assert "could not mend" in run.result.message
    assert '+COLOUR = "dark red"' in (session_folder(run.id) / "fix.patch").read_text()

    (project / "left.py").write_text('COLOUR = "red"\n')
    await apply_session(run.id)
    assert colours(project) == ["dark red", "blue"]


async def test_a_patch_that_lost_its_conflicting_edit_does_not_land_by_itself(project):
    run = await play(project, conflicting(project, paint("right.py", "blue", "navy"), DONE), **CHANGE)

    assert (run.result.reason, colours(project)) == ("needs_confirmation", ["green", "blue"])
    assert "left.py" in run.result.message


async def test_each_conflicting_edit_of_a_file_must_be_redone(project):
    text = 'COLOUR = "red"\n' + "# A remark.\n" * 8 + 'TRIM = "white"\n'
    (project / "left.py").write_text(text)
    theirs = text.replace("red", "green").replace("white", "black")
    ours = [paint("left.py", "red", "dark red"), paint("left.py", "white", "dark white")]
    half = paint("left.py", "green", "dark green")

    run = await play(project, [*ours, done_after_edit(project, theirs), half, DONE], **CHANGE)

    assert (run.result.reason, (project / "left.py").read_text()) == ("needs_confirmation", theirs)
    assert "left.py:10" in run.result.message


async def test_a_session_that_died_while_changing_its_base_resumes_the_mend(project):
    never = Never()
    run = begin(project, conflicting(project, never), **CHANGE)
    playing = asyncio.create_task(run.play())
    await until(run, lambda state: state.step == 3)
    run.steer(Abort())
    await playing
    use_base(workspace_folder(run.id), 0)

    model = ScriptedModel([paint("left.py", "green", "dark green"), DONE])
    result = await launch.resume(run.id, model=model).play()

    assert (result.reason, colours(project)) == ("verified", ["dark green", "blue"])


async def test_resuming_a_patch_that_waited_too_long_mends_it(project):
    run = await play(project, conflicting(project), apply=False, **CHANGE)

    model = ScriptedModel([paint("left.py", "green", "dark green"), DONE])
    result = await launch.resume(run.id, model=model).play()
    assert (result.reason, result.applied) == ("verified", False)

    await apply_session(run.id)
    assert colours(project) == ["dark green", "blue"]


@pytest.mark.slow
async def test_a_fork_from_before_the_mend_has_the_old_files_until_they_are_cleaned_away(project):
    run = await play(project, conflicting(project, paint("left.py", "green", "dark green"), DONE), **CHANGE)

    model = ScriptedModel([calls("read", path="left.py"), DONE])
    await launch.fork(run.id, 1, {"apply": False}, model=model).play()
    assert "dark red" in last_told(model.requests[1])

    clean(0, delete=False)
    assert [pack.name for pack in workspace_folder(run.id).glob("*.pack")] == ["trimmed.pack"]
    with pytest.raises(TetherError, match="has removed the files"):
        launch.fork(run.id, 1)
    await undo_session(run.id)
    assert colours(project) == ["green", "blue"]
