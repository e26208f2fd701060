from tests.support import stories
from tether_tui.core import events as ev
from tether_tui.core.chat import Reply
from tether_tui.core.timeline import Timeline
from tether_tui.report.session.trace import request_page, step_page


def page_of(story, step, page=step_page):
    return {section.title: section.plain() for section in page(Timeline(story.events), step)}


def test_a_step_holds_its_cost_reply_call_diff_and_gate():
    page = page_of(stories.verified(), 2)
    assert (
        "740 in (400 cached), 48 out" in page["Tokens and time"]
        and "reading 0.4 s" in page["Tokens and time"]
    )
    assert "**multiplied**" in page["Raw reply"]
    assert stories.FIXED in page["edit: new"]
    assert "+    return sum(prices) * (1 + rate)" in page["Diff of this step"]
    assert "green, 2 of 2" in page["Gate"] and "Ran 2 tests" in page["Output"]


def test_what_was_added_since_the_last_request_is_shown_alone():
    added = page_of(stories.verified(), 2)["New in the request"]
    assert "The user says: Look at the rate." in added and "You fix code." not in added
    request = page_of(stories.verified(), 2, request_page)
    assert ["+ new" in text for title, text in request.items() if title[0].isdigit()] == [
        False,
        False,
        True,
        True,
    ]


def test_a_nudge_that_joins_the_last_message_is_shown_as_its_continuation():
    story = stories.Story().begin().add(ev.Interrupted(), ev.NudgeDelivered(1, "Stop.")).reply("Yes.")
    assert page_of(story, 2)["New in the request"].endswith("[user, continued]\nThe user says: Stop.")


def test_a_compaction_is_shown_with_its_digest_at_the_step_that_it_reached_and_no_other():
    story = stories.under_way().add(ev.HistoryFolded("Earlier: you read prices.py.", 2, 900, 300))
    story.reply("One.").add(ev.ModelTold("Go on.")).reply("Two.")
    digests = [
        [text for title, text in page_of(story, step).items() if title.startswith("Compacted")]
        for step in (2, 3, 4)
    ]
    assert [len(found) for found in digests] == [0, 1, 0]
    assert "900 to 300 tokens\nEarlier: you read prices.py." in digests[1][0]


def test_the_raw_reply_and_the_full_output_are_whole():
    story = stories.Story().bash("make", "x" * 9000 + "end").begin()
    story.add(ev.ReplyFinished(Reply("Hi", raw="Hi <tool_call>{}")))
    assert page_of(story, 1)["Full output"].endswith("x" * 9000 + "end")
    assert page_of(story, 2)["Raw reply"].endswith("<tool_call>{}")
