import pytest
from textual import events
from textual.widgets import Input, TextArea

from tests.support import stories
from tests.support.screens import showing, text_on, until
from tests.support.sessions import fixed, save
from tether_tui.core import events as ev
from tether_tui.core.steering import Nudge
from tether_tui.ui.keys import all_bindings
from tether_tui.ui.screens.live import LiveScreen
from tether_tui.ui.widgets.prompt import PromptBox

CHANGE_THE_PROJECT = ("apply", "undo", "commit", "drop_unneeded")


def box_of(pilot):
    return pilot.app.screen.query_one(PromptBox)


@pytest.mark.parametrize("key", ["ctrl+j", "shift+enter", "alt+enter"])
async def test_the_box_grows_with_its_lines_and_sends_them_as_one(key):
    story = stories.Story()
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        await pilot.press("a", key, "b", "up", "!")
        assert box_of(pilot).size.height == 2
        await pilot.press("enter")
        await until(pilot, lambda: box_of(pilot).size.height == 1)
        assert story.steered == [Nudge("a!\nb")]


async def test_a_long_paste_keeps_its_tabs_and_shows_its_end_without_filling_the_screen():
    story = stories.Story()
    text = "\n".join(f"\trule {number}\t[b]" for number in range(300))
    async with showing(lambda: LiveScreen(story), (80, 24)) as pilot:
        pilot.app.post_message(events.Paste(text.replace("\n", "\r")))
        await until(pilot, "rule 299")
        assert box_of(pilot).size.height < 8
        await pilot.press("enter")
        assert story.steered == [Nudge(text)]


async def test_up_recalls_this_sessions_nudges_then_the_projects_goals_and_down_returns_to_the_draft():
    story = stories.Story(goal="Now.").add(
        ev.NudgeQueued(1, "two\nlines"), ev.NudgeDelivered(1, "two\nlines")
    )
    save(stories.Story(id="earl22", goal="Earlier.").events)
    save(fixed("other2", goal="Of another project."))

    async with showing(lambda: LiveScreen(story)) as pilot:
        seen = []
        for key in ("x", *["up"] * 4, *["down"] * 4):
            await pilot.press(key)
            seen.append(box_of(pilot).text)
    assert seen == ["x", "two\nlines", "Now.", "Earlier.", "Earlier.", "Now.", "two\nlines", "x", "x"]


async def test_what_was_cleared_by_mistake_comes_back():
    async with showing(lambda: LiveScreen(stories.Story())) as pilot:
        await pilot.press(*"oops", "ctrl+u", "ctrl+z")
        assert box_of(pilot).text == "oops"


def test_no_key_that_changes_the_project_edits_text():
    editing = {key for box in (Input, TextArea) for binding in box.BINDINGS for key in binding.key.split(",")}
    editing -= {"f6", "f7"}  # These only select, and a prompt box leaves them to its screen.
    bindings = all_bindings()

    for id in CHANGE_THE_PROJECT:
        for key in bindings[id].key.split(","):
            assert key not in editing and len(key) > 1, id


async def test_editing_keys_in_an_empty_box_leave_an_applied_patch_alone(monkeypatch):
    asked = []
    for name in ("apply", "undo", "commit"):
        monkeypatch.setattr(
            f"tether_tui.ui.patch_actions.PatchActions.{name}", lambda _, n=name: asked.append(n)
        )

    story = stories.under_way().add(ev.PatchApplied()).end("verified")
    async with showing(lambda: LiveScreen(story)) as pilot:
        await pilot.press("x", "ctrl+u", "ctrl+u", "ctrl+k", "ctrl+w", "ctrl+a", "backspace", "delete")
        assert asked == [] and "Follow up" in text_on(pilot.app)
        await pilot.press("x", "f7", "f9")
        assert asked == ["commit", "undo"]
