from msgspec.structs import replace

from tests.support.sessions import STARTED, edit, ending, opening, save, stamped
from tether_tui.core import events as ev
from tether_tui.session import store
from tether_tui.session.board import Group, Overlap, arrange
from tether_tui.session.index import Index
from tether_tui.session.journal import Journal

HERE = "/home/ada/prices"
ASKING = [ev.QuestionAsked("Which rate?"), ev.ActivityChanged("waiting")]


def session(id, *events, project=HERE, group=None):
    first, *rest = opening(id, started=STARTED)
    first = replace(first, job=replace(first.job, project=project, group=group))
    return save(stamped([first, *rest, *events]))


def board(folder=HERE):
    return arrange(Index().listings(), folder)


def test_this_project_comes_first_and_is_grouped_by_what_each_session_needs():
    session("landed", *edit(), *ending(), ev.PatchApplied())
    session("review", *edit(), *ending("suspect"))
    with (
        store.locked(session("works2")),
        store.locked(session("asking", *ASKING)),
        store.locked(session("others", *ASKING, project="/home/ada/prices2")),
    ):
        threads = board(f"{HERE}/src")

    assert [(thread.result.id, thread.group, thread.here) for thread in threads] == [
        ("asking", Group.NEEDS_YOU, True),
        ("works2", Group.WORKING, True),
        ("review", Group.TO_REVIEW, True),
        ("landed", Group.DONE, True),
        ("others", Group.NEEDS_YOU, False),
    ]


def test_a_patch_that_was_undone_or_lost_a_comparison_awaits_no_review():
    session("undone", *edit(), *ending(), ev.PatchApplied(), ev.PatchUndone())
    session("lost22", *edit(), *ending(), group="comparison")
    assert [thread.group for thread in board()] == [Group.DONE, Group.DONE]


def test_a_chain_is_one_row_with_the_cost_of_all_and_the_patches_that_count():
    paid = ev.UsageReported(cost=0.25)
    session("first2", paid, *edit(), *ending(), ev.PatchApplied())
    session("second", ev.FollowUpStarted("first2"), paid, *edit(), *ending())
    session("third2", ev.FollowUpStarted("second"), *edit(), *ending())

    [thread] = board()
    assert [each.result.id for each in thread.chain] == ["first2", "second", "third2"]
    assert [each.result.id for each in thread.patches] == ["first2", "third2"]
    assert thread.cost == 0.5 and thread.overlap is None


def test_sessions_are_marked_as_soon_as_they_change_the_same_file_and_until_one_lands():
    session("ready2", *edit(), *ending())
    session("others", *edit(), *ending(), project="/elsewhere")
    index = Index()

    def overlaps():
        return {each.result.id: each.overlap for each in arrange(index.listings(), HERE) if each.overlap}

    journal = Journal(session("works2"))
    assert overlaps() == {}

    journal.inherit(edit())
    assert overlaps() == {
        "works2": Overlap(("prices.py",), ("ready2",), ("Fix the tax.",)),
        "ready2": Overlap(("prices.py",), ("works2",), ("Fix the tax.",)),
    }

    journal.inherit([ev.PatchApplied(), *ending()])
    journal.close()
    assert overlaps() == {}


def test_an_index_follows_a_log_line_by_line_and_sees_its_process_die():
    id = session("works2")
    index = Index()

    with store.locked(id), store.log_path(id).open("ab", buffering=0) as log:
        assert index.listings()[0].gate == "red"
        log.write(b'{"type":"ActivityChanged","activity":"thi')
        assert index.listings()[0].activity is None
        log.write(b'nking"}\n')
        assert index.listings()[0].activity.activity == "thinking"

    assert index.listings()[0].result.status == "interrupted"
