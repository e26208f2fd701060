import pytest
from msgspec.structs import replace
from textual import events

from tests.support import stories
from tests.support.screens import rows_on, showing, spot_of, text_on, until
from tests.support.sessions import save
from tether_tui.core import events as ev
from tether_tui.core import steering
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.screens.trace import TraceScreen


def type_in(pilot, text):
    pilot.app.post_message(events.Paste(text))


async def test_a_paste_is_kept_whole_and_only_enter_sends_it():
    story = stories.under_way()
    async with showing(lambda: LiveScreen(story)) as pilot:
        type_in(pilot, "first\r\nsecond \x1b[31m[/b]\n")
        await until(pilot, "second [/b]")
        assert story.steered == []
        await pilot.press("enter")
        await until(pilot, lambda: story.steered)
        assert story.steered == [steering.Nudge("first\nsecond [/b]")]


async def test_keys_that_arrive_in_one_burst_keep_their_order():
    story = stories.Story()
    async with showing(lambda: LiveScreen(story)) as pilot:
        for key in ("a", "x", "backspace", "b", "enter", "c"):
            pilot.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await until(pilot, lambda: story.steered)
        assert story.steered == [steering.Nudge("ab")]


async def test_every_steering_key_and_button_reaches_the_feed():
    story = stories.under_way()
    async with showing(lambda: LiveScreen(story)) as pilot:
        await pilot.press("a")
        await pilot.click("#nudge")
        await pilot.press("b", "ctrl+n", "escape", "ctrl+y")
        await pilot.click("#pause")
        story.add(ev.Paused())
        await until(pilot, "pauses after this step")
        await pilot.press("escape")
        await pilot.press("ctrl+g", "ctrl+r")
        await pilot.click("#abort")
        await until(pilot, "■ Aborted")
        assert pilot.app.is_running
    assert story.steered == [
        steering.Nudge("a"),
        steering.Nudge("b", now=True),
        steering.Interrupt(),
        steering.SetApproval(True),
        steering.Pause(),
        steering.Interrupt(),
        steering.Unpause(single_step=True),
        steering.Unpause(),
        steering.Abort(),
    ]


async def test_a_queued_nudge_is_shown_and_can_be_edited_delivered_or_taken_back():
    story = stories.under_way().add(ev.NudgeQueued(2, "older"), ev.NudgeQueued(3, "newer"))
    async with showing(lambda: LiveScreen(story)) as pilot:
        await until(pilot, "queued  newer")
        await pilot.press("up", "up", "!", "enter", "ctrl+z", "ctrl+n")
        await until(pilot, lambda: len(story.steered) == 3)
        assert story.steered == [
            steering.EditNudge(2, "older!"),
            steering.WithdrawNudge(3),
            steering.Interrupt(),
        ]


async def test_escape_closes_the_trace_without_interrupting():
    story = stories.under_way()
    async with showing(lambda: LiveScreen(story)) as pilot:
        await pilot.click(offset=spot_of(pilot.app, "cat prices.py"))
        await until(pilot, "step 1 of 2")
        story.bash("ls", "prices.py")
        await until(pilot, "step 1 of 3")
        await pilot.press("escape")
        await until(pilot, lambda: isinstance(pilot.app.screen, LiveScreen))
        assert story.steered == []


async def test_a_step_is_selected_and_opened_by_key():
    async with showing(lambda: LiveScreen(stories.under_way())) as pilot:
        await pilot.press("f2", "up", "up", "o")
        await until(pilot, "I should read the function")
        await pilot.press("enter")
        assert isinstance(pilot.app.screen, TraceScreen) and pilot.app.screen.step == 1


async def test_the_view_follows_the_stream_only_from_the_bottom():
    story = stories.long_story(12).begin()
    async with showing(lambda: LiveScreen(story)) as pilot:
        await pilot.press("pageup")
        await until(pilot, "more below")
        reading = [row[:55] for row in rows_on(pilot.app)[2:25]]
        story.add(ev.TextStreamed("fresh words\n" * 9), ev.ActivityChanged("thinking"))
        await until(pilot, "Thinking")
        assert [row[:55] for row in rows_on(pilot.app)[2:25]] == reading
        await pilot.press("pagedown", "pagedown")
        story.add(ev.TextStreamed("newest words"))
        await until(pilot, "newest words")


async def test_long_output_is_collapsed_and_opens_on_a_click():
    story = stories.Story().bash("seq 9", "\n".join(f"line {n}" for n in range(9)))
    async with showing(lambda: LiveScreen(story)) as pilot:
        assert "line 8" not in text_on(pilot.app)
        await pilot.click(offset=spot_of(pilot.app, "5 more lines"))
        await until(pilot, "line 8")


async def test_dragging_selects_text_and_ctrl_c_copies_it_without_quitting():
    story = stories.long_story(12).reply("alpha beta gamma\ndelta epsilon")
    async with showing(lambda: LiveScreen(story)) as pilot:
        start, end = spot_of(pilot.app, "beta"), spot_of(pilot.app, " epsilon")
        await pilot.mouse_down(offset=start)
        await pilot.hover(offset=end)
        await pilot.mouse_up(offset=end)
        await pilot.press("ctrl+c")
        assert pilot.app.clipboard.split() == ["beta", "gamma", "delta"]
        assert story.steered == []


@pytest.mark.parametrize(("owned", "steered"), [(True, [steering.Abort()]), (False, [])])
async def test_quitting_aborts_our_own_session_and_leaves_a_watched_one_alone(owned, steered):
    story = stories.under_way()
    async with showing(lambda: LiveScreen(story, owned)) as pilot:
        await until(pilot, lambda: story.playing)
        await pilot.press("ctrl+c")
    assert story.steered == steered


