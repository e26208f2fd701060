from tests.support import stories
from tether_tui.core import events as ev
from tether_tui.core.files import FileDiff, LeftOut
from tether_tui.core.state import fold_all
from tether_tui.report.session.review import Review
from tether_tui.report.text.diff import split_hunks


def review_of(story, before=None):
    return Review(fold_all(story.events), before)


def test_a_diff_splits_at_its_hunks_and_not_at_text_that_looks_like_one():
    diff = stories.diff(stories.LONG, "@@ -1 +1 @@\n" + stories.LONG.replace("line_30 = 30\n", ""))
    assert [(hunk.added, hunk.removed) for hunk in split_hunks(diff)] == [(1, 0), (0, 1)]
    assert "".join(hunk.hunks for hunk in split_hunks(diff)) == diff.hunks
    binary = FileDiff("a.png", "modified", note="binary")
    assert split_hunks(binary) == [binary]


def test_decisions_name_hunks_by_their_file_and_index():
    review = review_of(stories.two_files())
    assert not review.changed
    review.pieces[2].keep, review.pieces[3].keep = False, True
    assert (review.dropped, review.taken) == ({"table.py": {1}}, ("scratch.py",))


def test_a_comment_goes_back_with_its_place_and_its_changed_lines():
    review = review_of(stories.two_files())
    review.pieces[2].comment, review.pieces[1].keep = "Keep it a number.", False
    text = review.follow_up(with_drops=False)
    assert text.endswith("table.py, line 31: Keep it a number.\n-line_30 = 30\n+line_30 = 'thirty'")
    assert "line_3 " not in text
    assert "table.py, line 4: Take this change out." in review.follow_up(with_drops=True)


def test_a_comment_stays_on_its_hunk_when_another_is_dropped():
    story = stories.two_files()
    review = review_of(story)
    review.pieces[2].comment = "Why?"
    rest = (stories.diff(stories.LONG, stories.LONG.replace("= 30", "= 'thirty'"), "table.py"),)
    after = review_of(story.add(ev.FilesChanged("t", rest, rest)), review)
    assert [piece.comment for piece in after.pieces] == ["", "Why?", ""]


def test_of_a_partly_dropped_file_only_the_missing_hunks_are_offered_again():
    story = stories.two_files()
    whole = fold_all(story.events).patch["table.py"]
    rest = (split_hunks(whole)[1],)
    story.add(
        ev.FilesChanged("t", rest, rest), ev.FilesLeftOut("l", (LeftOut("table.py", "dropped", whole),))
    )
    missing = review_of(story).pieces[-1]
    assert (missing.left_out, missing.diff) == ("partly dropped by you", split_hunks(whole)[0])