async def test_the_panes_become_tabs_on_a_narrow_terminal_even_in_mid_stream():
    story = stories.under_way().begin().add(ev.TextStreamed("漢字かな " * 30))
    async with showing(lambda: LiveScreen(story)) as pilot:
        await pilot.resize_terminal(80, 24)
        story.add(ev.TextStreamed("and the end"))
        await until(pilot, "the end")
        assert text_on(pilot.app).count("字") == 30
        assert {strip.cell_length for strip in pilot.app.screen._compositor.render_strips()} == {80}
        assert "canary" not in text_on(pilot.app)
        await pilot.press("f2")
        await until(pilot, "canary")
        await pilot.click(offset=spot_of(pilot.app, "Patch +1"))
        await until(pilot, "The sum, with tax")


async def test_hostile_output_stays_text_in_the_transcript_and_the_trace():
    hostile = "test_p[/a/b] list[int] \x1b]52;c;aGk=\x07\x1b[2J\x00\x9b\n" + "x" * 1_000_000 + "\nlast"
    story = stories.Story(goal="[bold]goal[/]").bash("cat [/x]", hostile + "\n" * 5_000_000 + "end", hostile)
    async with showing(lambda: LiveScreen(story), (120, 90)) as pilot:
        shown = text_on(pilot.app)
        assert "test_p[/a/b] list[int] ��" in shown and "cat [/x]" in shown and "\x1b" not in shown
        await pilot.press("ctrl+t")
        await until(pilot, "[bold]goal[/]")
        await pilot.press("end")
        await until(pilot, "  end")


async def test_a_nudge_resumes_a_session_that_failed(monkeypatch):
    nudges = []

    def resume(id, overrides, *, nudge, attended):
        nudges.append(nudge)
        return stories.Story(goal="Going on.")

    monkeypatch.setattr("tether_tui.session.launch.resume", resume)
    async with showing(lambda: LiveScreen(stories.Story().end("max_steps"))) as pilot:
        await pilot.click("#nudge-box")
        await pilot.press("x", "enter")
        await until(pilot, "Going on.")
    assert nudges == ["x"]


async def test_a_watcher_says_when_the_process_is_gone():
    story = stories.under_way()
    async with showing(lambda: LiveScreen(story, owned=False)) as pilot:
        await until(pilot, lambda: story.playing)
        story.die()
        await until(pilot, "process has stopped")


async def test_typing_goes_on_through_the_end_and_becomes_one_follow_up(monkeypatch):
    story, nudges = stories.under_way(), []

    def resume(id, overrides, *, nudge, attended):
        nudges.append(nudge)
        save(story.events)
        return stories.Story(id="next22", goal=nudge).add(ev.FollowUpStarted(id))

    monkeypatch.setattr("tether_tui.session.launch.resume", resume)
    async with showing(lambda: LiveScreen(story), (120, 70)) as pilot:
        story.add(ev.PatchApplied()).end("verified")
        await until(pilot, "⏎ Follow up")
        await pilot.press("enter", "x", "ctrl+u", *"qft")
        for _ in range(2):
            pilot.app.post_message(events.Key("enter", None))
        await until(pilot, "A follow-up to session k3v9x2")
        assert nudges == ["qft"] and "✓ Verified · patch applied" in text_on(pilot.app)


async def test_a_workers_question_rings_and_waits_for_the_answer():
    story, bells = stories.Story(), []
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        pilot.app.bell = lambda: bells.append(True)
        story.reply("Which rate?").add(ev.QuestionAsked("Which rate?"))
        await until(pilot, "⏎ Answer")
        await pilot.press("escape", "5", "enter")
        assert "Waiting for your answer" in text_on(pilot.app) and len(bells) == 1
        assert story.steered == [steering.Nudge("5")]


async def test_what_an_agent_does_not_allow_says_why_and_loses_no_text():
    story = stories.hosted(pause="pi cannot be paused.", interrupt="pi cannot be interrupted.")
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        said = []
        pilot.app.say = said.append
        await pilot.press("x", "ctrl+n", "ctrl+s")
        await pilot.click("#pause")
        assert said == ["pi cannot be interrupted.", *["pi cannot be paused."] * 2]
        await pilot.press("enter")
        assert story.steered == [steering.Nudge("x")]


async def test_another_agents_log_is_followed_with_no_way_to_steer():
    story = stories.Story()
    story.events[0] = replace(story.events[0], imported_from="codex")
    async with showing(lambda: LiveScreen(story, owned=False)) as pilot:
        await until(pilot, "q Leave")
        await pilot.press("x", "enter", "escape", "escape", "ctrl+s", "ctrl+x")
        assert story.steered == [] and "Nudge" not in text_on(pilot.app)


async def test_a_nudge_that_came_too_late_is_back_in_the_box():
    story = stories.under_way().add(ev.NudgeQueued(2, "Add a test too."))
    async with showing(lambda: LiveScreen(story)) as pilot:
        story.end("verified")
        await until(pilot, "> Add a test too.")


async def test_the_key_that_the_verdict_names_lists_the_checks_while_the_box_has_the_focus():
    async with showing(lambda: LiveScreen(stories.verified()), (80, 24)) as pilot:
        await until(pilot, "^o lists them")
        await pilot.press("ctrl+o")
        await until(pilot, "no call could be recorded")
        await pilot.press("ctrl+o")
        await until(pilot, "^o lists them")
